#pragma once

// Where a table's rows end. libcsv splits a row into cells, but cannot tell where in its input a
// row lay, which printing rows as they came and sharing them among threads both need.

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "options.hpp"

struct csv_parser;

namespace bitsieve::cli {

/// Follows quotes and comments through a table, a byte at a time.
class RowScanner {
 public:
  enum class Event { none, row_end, comment, lone_cr, text_after_quote };

  /// Any of `delimiters` parts cells: there are several until a table's own is known.
  RowScanner(std::string_view delimiters, const InputOptions& options)
      : delimiters_(delimiters), terminator_(options.terminator()), comments_(options.comments) {}

  void set_delimiter(char delimiter) { delimiters_.assign(1, delimiter); }
  Event step(char c) noexcept;
  /// Takes the table's next bytes, and gives the length of those up to their last row end, or 0.
  std::size_t whole_rows(std::string_view more) noexcept;

 private:
  enum class State { cell_start, plain, quoted, just_closed, closed, comment };

  std::string delimiters_;
  char terminator_;
  bool comments_;
  State state_ = State::cell_start;
  bool after_space_ = true;
  bool after_cr_ = false;
};

struct Row {
  std::string_view whole;    ///< With its line end.
  std::string_view content;  ///< Without line end and comment.
  std::string_view fault{};  ///< If there is one, the row is cut at its first line end.
};

/// The first row of text that ends in a line end.
[[nodiscard]] Row first_row(std::string_view rows, char delimiter, const InputOptions& options);

/// Splits rows into cells, without their quotes and the spaces around them.
class CellSplitter {
 public:
  CellSplitter();
  /// Valid until the next call.
  std::span<const std::string> split(std::string_view content, char delimiter);

 private:
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::vector<std::string> cells_;
  std::size_t count_ = 0;
};

}  // namespace bitsieve::cli
