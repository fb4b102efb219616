#pragma once

#include <cstdint>

namespace bitsieve::os {

/// The memory that this process may count on: the machine's, or its container's if that is less.
/// The environment variable BITSIEVE_MEMORY, in bytes, overrides both.
[[nodiscard]] std::uint64_t memory_bytes();

}  // namespace bitsieve::os
