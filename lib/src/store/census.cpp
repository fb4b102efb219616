#include "store/census.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "store/digest.hpp"
#include "store/scanner.hpp"

namespace bitsieve::store {
namespace {

/// Pages differ by a few percent in their fill, so this many give the mean to about 0.1%.
constexpr std::uint64_t sample_pages = 1024;

/// Gives each chunk's entries: the recorded ones where they hold, else freshly computed.
class Counter {
 public:
  explicit Counter(const Image& image) : image_(image), open_(image.headers().status().open) {}

  [[nodiscard]] bool is_dirty(std::uint64_t chunk) const {
    return open_ && image_.is_marked(chunk);
  }

  /// Null for a chunk of zeros.
  const ChunkEntries* entries_of(std::uint64_t chunk) {
    if (!is_dirty(chunk)) {
      const std::uint64_t sum = load(image_.sums()[chunk]);
      if (sum == image_.checksums().blank_sum(chunk)) return nullptr;
      image_.load_entries(chunk, recorded_);
      if (image_.checksums().sum(recorded_, chunk) == sum) return &recorded_;
    }
    if (!copy_) copy_.emplace();
    scanner_.read(chunk, *copy_);
    return &scanner_.entries();
  }

 private:
  const Image& image_;
  bool open_;
  ChunkEntries recorded_{};
  Scanner scanner_{image_};
  std::optional<Chunk> copy_;
};

/// Takes evenly spread pages of whole chunks.
Census sample(const Store& store, const std::vector<std::uint64_t>& chunks) {
  const std::uint64_t population = chunks.size() * chunk_pages;
  std::vector<std::uint64_t> pages;
  for (std::uint64_t i = 0; i < sample_pages; ++i) {
    const std::uint64_t pick = i * population / sample_pages;
    pages.push_back(chunks[pick / chunk_pages] * chunk_pages + pick % chunk_pages);
  }
  store.check(pages);
  Page copy;
  Census seen;
  for (const std::uint64_t page : pages) {
    store.image().load_page(page, copy);
    seen.add_page(count_bits(copy));
  }
  return {seen.set_bits * population / sample_pages, seen.full_pages * population / sample_pages};
}

}  // namespace

Census take_census(const Store& store, Counting counting) {
  const Geometry& geometry = store.image().geometry();
  if (!store.image().traits().sparse) store.image().mapping().will_need(geometry.entries);
  Counter counter(store.image());
  Census census;
  const auto count = [&](std::uint64_t chunk) {
    const std::uint64_t pages = geometry.pages_in(chunk);
    const ChunkEntries* const entries = counter.entries_of(chunk);
    if (entries == nullptr) return;
    for (const Entry entry : std::span(*entries).first(pages)) census.add_page(bits_in(entry));
  };

  std::vector<std::uint64_t> dirty;
  for (std::uint64_t chunk = 0; chunk < geometry.chunks; ++chunk) {
    // The last chunk may end in part of a page, which must not stand for others.
    if (counting == Counting::sampled && counter.is_dirty(chunk) && chunk + 1 < geometry.chunks) {
      dirty.push_back(chunk);
    } else {
      count(chunk);
    }
  }
  if (dirty.size() * chunk_pages > sample_pages) {
    census += sample(store, dirty);
  } else {
    std::ranges::for_each(dirty, count);
  }
  return census;
}

std::uint64_t count_bits(const Image& image, std::uint64_t first, std::uint64_t end) {
  Counter counter(image);
  std::uint64_t total = 0;
  while (first < end) {
    const std::uint64_t count = std::min(end - first, chunk_pages - first % chunk_pages);
    if (const ChunkEntries* const entries = counter.entries_of(first / chunk_pages)) {
      for (const Entry entry : std::span(*entries).subspan(first % chunk_pages, count)) {
        total += bits_in(entry);
      }
    }
    first += count;
  }
  return total;
}

}  // namespace bitsieve::store
