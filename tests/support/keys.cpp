#include "support/keys.hpp"

#include <numeric>

namespace bitsieve::test {

// SplitMix64.
std::uint64_t Random::next() {
  std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

std::string counter(std::uint64_t number) { return std::to_string(number); }

std::string url(std::uint64_t number) {
  return "https://host" + counter(number % 997) + ".example/articles/" + counter(number);
}

std::string long_url(std::uint64_t number) {
  return "https://www.example.com/" + std::string(176, 'p') + counter(number);
}

std::string hex_digest(std::uint64_t number) {
  Random random(number);
  std::string digits;
  for (const std::uint64_t word : {random.next(), random.next()}) {
    for (int shift = 0; shift < 64; shift += 4) digits += "0123456789abcdef"[(word >> shift) & 15];
  }
  return digits;
}

std::string utf8_text(std::uint64_t number) { return "ü東" + counter(number); }

std::vector<std::string> make_keys(KeyMaker make, std::uint64_t first, std::uint64_t count) {
  std::vector<std::string> keys;
  keys.reserve(count);
  for (std::uint64_t i = 0; i < count; ++i) keys.push_back(make(first + i));
  return keys;
}

std::vector<std::uint64_t> integers(std::uint64_t first, std::uint64_t count) {
  std::vector<std::uint64_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

}  // namespace bitsieve::test
