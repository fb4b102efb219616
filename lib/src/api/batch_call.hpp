#pragma once

#include <cstddef>
#include <span>

#include "bitsieve/reader.hpp"

namespace bitsieve::api {

/// Runs one batch of a longer range, so that a bad key's index counts from the range's start.
template <class Call>
void call_batch(std::size_t first, Call call) {
  try {
    call();
  } catch (Error& error) {
    error.set_key_index(first + error.key_index());
    throw;
  }
}

/// Where a batch's answers go.
inline std::uint8_t* room_for(std::span<const Key> batch, Answers answers, std::size_t first) {
  if (first + batch.size() > answers.size()) {
    throw Error(Errc::invalid_argument, {}, "there are more keys than places for their answers");
  }
  return answers.data() + first;
}

}  // namespace bitsieve::api
