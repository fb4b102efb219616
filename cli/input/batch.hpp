#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "bitsieve/key.hpp"

namespace bitsieve::cli {

/// A line, or a row of a table, as places in its batch. Blank lines and comments are no records.
struct Record {
  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t first_key;
  std::uint32_t key_count;  ///< Several for a JSON array; none for a null, or an empty cell.
};

/// Consecutive records of one file, with their keys and what the command answered for each key.
/// It owns nothing, and is valid during the call that it is passed to.
struct Batch {
  /// A table's header row with its line end, in at most one batch of a run; else empty.
  /// It comes before the records, and is none of them.
  std::string_view header;
  std::span<const Record> records;
  std::span<const Key> keys;
  std::span<const std::uint8_t> answers;  ///< One for each key.
  const char* bytes = nullptr;

  /// As it came, with its own line end. A last line that had none is given one.
  [[nodiscard]] std::string_view text(const Record& record) const noexcept {
    return {bytes + record.begin, record.end - record.begin};
  }

  /// Whether the answer for any of the record's keys is yes.
  [[nodiscard]] bool matches(const Record& record) const noexcept {
    if (record.key_count == 1) return answers[record.first_key] != 0;
    for (const std::uint8_t answer : answers.subspan(record.first_key, record.key_count)) {
      if (answer != 0) return true;
    }
    return false;
  }
};

}  // namespace bitsieve::cli
