#pragma once

#include <compare>
#include <cstdint>

namespace bitsieve::keys {

/// A key's hash. A 64-bit hash fills both halves.
struct Digest {
  std::uint64_t high;
  std::uint64_t low;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the ordering's own zero for a pointer.
  auto operator<=>(const Digest&) const = default;
};

__extension__ using Wide = unsigned __int128;

/// Scales a uniform 64-bit number to below `range`, keeping order, without dividing.
constexpr std::uint64_t scale(std::uint64_t uniform, std::uint64_t range) {
  return static_cast<std::uint64_t>((Wide{uniform} * range) >> 64);
}

/// The digest's n-th uniform 64-bit number: the two halves of a product, folded. The step is 2^64
/// over the golden ratio, and the mask is the fraction of the square root of 2.
constexpr std::uint64_t draw(Digest digest, std::uint64_t n) {
  const std::uint64_t step = n * 0x9E3779B97F4A7C15;
  const Wide product = Wide{digest.low + step} * ((digest.high + step) ^ 0x6A09E667F3BCC908);
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

}  // namespace bitsieve::keys
