#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

#include "bitsieve/error.hpp"
#include "bitsieve/key.hpp"

namespace bitsieve {

/// Enough keys to keep memory busy, and few enough that their lines stay in the first-level cache.
inline constexpr std::size_t block_keys = 256;

/// The shape of every batch call. It `prepare`s a block of keys, which starts their cache misses,
/// and then calls `finish(prepared, index of the first)`. At a bad key it finishes those before it,
/// as `Error::key_index` promises.
template <class Prepare, class Finish>
void in_blocks(std::span<const Key> keys, Prepare prepare, Finish finish) {
  using Prepared = std::invoke_result_t<Prepare, Key>;
  std::array<Prepared, block_keys> block;
  for (std::size_t first = 0; first < keys.size(); first += block_keys) {
    const std::size_t count = std::min(block_keys, keys.size() - first);
    std::size_t ready = 0;
    try {
      for (; ready < count; ++ready) block[ready] = prepare(keys[first + ready]);
    } catch (Error& error) {
      finish(std::span<const Prepared>(block.data(), ready), first);
      error.set_key_index(first + ready);
      throw;
    }
    finish(std::span<const Prepared>(block.data(), count), first);
  }
}

}  // namespace bitsieve
