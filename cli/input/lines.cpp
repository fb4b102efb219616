// Plain lines and hosts files, whose keys are views of the block itself.

#include "lines.hpp"

#include <array>

namespace bitsieve::cli {
namespace {

std::string_view without_comment(std::string_view line) {
  std::size_t end = line.find('#');
  while (end != text::npos && end != 0 && !text::is_space(line[end - 1])) {
    end = line.find('#', end + 1);
  }
  if (end == text::npos) return line;
  while (end != 0 && text::is_space(line[end - 1])) --end;
  return line.substr(0, end);
}

class LineParser final : public Parser {
 public:
  explicit LineParser(const InputOptions& options) : options_(options) {}

  void parse(const Block& block, Parsed& parsed) override {
    const bool comments = options_.comments;
    const bool skips_blanks = !options_.raw && !keeps_spaces(options_);
    std::size_t count = 0;
    for_each_line(block, options_, parsed, [&](std::string_view key, std::string_view whole) {
      if (comments && (key = without_comment(key)).empty()) return true;
      if (skips_blanks && text::is_space(key.front()) && text::trimmed(key).empty()) return true;
      parsed.keys.emplace_back(key);
      parsed.add_record(block, whole, count, count + 1);
      ++count;
      return true;
    });
  }

 private:
  const InputOptions& options_;
};

std::string_view take_word(std::string_view& words) {
  const std::string_view word(words.begin(), std::ranges::find_if(words, text::is_space));
  words = text::trimmed(words.substr(word.size()));
  return word;
}

/// Loose on purpose: lists point names at "0", "0.0.0.0", "::" and "fe80::1%lo0" alike.
bool is_address(std::string_view word) {
  const bool is_ipv6 = word.find(':') != text::npos;
  return is_ipv6 ? word.substr(0, word.find('%')).find_first_not_of("0123456789abcdefABCDEF:.") ==
                       text::npos
                 : word.find_first_not_of("0123456789.") == text::npos;
}

bool is_plumbing(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"localhost", "localhost.localdomain", "localhost4", "localhost4.localdomain4", "localhost6",
       "localhost6.localdomain6", "local", "broadcasthost", "ip6-localhost", "ip6-loopback",
       "ip6-localnet", "ip6-mcastprefix", "ip6-allnodes", "ip6-allrouters", "ip6-allhosts",
       "0.0.0.0"});
  return std::ranges::any_of(
      names, [&](std::string_view known) { return text::same_but_for_case(name, known); });
}

class HostsParser final : public Parser {
 public:
  explicit HostsParser(const InputOptions& options) : options_(options) {}

  void parse(const Block& block, Parsed& parsed) override {
    for_each_line(block, options_, parsed, [&](std::string_view line, std::string_view whole) {
      const std::string_view entry = text::trimmed(line.substr(0, line.find('#')));
      if (entry.empty()) return true;
      std::string_view names = entry;
      const bool has_address = is_address(take_word(names));
      if (has_address == names.empty()) {
        return parsed.reject({static_cast<std::size_t>(whole.data() - block.text.data()),
                              text::excerpt(entry) + " is not an address followed by host names"},
                             options_.skip_bad);
      }
      if (!has_address) names = entry;  // Many lists have lines of a bare name.

      const std::size_t first_key = parsed.keys.size();
      while (!names.empty()) {
        if (const auto name = take_word(names); !is_plumbing(name)) parsed.keys.emplace_back(name);
      }
      if (parsed.keys.size() != first_key) {
        parsed.add_record(block, whole, first_key, parsed.keys.size());
      }
      return true;
    });
  }

 private:
  const InputOptions& options_;
};

}  // namespace

std::unique_ptr<Parser> make_line_parser(const InputOptions& options) {
  return std::make_unique<LineParser>(options);
}

std::unique_ptr<Parser> make_hosts_parser(const InputOptions& options) {
  return std::make_unique<HostsParser>(options);
}

}  // namespace bitsieve::cli
