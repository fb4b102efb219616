#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <span>

#include "store/checksums.hpp"

namespace bitsieve::store {

using PageSet = std::bitset<chunk_pages>;

/// Calls `visit(first, count)` for each run of neighbours in the set.
template <class Visit>
void for_each_run(const PageSet& pages, Visit visit) {
  if (pages.none()) return;
  for (std::size_t first = 0; first < pages.size(); ++first) {
    std::size_t end = first;
    while (end < pages.size() && pages[end]) ++end;
    if (end > first) visit(first, end - first);
    first = end;
  }
}

/// A private copy of one chunk. Pages that are not in use are zeros, and cost no time.
class Chunk {
 public:
  /// Becomes chunk `index`, all zeros.
  void reset(std::uint64_t index) {
    index_ = index;
    used_.reset();
  }

  [[nodiscard]] std::uint64_t index() const { return index_; }
  [[nodiscard]] std::uint64_t first_page() const { return index_ * chunk_pages; }
  [[nodiscard]] const PageSet& used() const { return used_; }

  [[nodiscard]] const Page& page(std::size_t i) const { return used_[i] ? (*pages_)[i] : zeros; }
  /// All of them must be in use.
  [[nodiscard]] std::span<const Page> pages(std::size_t first, std::size_t count) const {
    return std::span(*pages_).subspan(first, count);
  }

  /// Puts the page in use, keeping its content.
  Page& edit(std::size_t i) {
    if (!used_[i]) overwrite(i, 1).front() = zeros;
    return (*pages_)[i];
  }
  /// Puts the pages in use. The caller fills every byte.
  std::span<Page> overwrite(std::size_t first, std::size_t count) {
    for (std::size_t i = first; i < first + count; ++i) used_[i] = true;
    return std::span(*pages_).subspan(first, count);
  }

  /// Computes every page's entry, and takes pages of zeros out of use.
  void summarise(const Checksums& checksums, ChunkEntries& entries) {
    for (std::size_t i = 0; i < chunk_pages; ++i) {
      entries[i] = used_[i] ? checksums.entry(page(i), first_page() + i) : checksums.blank();
      used_[i] = bits_in(entries[i]) != 0;
    }
  }

 private:
  using Pages = std::array<Page, chunk_pages>;
  static constexpr Page zeros{};

  std::uint64_t index_ = 0;
  PageSet used_;
  std::unique_ptr<Pages> pages_ = std::make_unique_for_overwrite<Pages>();
};

}  // namespace bitsieve::store
