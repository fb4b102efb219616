#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bitsieve::cli {

/// How the rows of one table are read.
struct Table {
  char delimiter = ',';
  std::size_t column = 0;   ///< From 0.
  std::size_t width = 0;    ///< The number of cells in a named column's header, else 0.
  std::string header{};     ///< As it came, with its line end. Empty if there is none.
  std::string ambiguous{};  ///< In a row of one bare cell, each could be a separator or text.
};

/// Whole records of one stream, in a buffer that is used again and again.
struct Block {
  /// Readable bytes past the text, for a parser that loads whole vectors.
  static constexpr std::size_t padding = 128;

  std::string buffer;
  std::string_view text;     ///< Ends in a terminator, unless it is empty.
  std::size_t preamble = 0;  ///< The length of a table's title and header, at the start of `text`.
  std::string name;          ///< Of the stream.
  bool first = false;        ///< In its stream.
  bool last = false;
  std::uint64_t position = 0;  ///< Stored bytes of all inputs, up to its end.
  std::optional<Table> table;
};

/// What is wrong with a record. Its line is worked out later, when all earlier ones are counted.
struct Fault {
  std::size_t offset;  ///< In the block's text.
  std::string cause;
  std::string hint{};
};

}  // namespace bitsieve::cli
