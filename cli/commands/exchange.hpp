#pragma once

// What import and export share.

#include <array>
#include <string>
#include <string_view>

#include "bitsieve/interop.hpp"
#include "failure.hpp"
#include "usage/arguments.hpp"

namespace bitsieve::cli {

/// In the order of `Format`.
inline constexpr std::array<std::string_view, 5> format_names{"guava", "dcso", "roaring", "redis",
                                                              "bitset"};

inline Format format_from(const Arguments& arguments, const Flag& flag) {
  std::ignore = arguments.required(flag);
  return static_cast<Format>(*arguments.choice(flag));
}

inline std::string file_from(const Arguments& arguments, const Flag& output) {
  std::string path = arguments.required(output);
  if (path == "-") {
    throw Failure("the result cannot go to standard output, where an error would leave half of it",
                  "give -o the name of a file");
  }
  return path;
}

}  // namespace bitsieve::cli
