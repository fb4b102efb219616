#include "fuse/solver.hpp"

#include <limits>
#include <numeric>

#include "bitsieve/error.hpp"

namespace bitsieve::fuse {

Shard Solver::solve(std::span<const keys::Digest> digests, unsigned width,
                    std::vector<std::uint64_t>& words) {
  Shard shard{digests.front(), Segments::for_keys(digests.size()), 0};
  for (; shard.attempt < std::numeric_limits<std::uint16_t>::max(); ++shard.attempt) {
    hash_by_segment(digests, shard);
    tally(shard.segments);
    if (!peel(shard.segments)) continue;
    assign(shard.segments);
    words.resize(shard.segments.words(width));
    pack(width, words);
    return shard;
  }
  throw Error(Errc::invalid_argument, {}, "these keys make no fuse filter with this seed");
}

/// In this order, `tally` works on three segments at a time, and they stay in the cache.
void Solver::hash_by_segment(std::span<const keys::Digest> digests, Shard shard) {
  const std::uint64_t starts = shard.segments.starts;
  std::vector<std::uint32_t> ends(starts);
  for (const keys::Digest digest : digests) ++ends[keys::scale(shard.hash_of(digest), starts)];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  hashes_.resize(digests.size());
  for (const keys::Digest digest : digests) {
    const std::uint64_t hash = shard.hash_of(digest);
    hashes_[--ends[keys::scale(hash, starts)]] = hash;
  }
}

void Solver::tally(Segments segments) {
  xors_.assign(segments.slots(), 0);
  cells_.assign(segments.slots(), 0);
  for (const std::uint64_t hash : hashes_) {
#pragma GCC unroll 3
    for (const std::uint64_t slot : segments.slots_of(hash)) {
      xors_[slot] ^= hash;
      ++cells_[slot];
    }
  }
}

/// Takes out each key that has a slot to itself, which may leave others alone in theirs. It sweeps
/// a segment at a time to stay in the cache, and counts in place of branching, as no test here can
/// be predicted. `order_` is also the queue: a slot joins it at most once, on having one key left.
bool Solver::peel(Segments segments) {
  order_.resize(segments.slots() + 1);
  std::size_t peeled = 0;
  for (std::uint32_t swept = 0; swept < segments.slots();) {
    std::size_t end = peeled;
    for (const std::uint32_t stop = swept + segments.length; swept < stop; ++swept) {
      order_[end] = swept;
      end += static_cast<std::size_t>(cells_[swept] == 1);
    }
    for (std::size_t next = peeled; next < end; ++next) {
      const std::uint32_t own = order_[next];
      // Both are 0 if the key has since left by another slot, and then nothing changes below.
      const std::uint32_t count = cells_[own];
      const std::uint64_t hash = xors_[own];
#pragma GCC unroll 3
      for (const std::uint64_t slot : segments.slots_of(hash)) {
        xors_[slot] ^= hash;
        const std::uint32_t left = cells_[slot] -= count;
        order_[end] = static_cast<std::uint32_t>(slot);
        end += count & static_cast<unsigned>(left == 1) & static_cast<unsigned>(slot < swept);
      }
      xors_[own] = hash;
      order_[peeled] = own;
      peeled += count;
    }
  }
  order_.resize(peeled);
  return peeled == hashes_.size();
}

/// Last out, first in: a key's own slot is still 0, and no key settled so far depends on it.
void Solver::assign(Segments segments) {
  for (auto own = order_.rbegin(); own != order_.rend(); ++own) {
    const std::uint64_t hash = xors_[*own];
    const auto [a, b, c] = segments.slots_of(hash);
    cells_[*own] = fingerprint_of(hash) ^ cells_[a] ^ cells_[b] ^ cells_[c];
  }
}

void Solver::pack(unsigned width, std::span<std::uint64_t> words) const {
  auto next = words.begin();
  std::uint64_t word = 0;
  unsigned filled = 0;
  for (const std::uint32_t cell : cells_) {
    const std::uint64_t value = cell & mask_of(width);
    word |= value << filled;
    filled += width;
    if (filled >= 64) {
      *next++ = word;
      filled -= 64;
      word = value >> (width - filled);
    }
  }
  if (filled > 0) *next = word;
}

}  // namespace bitsieve::fuse
