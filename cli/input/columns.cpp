#include "columns.hpp"

#include <fmt/format.h>

#include <functional>
#include <span>
#include <vector>

#include "error.hpp"
#include "parser.hpp"
#include "rows.hpp"
#include "text.hpp"

namespace bitsieve::cli {
namespace {

// How far into a table its header is looked for.
constexpr std::size_t sample_rows = 50;
constexpr std::size_t sample_bytes = 1 << 20;

struct SampleRow {
  Row row;
  std::vector<std::string> cells;
  std::size_t filled;
};

/// A table's first rows that are not blank, as one delimiter reads them.
struct Reading {
  char delimiter;
  std::vector<SampleRow> rows{};
  std::size_t chosen = 0;  ///< The first row that has the column; past the end if none has.

  [[nodiscard]] const SampleRow& row() const { return rows[chosen]; }
  /// Whether the delimiter parts every row, and leaves each with that column.
  [[nodiscard]] bool always_gives(std::size_t column) const {
    return std::ranges::all_of(std::span(rows).subspan(chosen), [&](const SampleRow& r) {
      return r.cells.size() > std::max<std::size_t>(column, 1);
    });
  }
};

Reading read_sample(const Block& block, char delimiter, const InputOptions& options) {
  Reading reading{delimiter};
  CellSplitter splitter;
  for (std::string_view rest = block.text; !rest.empty() && reading.rows.size() < sample_rows;) {
    const Row row = first_row(rest, delimiter, options);
    rest.remove_prefix(row.whole.size());
    SampleRow sample{row, {}, 0};
    if (row.fault.empty()) {
      for (const std::string& cell : splitter.split(row.content, delimiter)) {
        sample.filled += sample.cells.emplace_back(text::trimmed(cell)).empty() ? 0 : 1;
      }
    }
    if (sample.filled != 0 || !row.fault.empty()) reading.rows.push_back(std::move(sample));
  }
  return reading;
}

/// The cells of that name: those in the same letter case, or else those in any.
std::vector<std::size_t> cells_named(const SampleRow& row, std::string_view name) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> loose;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (row.cells[i] == name) exact.push_back(i);
    if (text::same_but_for_case(row.cells[i], name)) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

/// A row that follows directly on a full one of its own width is data, whatever it says.
bool is_data(const SampleRow& row, const SampleRow& above) {
  return above.filled > 1 && above.filled >= row.filled && above.cells.size() == row.cells.size() &&
         above.row.whole.end() == row.row.whole.begin() && !above.row.content.starts_with('#');
}

void choose_row(Reading& reading, const InputOptions& options) {
  const std::optional<std::size_t> number = column_number(options);
  const std::string_view name = text::trimmed(*options.column);
  const auto has_column = [&](const SampleRow& row) {
    if (!number) return !cells_named(row, name).empty();
    if (options.header && *number > 0 && row.filled == 1 && !row.cells[0].empty()) return false;
    return row.cells.size() > std::max<std::size_t>(*number, options.delimiter ? 0 : 1);
  };
  const std::vector<SampleRow>& rows = reading.rows;
  reading.chosen = std::ranges::find_if(rows, has_column) - rows.begin();
  if (!number && reading.chosen != 0 && reading.chosen < rows.size() &&
      is_data(reading.row(), rows[reading.chosen - 1])) {
    reading.chosen = rows.size();
  }
  // Any row has a first column, so a separator that only later rows have may be part of a key.
  const auto is_sound = [](const SampleRow& row) { return row.row.fault.empty(); };
  if (number == 0 && std::ranges::any_of(std::span(rows).first(reading.chosen), is_sound)) {
    reading.chosen = rows.size();
  }
}

template <class Predicate>
void prefer(std::vector<Reading>& readings, Predicate is_better) {
  if (std::ranges::any_of(readings, is_better)) std::erase_if(readings, std::not_fn(is_better));
}

[[noreturn]] void refuse_column(const Block& block, const std::vector<Reading>& readings,
                                const InputOptions& options) {
  const SampleRow* widest = nullptr;
  for (const Reading& reading : readings) {
    for (const SampleRow& row : reading.rows) {
      if (widest == nullptr || row.filled > widest->filled) widest = &row;
    }
  }
  const std::size_t offset = widest->row.whole.data() - block.text.data();
  if (!widest->row.fault.empty()) throw Fault{offset, std::string(widest->row.fault)};
  constexpr std::size_t most_listed = 100;
  std::vector<std::string> names;
  for (const std::string& cell : widest->cells) {
    if (names.size() < most_listed) names.push_back(text::excerpt(cell));
  }
  throw InputError(fmt::format("{}: has no column {}; its columns are {}", block.name,
                               text::excerpt(*options.column), fmt::join(names, ", ")),
                   names.size() == 1 ? "name the separator with --delimiter" : "");
}

/// With only a number to go by, a title cannot be told from a header. A guess could drop a record.
void require_header_first(const Block& block, const Reading& reading) {
  const Row& first = reading.rows.front().row;
  const std::size_t offset = first.whole.data() - block.text.data();
  if (!first.fault.empty()) throw Fault{offset, std::string(first.fault)};
  if (reading.chosen == 0) return;
  throw Fault{offset, "has no name for the column, so it may be a title and not the header",
              "give --column the name, or leave out --header"};
}

void adopt(Block& block, const Reading& reading, const InputOptions& options) {
  const SampleRow& row = reading.row();
  const std::optional<std::size_t> number = column_number(options);
  Table table{reading.delimiter, number.value_or(0)};
  if (!number) {
    const std::vector<std::size_t> named = cells_named(row, text::trimmed(*options.column));
    if (named.size() > 1) {
      throw InputError(
          fmt::format("{}: column {} is ambiguous: columns {} and {} have that name", block.name,
                      text::excerpt(*options.column), named[0] + 1, named[1] + 1),
          "give its number, with --header");
    }
    table.column = named.front();
    table.width = row.cells.size();
  } else if (options.header) {
    require_header_first(block, reading);
  }
  // A table of one column has no delimiter. Under a name, a comma in it is surely text.
  if (row.cells.size() <= 1 && !options.delimiter) table.delimiter = options.terminator();
  if (number == 0 && !options.delimiter) table.ambiguous = delimiters_of(options);
  if (!number || options.header) {
    table.header = row.row.whole;
    block.preamble = row.row.whole.end() - block.text.begin();
  }
  block.table = std::move(table);
}

}  // namespace

std::string delimiters_of(const InputOptions& options) {
  if (!options.delimiter) return ",;\t";
  const std::string& given = *options.delimiter;
  if (given == "\\t" || given == "tab") return "\t";
  if (given.size() != 1 || given == "\"" || given == "\n" || given == "\r") {
    throw InputError("--delimiter takes one ASCII character or 'tab', and no quote or line end");
  }
  return given;
}

std::optional<std::size_t> column_number(const InputOptions& options) {
  const std::string_view column = text::trimmed(*options.column);
  if (!column.empty() && !text::is_number(column)) return std::nullopt;
  const std::size_t number = std::strtoul(options.column->c_str(), nullptr, 10);
  if (number == 0) throw InputError("--column takes a name, or a number from 1");
  return number - 1;
}

bool find_column(Block& block, const InputOptions& options) {
  const std::size_t nul = options.nul ? text::npos : block.text.find('\0');
  if (nul < block.text.find('\n')) throw nul_fault(0);

  std::vector<Reading> all;
  std::vector<Reading> found;
  for (const char delimiter : delimiters_of(options)) {
    Reading& reading = all.emplace_back(read_sample(block, delimiter, options));
    choose_row(reading, options);
    if (reading.chosen < reading.rows.size()) found.push_back(reading);
  }
  if (found.empty()) {
    const std::size_t rows = all.front().rows.size();
    const bool can_wait = !block.last && rows < sample_rows && block.text.size() < sample_bytes;
    // A row such as ";;" is blank to one delimiter, and says nothing yet.
    if (can_wait && std::ranges::any_of(all, [](const Reading& r) { return r.rows.empty(); })) {
      return false;
    }
    if (rows != 0 && column_number(options) == 0) {  // Nothing splits the first row: one column.
      all.front().chosen = 0;
      adopt(block, all.front(), options);
      return true;
    }
    if (can_wait) return false;
    if (rows != 0) refuse_column(block, all, options);
    return true;
  }

  const auto start_of = [](const Reading& reading) { return reading.row().row.whole.data(); };
  const char* const earliest = start_of(std::ranges::min(found, {}, start_of));
  prefer(found, [&](const Reading& reading) { return start_of(reading) == earliest; });
  prefer(found, [](const Reading& reading) { return reading.row().cells.size() > 1; });
  if (const std::optional<std::size_t> number = column_number(options)) {
    prefer(found, [&](const Reading& reading) { return reading.always_gives(*number); });
  }
  if (found.size() > 1 && found.front().row().cells.size() > 1) {
    const auto name = [](char c) { return c == ',' ? "comma" : c == ';' ? "semicolon" : "tab"; };
    throw InputError(fmt::format("{}: the separator is ambiguous: both {} and {} give a column {}",
                                 block.name, name(found[0].delimiter), name(found[1].delimiter),
                                 text::excerpt(*options.column)),
                     "name it with --delimiter");
  }
  adopt(block, found.front(), options);
  return true;
}

}  // namespace bitsieve::cli
