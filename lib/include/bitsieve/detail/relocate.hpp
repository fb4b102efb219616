#pragma once

// For the Redis module. Not part of the API.

#include <filesystem>

#include "bitsieve/error.hpp"

namespace bitsieve::detail {

/// Gives a filter another name on the same file system, atomically and durably. Unlike a plain
/// rename it strands nobody: it throws `Errc::busy` if the filter has live writers, and
/// `Errc::exists` if the name is taken. The filter may be damaged.
void relocate(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace bitsieve::detail
