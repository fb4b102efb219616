#include "advice.hpp"

#include <algorithm>
#include <filesystem>

#include "rules.hpp"
#include "text.hpp"

namespace bitsieve::cli {
namespace {

constexpr std::size_t keys_looked_at = 1000;

constexpr std::string_view use_blocklist =
    "to take the names that a block list's rules block, use --blocklist";
constexpr std::string_view use_hosts = "to take the names of a hosts file, use --hosts";
constexpr std::string_view use_field = "to take keys from one field, use --field PATH";
constexpr std::string_view extract_first =
    "XML and HTML are not read: extract the keys first, one to a line";

bool is_cidr_block(std::string_view key) {
  const std::string_view address = text::take_until(key, '/');
  const std::string_view length = text::take_word(key);
  return length.size() <= 2 && text::is_number(length) && address.find(':') == text::npos &&
         is_ip_address(address);
}

/// As lists of leaked passwords have them: at least an MD5's digits, a colon and a number.
bool is_hash_and_count(std::string_view key) {
  const std::string_view hash = text::take_until(key, ':');
  return hash.size() >= 32 && text::is_number(key) &&
         hash.find_first_not_of("0123456789abcdefABCDEF") == text::npos;
}

bool is_hosts_line(std::string_view line) {
  if (!text::is_one_of(text::take_word(line), {"0.0.0.0", "127.0.0.1"})) return false;
  const std::string_view name = text::take_word(line);
  return name.size() > 1 && (line.empty() || line.starts_with('#'));
}

std::string_view hint_for_key(std::string_view key, bool is_first, const InputOptions& options) {
  if (is_cidr_block(key)) {
    return "to hold each address of a CIDR block, build with --kind bitmap --keys ipv4";
  }
  if (is_hash_and_count(key))
    return "to take the hash alone, use --column 1 --delimiter : and --keys hex";
  if (!options.reads_lines() && !options.hosts) return {};
  if (has_rule_syntax(key)) return use_blocklist;
  if (is_hosts_line(key)) return use_hosts;
  if (is_first && starts_markup(key)) return extract_first;
  const bool is_json = key == "[" || key == "{" || key.starts_with("[{") ||
                       key.starts_with("[\"") || key.starts_with("{\"");
  return is_first && is_json ? use_field : std::string_view();
}

std::string_view hint_for_name(std::string name) {
  if (name.ends_with(')')) name.pop_back();  // A member of an archive.
  std::filesystem::path path = name;
  const auto is = [&](std::initializer_list<std::string_view> suffixes) {
    return text::is_one_of(path.extension().native(), suffixes);
  };
  if (is({".gz", ".zst", ".xz", ".bz2"})) path.replace_extension();
  if (is({".csv", ".tsv"})) return "to take keys from one column, use --column NAME";
  if (is({".jsonl", ".ndjson", ".json"})) return use_field;
  if (is({".xml", ".html"})) return extract_first;
  return path.stem().native().ends_with("hosts") && is({"", ".txt"}) ? use_hosts
                                                                     : std::string_view();
}

}  // namespace

std::optional<Warning> advice_on_stream(const std::string& name, std::span<const Key> keys,
                                        const InputOptions& options) {
  if (options.raw || options.nul || !options.keys.empty()) return std::nullopt;
  // A numeric form refuses whatever is a mistake.
  if (options.purpose.stores_keys && !is_numeric(options.form)) {
    for (std::size_t i = 0; i < std::min(keys.size(), keys_looked_at); ++i) {
      if (keys[i].type() != Key::Type::bytes) break;
      const std::string_view key = text::trimmed(keys[i].bytes());
      if (const std::string_view hint = hint_for_key(key, i == 0, options); !hint.empty()) {
        return Warning{name + ": " + text::excerpt(key) + " is taken as one key",
                       std::string(hint)};
      }
    }
  }
  const std::string_view hint = options.reads_lines() ? hint_for_name(name) : std::string_view();
  if (hint.empty()) return std::nullopt;
  return Warning{name + ": each whole line is taken as a key", std::string(hint)};
}

std::string hint_for_bad_key(std::string_view key, const InputOptions& options) {
  key = text::trimmed(key);
  if (text::has_no_break_space(key)) return std::string(replace_no_break_space);
  if (const std::string_view hint = hint_for_key(key, true, options); !hint.empty()) {
    return std::string(hint);
  }
  if (!options.keys.empty() || (!options.reads_lines() && !options.hosts)) return {};
  const bool has_semicolon = key.find(';') != text::npos;
  if (key.starts_with('!') || (key.starts_with(';') && !is_numeric(options.form))) {
    return std::string(use_blocklist);
  }
  const bool has_comment = key.starts_with('#') || key.find(" #") != text::npos ||
                           (has_semicolon && is_numeric(options.form));
  return has_comment && !options.comments && !options.hosts ? "to ignore comments, use --comments"
                                                            : "";
}

}  // namespace bitsieve::cli
