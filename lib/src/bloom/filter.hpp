#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "bloom/bloom.hpp"
#include "keys/hasher.hpp"
#include "kind/blocks.hpp"
#include "kind/page_batch.hpp"

namespace bitsieve::bloom {

/// A shared Bloom filter: joins a hash, a layout's `Probes` and a store.
template <class Probes>
class Filter : public FileSieve {
 public:
  explicit Filter(std::unique_ptr<store::Store> opened)
      : FileSieve(std::move(opened), rules),
        hasher_(store().parameters()),
        probes_(store().parameters()),
        payload_(store().image().payload()) {}

  [[nodiscard]] bool may_contain(Key key) const override {
    return probes_.test(payload_, hasher_(key), [&](std::uint64_t page) { store().check(page); });
  }

  void may_contain_each(std::span<const Key> keys, std::uint8_t* answers) const override {
    PagesToCheck pages(store());
    in_blocks(
        keys, [&](Key key) { return prepare(key, pages); },
        [&](std::span<const keys::Digest> digests, std::size_t first) {
          pages.check();
          // Copies, since a store of a byte could change any member, for all the compiler knows.
          const Probes probes = probes_;
          const std::uint64_t* const payload = payload_;
          std::uint8_t* answer = answers + first;
          for (const keys::Digest digest : digests) {
            *answer++ = probes.test(payload, digest, [](std::uint64_t /*checked*/) {});
          }
        });
  }

  bool add(Key key) override {
    store::Session& session = store().session();
    const keys::Digest digest = hasher_(key);
    probes_.prefetch(payload_, digest, [&](std::uint64_t page) { session.claim(page); });
    return probes_.add(payload_, digest);
  }

  void add_each(std::span<const Key> keys, std::uint8_t* answers) override {
    PagesToClaim pages(store());
    store().pager().note_adds(keys.size());
    in_blocks(
        keys, [&](Key key) { return prepare(key, pages); },
        [&](std::span<const keys::Digest> digests, std::size_t first) {
          pages.claim();
          std::uint8_t* answer = answers + first;
          for (const keys::Digest digest : digests) *answer++ = probes_.add(payload_, digest);
        });
  }

 private:
  template <class Pages>
  keys::Digest prepare(Key key, Pages& pages) const {
    const keys::Digest digest = hasher_(key);
    probes_.prefetch(payload_, digest, [&](std::uint64_t page) { pages.note(page); });
    return digest;
  }

  keys::Hasher hasher_;
  Probes probes_;
  std::uint64_t* payload_;
};

}  // namespace bitsieve::bloom
