#include <sstream>
#include <string>
#include <vector>

#include "bitsieve/bitsieve.hpp"
#include "keys/forms.hpp"
#include "keys/parents.hpp"
#include "support/support.hpp"

namespace bitsieve::test {
namespace {

void add_part(KeyList& parts, const std::string& word) {
  const std::string value = word.substr(2);
  if (word.starts_with("i:")) {
    parts.push_back(value.starts_with('-') ? Key(std::stoll(value)) : Key(std::stoull(value)));
    return;
  }
  std::string bytes;
  for (std::size_t i = 0; i < value.size(); i += value[i] == '%' ? 3 : 1) {
    bytes += value[i] == '%' ? static_cast<char>(std::stoi(value.substr(i + 1, 2), nullptr, 16))
                             : value[i];
  }
  parts.push_back(bytes);
}

/// What the vectors' last column would say.
std::string outcome(Key key, KeyForm form) {
  try {
    std::string hex;
    for (const unsigned char byte : normalise(key, form)) {
      hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
    return hex.empty() ? "empty" : hex;
  } catch (const Error& error) {
    return error.code() == Errc::bad_key ? "error" : error.what();
  }
}

TEST_CASE("each key form gives the bytes that the specification lists", "[keys]") {
  std::istringstream table(read_file(BITSIEVE_SOURCE_DIR "/format/vectors/key-forms.tsv"));
  std::string form;
  std::string key;
  std::string hashed;
  std::getline(table, form);
  int rows = 0;
  while (std::getline(table, form, '\t') && std::getline(table, key, '\t') &&
         std::getline(table, hashed)) {
    CAPTURE(form, key);
    KeyList parts;
    std::istringstream words(key);
    for (std::string word; words >> word;) {
      if (word != "fields") add_part(parts, word);
    }
    const Fields fields(parts.keys());
    CHECK(outcome(key.starts_with("fields") ? fields : parts.keys()[0], named<KeyForm>(form)) ==
          hashed);
    ++rows;
  }
  CHECK(rows > 100);
}

TEST_CASE("a name has parents, and an address has none", "[keys]") {
  using Names = std::vector<std::string>;
  const auto with_parents = [](Key key) {
    keys::NamesWithParents found;
    found.assign({&key, 1});
    Names names;
    for (const Key name : found.names()) names.emplace_back(name.bytes());
    return names;
  };
  CHECK(with_parents("a@MX.a.test..") == Names{"mx.a.test", "a.test", "test"});
  CHECK(with_parents("http://10.0.0.1/") == Names{"10.0.0.1"});
  CHECK(with_parents("[::ffff:10.0.0.1]") == Names{"::ffff:10.0.0.1"});
}

TEST_CASE("ranges and blocks include both ends", "[keys]") {
  const auto ends = [](Key key, KeyForm form) {
    const keys::Interval interval = keys::interval_of(key, form);
    return std::vector{interval.first, interval.last};
  };
  using Ends = std::vector<std::uint64_t>;
  CHECK(ends("7", KeyForm::integer) == Ends{7, 7});
  CHECK(ends(" 10 - 20 ", KeyForm::integer) == Ends{10, 20});
  CHECK(ends("0.0.0.0/0", KeyForm::ipv4) == Ends{0, 0xffffffff});
  CHECK(ends("1.2.3.4/24", KeyForm::ipv4) == Ends{0x01020300, 0x010203ff});
  CHECK(ends("0.0.0.1-0.0.1.0", KeyForm::ipv4) == Ends{1, 256});
  for (const char* bad : {"20-10", "0--5", "-5-5", "1-", "1-2-3", "1/8"}) {
    CHECK(error_from([&] { return ends(bad, KeyForm::integer); }).code() == Errc::bad_key);
  }
  CHECK(error_from([&] { return ends("1.0.0.0/33", KeyForm::ipv4); }).code() == Errc::bad_key);
}

TEST_CASE("an error quotes only the start of a key", "[keys]") {
  const Error error = error_from([] { return normalise(std::string(9999, 'x'), KeyForm::domain); });
  CHECK(error.cause() == "'" + std::string(60, 'x') + "...' is not a domain name");
}

TEST_CASE("an error cuts a key between two characters", "[keys]") {
  const std::string start(GENERATE(57U, 58U, 59U), 'x');
  const Error error = error_from([&] { return normalise(start + "\U0001F600", KeyForm::hex); });
  CHECK(error.cause().starts_with("'" + start + "...' "));
}

}  // namespace
}  // namespace bitsieve::test
