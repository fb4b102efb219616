#include "advice.hpp"

#include <filesystem>
#include <vector>

#include "columns.hpp"
#include "error.hpp"
#include "text.hpp"

namespace bitsieve::cli {

void check_options(const InputOptions& options) {
  std::vector<std::string> formats;
  if (options.column) formats.emplace_back("--column");
  if (options.field) formats.emplace_back("--field");
  if (options.hosts) formats.emplace_back("--hosts");
  if (options.raw) formats.emplace_back("--raw");
  if (options.raw && options.comments) formats.emplace_back("--comments");
  if (formats.size() > 1) {
    throw InputError(formats[0] + " and " + formats[1] + " cannot be used together");
  }
  if (!options.keys.empty() && !options.files.empty()) {
    throw InputError("-k gives keys in place of input, so it cannot be used with input files");
  }
  if (!options.keys.empty() &&
      (options.column || options.field || options.hosts || options.comments)) {
    throw InputError("-k gives a whole key, so it cannot be used with " +
                     (formats.empty() ? "--comments" : formats[0]));
  }
  if (options.column) {
    static_cast<void>(delimiters_of(options));
    static_cast<void>(column_number(options));
  } else if (options.header || options.delimiter) {
    throw InputError(std::string(options.header ? "--header" : "--delimiter") + " needs --column");
  }
  if (options.field && options.field->empty()) {
    throw InputError("--field takes a dotted path, such as user.email");
  }
}

std::string missing_flag_hint(std::string name, const InputOptions& options) {
  if (options.column || options.field || options.hosts || options.raw || options.nul) return {};
  if (name.ends_with(')')) name.pop_back();  // A member of an archive.
  std::filesystem::path path = name;
  const auto is = [&](std::string_view suffix) {
    return text::same_but_for_case(path.extension().native(), suffix);
  };
  if (is(".gz") || is(".zst") || is(".xz") || is(".bz2")) path.replace_extension();
  if (is(".csv") || is(".tsv")) return "to take keys from one column, use --column NAME";
  if (is(".jsonl") || is(".ndjson")) return "to take keys from one field, use --field PATH";
  const std::string stem = path.stem().native();
  if (stem.ends_with("hosts") && (is("") || is(".txt")))
    return "to take the names of a hosts file, use --hosts";
  return {};
}

}  // namespace bitsieve::cli
