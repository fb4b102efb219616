#include "parser.hpp"

#include <utility>

namespace bitsieve::cli {

void Parsed::clear() {
  records.clear();
  keys.clear();
  decoded.clear();
  lines = keyless = skipped = 0;
  first_skipped = fatal = std::nullopt;
}

bool Parsed::reject(Fault fault, bool skip) {
  std::optional<Fault>& kept = skip ? first_skipped : fatal;
  if (!kept || fault.offset < kept->offset) kept = std::move(fault);
  skipped += skip ? 1 : 0;
  return skip;
}

void Parsed::use_decoded() {
  const std::span<const Key> all = decoded.keys();
  keys.assign(all.begin(), all.end());
}

std::unique_ptr<Parser> make_parser(const InputOptions& options) {
  if (options.column) return make_table_parser(options);
  if (options.field) return make_json_parser(options);
  return options.hosts ? make_hosts_parser(options) : make_line_parser(options);
}

Fault nul_fault(std::size_t offset) {
  return {offset, "has a NUL byte: the input may be UTF-16, or compressed data on standard input",
          "convert UTF-16 with 'iconv -f UTF-16 -t UTF-8'; give a compressed file by name, and "
          "unpack a tar archive first; use -z if records end in NUL, or --raw for binary keys"};
}

Fault lone_cr_fault(std::size_t offset) {
  return {offset, "has a carriage return (CR) alone as a line end; lines must end in LF or CRLF",
          "convert it with tr '\\r' '\\n', or use --raw if the CR belongs to the key"};
}

}  // namespace bitsieve::cli
