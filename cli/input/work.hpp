#pragma once

#include <exception>
#include <vector>

#include "parser.hpp"
#include "pipeline.hpp"

namespace bitsieve::cli {

/// A block on its way through the steps, with all that one thread needs for it.
struct Work {
  Block block;
  Parsed parsed;
  std::vector<std::uint8_t> answers;
  std::vector<std::size_t> bad_keys;  ///< Those that were skipped.
  std::exception_ptr failure;         ///< Kept until the block's turn comes.

  void clear();
  /// Runs the step over the keys. A bad one is skipped, or ends the records.
  void apply(const KeyStep& step, bool skip_bad);
  /// Leaves out each record that has only bad keys.
  void drop_bad_records();
  [[nodiscard]] Batch batch() const;
};

}  // namespace bitsieve::cli
