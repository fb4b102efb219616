#pragma once

// What import and export share.

#include <array>
#include <string_view>

#include "bitsieve/interop.hpp"
#include "usage/arguments.hpp"

namespace bitsieve::cli {

/// In the order of `Format`.
inline constexpr std::array<std::string_view, 5> format_names{"guava", "dcso", "roaring", "redis",
                                                              "bitset"};

inline Format format_from(const Arguments& arguments, const Flag& flag) {
  std::ignore = arguments.required(flag);
  return static_cast<Format>(*arguments.choice(flag));
}

}  // namespace bitsieve::cli
