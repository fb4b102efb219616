#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "batch.hpp"
#include "block.hpp"
#include "options.hpp"

namespace bitsieve::cli {

/// The records and keys of a block.
struct Parsed {
  std::vector<Record> records;
  std::vector<Key> keys;
  KeyList decoded;  ///< The bytes of keys that are not in the block as they are.
  std::size_t lines = 0;
  std::size_t keyless = 0;
  std::size_t skipped = 0;
  std::optional<Fault> first_skipped;
  std::optional<Fault> fatal;  ///< No record after it is kept.

  void clear();
  /// Notes a bad record, and says whether to go on.
  bool reject(Fault fault, bool skip);

  /// Adds the record that `whole` spans, with the keys from `first_key` up to `key_end`.
  void add_record(const Block& block, std::string_view whole, std::size_t first_key,
                  std::size_t key_end) {
    const auto begin = static_cast<std::uint32_t>(whole.data() - block.text.data());
    Record& record = records.emplace_back();
    record.begin = begin;
    record.end = begin + static_cast<std::uint32_t>(whole.size());
    record.first_key = static_cast<std::uint32_t>(first_key);
    record.key_count = static_cast<std::uint32_t>(key_end - first_key);
  }
  /// Makes `decoded` the keys.
  void use_decoded();
};

/// Turns blocks of one format into records. Each thread has its own.
class Parser {
 public:
  virtual ~Parser() = default;
  virtual void parse(const Block& block, Parsed& parsed) = 0;
};

/// The options must outlive the parser.
[[nodiscard]] std::unique_ptr<Parser> make_parser(const InputOptions& options);
[[nodiscard]] std::unique_ptr<Parser> make_line_parser(const InputOptions& options);
[[nodiscard]] std::unique_ptr<Parser> make_hosts_parser(const InputOptions& options);
[[nodiscard]] std::unique_ptr<Parser> make_table_parser(const InputOptions& options);
[[nodiscard]] std::unique_ptr<Parser> make_json_parser(const InputOptions& options);

[[nodiscard]] Fault nul_fault(std::size_t offset);
[[nodiscard]] Fault lone_cr_fault(std::size_t offset);

}  // namespace bitsieve::cli
