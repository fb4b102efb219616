#pragma once

#include <string>

#include "options.hpp"

namespace bitsieve::cli {

/// Throws `InputError` if the options are malformed or contradict each other.
void check_options(const InputOptions& options);

/// The flag that a stream of this name probably needs and was not given; or nothing.
[[nodiscard]] std::string missing_flag_hint(std::string name, const InputOptions& options);

}  // namespace bitsieve::cli
