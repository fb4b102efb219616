#pragma once
#include <string>
#include "bitsieve/key.hpp"
namespace bitsieve::keys {
std::string_view normalised(Key key, KeyForm form, std::string& scratch);
std::uint64_t integer_of(Key key, KeyForm form);
struct Interval {
  std::uint64_t first, last;
};
Interval interval_of(Key key, KeyForm form);
std::string_view trimmed(std::string_view);
}  // namespace bitsieve::keys
