#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bitsieve/key.hpp"

namespace bitsieve::series {

/// The keys of a batch that no layer has settled yet, in order, each with its answer's place.
/// They stay side by side, so that every layer gets one batch call.
class Pending {
 public:
  Pending() = default;
  Pending(std::span<const Key> keys, std::uint8_t* answers)
      : keys_(keys.begin(), keys.end()), answers_(keys.size()) {
    for (std::uint8_t*& answer : answers_) answer = answers++;
  }

  [[nodiscard]] bool empty() const { return keys_.empty(); }
  [[nodiscard]] std::size_t size() const { return keys_.size(); }
  [[nodiscard]] std::span<const Key> keys() const { return keys_; }

  void answer_all(std::uint8_t value) const {
    for (std::uint8_t* const answer : answers_) *answer = value;
  }

  /// Drops the keys whose flag equals `flag`, and gives them this answer.
  void settle(std::span<const std::uint8_t> flags, std::uint8_t flag, std::uint8_t answer) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      if (flags[i] == flag) {
        *answers_[i] = answer;
      } else {
        keys_[kept] = keys_[i];
        answers_[kept++] = answers_[i];
      }
    }
    keys_.resize(kept);
    answers_.resize(kept);
  }

  /// Keeps the first `count` keys, and returns the others.
  Pending split_off(std::size_t count) {
    Pending rest;
    rest.keys_.assign(keys_.begin() + count, keys_.end());
    rest.answers_.assign(answers_.begin() + count, answers_.end());
    keys_.resize(count);
    answers_.resize(count);
    return rest;
  }

 private:
  std::vector<Key> keys_;
  std::vector<std::uint8_t*> answers_;
};

}  // namespace bitsieve::series
