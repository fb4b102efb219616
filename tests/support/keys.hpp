#pragma once

// Keys for tests. Each maker gives the same key for a number on every machine, and different keys
// for different numbers, so two ranges of numbers that do not meet give keys that do not.

#include <cstdint>
#include <string>
#include <vector>

namespace bitsieve::test {

/// A seeded generator whose sequence, unlike a standard distribution's, is the same everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next();
  /// From 0 to `bound` - 1.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }

 private:
  std::uint64_t state_;
};

[[nodiscard]] std::string counter(std::uint64_t number);
[[nodiscard]] std::string url(std::uint64_t number);
/// URLs that share their first 200 bytes.
[[nodiscard]] std::string long_url(std::uint64_t number);
/// 32 hex digits.
[[nodiscard]] std::string hex_digest(std::uint64_t number);
[[nodiscard]] std::string utf8_text(std::uint64_t number);

using KeyMaker = std::string (*)(std::uint64_t);

[[nodiscard]] std::vector<std::string> make_keys(KeyMaker make, std::uint64_t first,
                                                 std::uint64_t count);
/// `first`, `first` + 1 and so on.
[[nodiscard]] std::vector<std::uint64_t> integers(std::uint64_t first, std::uint64_t count);

}  // namespace bitsieve::test
