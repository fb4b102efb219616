// CSV and its kin, once the column is known.

#include <fmt/format.h>

#include "parser.hpp"
#include "rows.hpp"
#include "text.hpp"

namespace bitsieve::cli {
namespace {

class TableParser final : public Parser {
 public:
  explicit TableParser(const InputOptions& options) : options_(options) {}

  void parse(const Block& block, Parsed& parsed) override {
    parsed.lines = std::ranges::count(block.text, options_.terminator());
    if (!block.table) return;
    for (std::size_t offset = block.preamble; offset < block.text.size();) {
      if (block.text.substr(offset).starts_with(text::bom)) offset += text::bom.size();
      const Row row = first_row(block.text.substr(offset), block.table->delimiter, options_);
      std::optional<Fault> fault = take(block, *block.table, row, offset, parsed);
      if (fault && !parsed.reject(std::move(*fault), options_.skip_bad)) break;
      offset += row.whole.size();
    }
    parsed.use_decoded();
  }

 private:
  std::optional<Fault> take(const Block& block, const Table& table, const Row& row,
                            std::size_t offset, Parsed& parsed) {
    if (!options_.nul && row.content.find('\0') != text::npos) return nul_fault(offset);
    if (!row.fault.empty()) return Fault{offset, std::string(row.fault)};
    // Joined files repeat their header.
    if (table.width > 1 && row.whole == table.header) return std::nullopt;

    const std::span<const std::string> cells = splitter_.split(row.content, table.delimiter);
    if (const auto bare = text::trimmed(row.content);
        cells.size() == 1 && !bare.starts_with('"') &&
        bare.find_first_of(table.ambiguous) != text::npos) {
      return Fault{offset, "has a comma, semicolon or tab that does not part the first row",
                   "if it parts columns, name it with --delimiter; if each line is a key, leave "
                   "out --column"};
    }
    std::size_t filled_width = cells.size();
    while (filled_width != 0 && text::trimmed(cells[filled_width - 1]).empty()) --filled_width;
    if (filled_width == 0) return std::nullopt;
    if (cells.size() <= table.column) {
      return Fault{offset, fmt::format("has no column {}: the row ends after column {}",
                                       table.column + 1, cells.size())};
    }
    // A stray delimiter shifts the cells, and the wrong one would become the key.
    if (table.width != 0 && filled_width > table.width) {
      return Fault{offset,
                   fmt::format("has {} cells, but the header has {}", cells.size(), table.width),
                   "put quotes around a cell that holds the separator, or give the column's number "
                   "with --header"};
    }

    const std::size_t first_key = parsed.decoded.size();
    if (text::trimmed(cells[table.column]).empty()) {
      ++parsed.keyless;
    } else {
      parsed.decoded.push_back(cells[table.column]);
    }
    parsed.add_record(block, row.whole, first_key, parsed.decoded.size());
    return std::nullopt;
  }

  const InputOptions& options_;
  CellSplitter splitter_;
};

}  // namespace

std::unique_ptr<Parser> make_table_parser(const InputOptions& options) {
  return std::make_unique<TableParser>(options);
}

}  // namespace bitsieve::cli
