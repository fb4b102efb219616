#pragma once

// Not part of the API.

#include <cstddef>
#include <string>
#include <string_view>

namespace bitsieve::detail {

/// The start of the text, in quotes, for a message. It is not cut inside a UTF-8 character.
[[nodiscard]] inline std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 60;
  constexpr std::size_t longest_character = 4;
  if (text.size() <= most) return std::string("'").append(text).append("'");
  std::size_t length = most;
  while (most - length + 1 < longest_character && (text[length] & 0xc0) == 0x80) --length;
  return std::string("'").append(text.substr(0, length)).append("...'");
}

}  // namespace bitsieve::detail
