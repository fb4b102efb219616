// The files of format/golden.

#include <fstream>
#include <map>

#include "answers.hpp"
#include "support/support.hpp"

namespace bitsieve::test {
namespace {

void look_up_every_key(const std::filesystem::path& path) {
  const Reader reader = Reader::open(path);
  if (reader.parameters().kind == Kind::bitmap) {
    CHECK(values_in(path) == Values{2, 3, 5, 8, 32767, 32768, 70000});
    return;
  }
  const auto keys = make_keys([](std::uint64_t n) { return "key-" + counter(n); }, 0, 100);
  const std::uint64_t found = hits(reader, keys);
  CHECK(found == keys.size());
}

TEST_CASE("each golden file is taken, or refused for the right reason") {
  const std::filesystem::path golden = BITSIEVE_SOURCE_DIR "/format/golden";
  const std::map<std::string, Errc> reasons = {{"foreign", Errc::foreign},
                                               {"truncated", Errc::truncated},
                                               {"unsupported", Errc::unsupported},
                                               {"damaged", Errc::damaged}};
  std::ifstream table(golden / "outcomes.tsv");
  std::string name;
  std::string lookups;
  std::string verdict;
  REQUIRE(std::getline(table, name));

  while (table >> name >> lookups >> verdict) {
    CAPTURE(name);
    if (lookups == "ok") {
      look_up_every_key(golden / name);
    } else {
      CHECK(error_from([&] { look_up_every_key(golden / name); }).code() == reasons.at(lookups));
    }
    if (verdict == "foreign" || verdict == "unsupported") {
      CHECK(error_from([&] { return verify(golden / name); }).code() == reasons.at(verdict));
    } else {
      CHECK(verify(golden / name).damage.empty() == (verdict == "ok"));
    }
  }
}

}  // namespace
}  // namespace bitsieve::test
