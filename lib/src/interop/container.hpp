#pragma once

// One container of a Roaring bitmap: the members that share their high 16 bits.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "store/geometry.hpp"

namespace bitsieve::interop {

inline constexpr std::uint32_t cookie_without_runs = 12346;
inline constexpr std::uint16_t cookie_with_runs = 12347;
inline constexpr std::uint32_t container_bits = 65536;
inline constexpr std::size_t container_pages = container_bits / store::page_bits;

using ContainerBits = std::array<store::Page, container_pages>;

/// What a bitmap's header says of a container.
struct Container {
  std::uint16_t key = 0;
  std::uint32_t members = 0;
  bool is_runs = false;

  [[nodiscard]] bool is_bitset() const { return !is_runs && members > 4096; }
};

/// False unless the body holds just as many members as the header says, in ascending order.
/// The body must be as long as its type needs.
[[nodiscard]] bool decode(const Container& container, std::span<const std::byte> body,
                          ContainerBits& bits);

/// The smallest body for these bits. Given the container's `members`, sets its `is_runs`.
[[nodiscard]] std::vector<std::byte> encode(Container& container, const ContainerBits& bits);

}  // namespace bitsieve::interop
