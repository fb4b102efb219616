#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace bitsieve::cli::text {

inline constexpr auto npos = std::string_view::npos;
inline constexpr std::string_view bom = "\xEF\xBB\xBF";

constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

constexpr bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == npos;
}

constexpr bool same_but_for_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

/// The start of the text, in quotes.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 60;
  return std::string("'").append(text.substr(0, most)).append(text.size() > most ? "...'" : "'");
}

}  // namespace bitsieve::cli::text
