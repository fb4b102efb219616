#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fuse/shard.hpp"

namespace bitsieve::fuse {

/// Finds the values of a shard's slots. It keeps its memory, under 32 MB, for the next shard.
class Solver {
 public:
  /// The digests must be distinct and ascending, and at least one. `words` gets the packed slots.
  Shard solve(std::span<const keys::Digest> digests, unsigned width,
              std::vector<std::uint64_t>& words);

 private:
  void hash_by_segment(std::span<const keys::Digest> digests, Shard shard);
  void tally(Segments segments);
  [[nodiscard]] bool peel(Segments segments);
  void assign(Segments segments);
  void pack(unsigned width, std::span<std::uint64_t> words) const;

  std::vector<std::uint64_t> hashes_;
  /// For each slot, the XOR of its keys' hashes: with one key left, that key's hash.
  std::vector<std::uint64_t> xors_;
  /// For each slot, how many keys it has left. Once all are 0, its value.
  std::vector<std::uint32_t> cells_;
  /// The slots that keys were peeled from, in order.
  std::vector<std::uint32_t> order_;
};

}  // namespace bitsieve::fuse
