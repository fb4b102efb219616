#pragma once

// Not part of the API.

namespace bitsieve::detail {

/// Starts to fetch a cache line. GCC takes a function or a loop that only prefetches to have no
/// effect, and drops it; the empty assembly counts as one.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace bitsieve::detail
