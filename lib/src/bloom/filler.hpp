#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "bloom/layout.hpp"
#include "bloom/paged.hpp"
#include "bloom/scattered.hpp"
#include "keys/hasher.hpp"
#include "kind/blocks.hpp"
#include "store/page_stream.hpp"
#include "store/pager.hpp"

namespace bitsieve::bloom {

template <class Lines, bool OneBand>
void write_spooled(const Paged<Lines, OneBand>& probes, const Spool& digests, store::Draft& draft) {
  store::PageStream stream(draft);
  digests.for_each_sorted([&](std::span<const keys::Digest> run) {
    for (const keys::Digest digest : run) {
      const auto spot = probes.spot_of(digest);
      probes.set_in_page(stream.page(spot.page).words.data(), spot);
    }
  });
  stream.finish();
}

/// Scattered bits follow no order of the digests, so a large file has its positions sorted too.
template <class Rule>
void write_spooled(const Scattered<Rule>& probes, const Spool& digests, store::Draft& draft) {
  if (store::fits_in_memory(draft.geometry().file_bytes())) {
    std::uint64_t* const payload = draft.map();
    return digests.for_each_sorted([&](std::span<const keys::Digest> run) {
      for (const keys::Digest digest : run) probes.set(payload, digest);
    });
  }
  Spool positions(draft.file().path(), draft.geometry().bits - 1);
  std::vector<Spool::Item> of_key;
  digests.for_each_sorted([&](std::span<const keys::Digest> run) {
    for (const keys::Digest digest : run) {
      of_key.clear();
      probes.for_each_position(digest, [&](std::uint64_t at) { of_key.push_back({at, 0}); });
      positions.add(of_key);
    }
  });
  store::PageStream stream(draft);
  positions.for_each_sorted([&](std::span<const Spool::Item> run) {
    for (const Spool::Item item : run) stream.word(item.high / 64) |= probes.bit_at(item.high);
  });
  stream.finish();
}

/// The `Filler` of a layout's `Probes`.
template <class Probes>
class FillerOf : public Filler {
 public:
  explicit FillerOf(const Parameters& parameters) : hasher_(parameters), probes_(parameters) {}

  void set(std::span<const Key> keys, std::uint64_t* payload) override {
    using Spot = typename Probes::Spot;
    const keys::Hasher hasher = hasher_;
    const Probes probes = probes_;
    in_blocks(
        keys, [&](Key key) { return probes.spot_of(hasher(key)); },
        Fetcher(probes.lines(), [&](Spot spot) { probes.prefetch(payload, spot); }),
        [&](std::span<const Spot> spots, std::size_t /*first*/) {
          const std::scoped_lock guard(mutex_);
          for (const Spot spot : spots) probes.set(payload, spot);
        });
  }

  void write(const Spool& digests, store::Draft& draft) const override {
    write_spooled(probes_, digests, draft);
  }

 private:
  keys::Hasher hasher_;
  Probes probes_;
  std::mutex mutex_;  ///< Plain stores under one lock a block beat an atomic for each word.
};

}  // namespace bitsieve::bloom
