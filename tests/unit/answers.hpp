#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "bitsieve/bitsieve.hpp"

namespace bitsieve::test {

using Bytes = std::vector<std::uint8_t>;
using Values = std::vector<std::uint64_t>;

/// How many of the keys may be present.
template <class Keys>
std::uint64_t hits(const Reader& reader, const Keys& keys) {
  Bytes answers(std::size(keys));
  reader.may_contain_each(keys, answers);
  return std::ranges::count(answers, 1);
}

template <class Keys>
Info build(const std::filesystem::path& path, const Shape& shape, const Keys& keys) {
  Builder builder(path, shape);
  builder.add_all(keys);
  return builder.commit();
}

inline Values values_in(const std::filesystem::path& bitmap) {
  const auto reader = BitmapReader::open(bitmap);
  return {reader.begin(), reader.end()};
}

inline bool is_sound(const std::filesystem::path& path) {
  const Verification result = verify(path);
  return result.damage.empty() && result.state == State::sealed;
}

}  // namespace bitsieve::test
