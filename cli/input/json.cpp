// JSON Lines.

#include <fmt/format.h>
#include <simdjson.h>

#include "lines.hpp"

namespace bitsieve::cli {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

static_assert(Block::padding > simdjson::SIMDJSON_PADDING);

class JsonParser final : public Parser {
 public:
  explicit JsonParser(const InputOptions& options) : options_(options), path_(*options.field) {
    if (path_.starts_with('.')) path_.remove_prefix(1);  // As jq writes it.
  }

  void parse(const Block& block, Parsed& parsed) override {
    for_each_line(block, options_, parsed, [&](std::string_view line, std::string_view whole) {
      line = text::trimmed(line);
      if (line.empty() || (options_.comments && line.starts_with('#'))) return true;
      if (std::optional<Fault> fault = find_values(line)) {
        fault->offset = whole.data() - block.text.data();
        return parsed.reject(std::move(*fault), options_.skip_bad);
      }
      const std::size_t first_key = parsed.decoded.size();
      for (const element value : values_) add_key(value, parsed.decoded);
      parsed.keyless += parsed.decoded.size() == first_key ? 1 : 0;
      parsed.add_record(block, whole, first_key, parsed.decoded.size());
      return true;
    });
    parsed.use_decoded();
  }

 private:
  std::optional<Fault> find_values(std::string_view line) {
    element root;
    if (const auto error = parser_.parse(line.data(), line.size(), false).get(root)) {
      return Fault{0, fmt::format("is not valid JSON: {}", simdjson::error_message(error)),
                   "--field reads one JSON value a line, as 'jq -c' writes them"};
    }
    values_.clear();
    collect(root, path_);
    if (std::ranges::any_of(values_, [](element value) { return value.is_object(); })) {
      return Fault{0, fmt::format("field {} is an object, not a key", text::excerpt(path_)),
                   "name one of its members, after a dot"};
    }
    return std::nullopt;
  }

  /// An array stands for each of its elements. A member's name may have dots of its own.
  void collect(element value, std::string_view path) {
    if (value.is_array()) {
      for (const element item : simdjson::dom::array(value)) collect(item, path);
    } else if (path.empty()) {
      values_.push_back(value);
    } else if (value.is_object()) {
      for (const auto member : simdjson::dom::object(value)) {
        if (!path.starts_with(member.key)) continue;
        const std::string_view rest = path.substr(member.key.size());
        if (rest.empty()) collect(member.value, rest);
        if (rest.starts_with('.')) collect(member.value, rest.substr(1));
      }
    }
  }

  static void add_key(element value, KeyList& keys) {
    if (value.is_string()) {
      const std::string_view string(value);
      if (!string.empty()) keys.push_back(string);
    } else if (value.type() == element_type::DOUBLE) {
      keys.push_back(fmt::to_string(double(value)));
    } else if (!value.is_null()) {
      keys.push_back(simdjson::minify(value));
    }
  }

  const InputOptions& options_;
  std::string_view path_;
  simdjson::dom::parser parser_;
  std::vector<element> values_;
};

}  // namespace

std::unique_ptr<Parser> make_json_parser(const InputOptions& options) {
  return std::make_unique<JsonParser>(options);
}

}  // namespace bitsieve::cli
