#pragma once

// What most tests need.

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/keys.hpp"
#include "support/processes.hpp"
