#pragma once

#include <cstdint>

#include "store/draft.hpp"

namespace bitsieve::store {

/// Fills a draft from front to back, holding one chunk at a time, so each page is written once.
class PageStream {
 public:
  explicit PageStream(Draft& draft) : draft_(draft) {}

  /// The page to change. No later call may go back to an earlier chunk.
  Page& page(std::uint64_t number) {
    if (number / chunk_pages != chunk_.index()) [[unlikely]] {
      draft_.put(chunk_);
      chunk_.reset(number / chunk_pages);
    }
    return chunk_.edit(number % chunk_pages);
  }
  std::uint64_t& word(std::uint64_t number) {
    return page(number / page_words).words[number % page_words];
  }

  /// Writes the last chunk. The draft is then ready to commit.
  void finish() { draft_.put(chunk_); }

 private:
  Draft& draft_;
  Chunk chunk_;
};

}  // namespace bitsieve::store
