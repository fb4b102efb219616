#include "bitsieve/detail/relocate.hpp"

#include <cerrno>
#include <set>
#include <string>
#include <vector>

#include "bitsieve/writer.hpp"
#include "support/hook.hpp"
#include "support/support.hpp"

namespace bitsieve::test {
namespace {

using Names = std::vector<std::string>;

TEST_CASE("relocate moves a filter only to a free name, and never from under a writer") {
  const TempFolder folder;
  Writer writer =
      Writer::open_or_create(folder / "a", {.capacity = 100, .grow = GENERATE(false, true)});
  writer.add("key");
  CHECK(error_from([&] { detail::relocate(folder / "a", folder / "b"); }).code() == Errc::busy);
  writer.close();

  write_file(folder / "taken", "text");
  CHECK(error_from([&] { detail::relocate(folder / "a", folder / "taken"); }).code() ==
        Errc::exists);
  CHECK(error_from([&] { detail::relocate(folder / "none", folder / "b"); }).code() ==
        Errc::not_found);
  CHECK(folder.names() == Names{"a", "taken"});

  detail::relocate(folder / "a", folder / "b");
  CHECK(folder.names() == Names{"b", "taken"});
  CHECK(Reader::open(folder / "b").may_contain("key"));
}

TEST_CASE("relocate makes no temporary name that a kill could leave, and needs no exchange") {
  const TempFolder folder;
  create(folder / "a", {.capacity = 100, .grow = GENERATE(false, true)});
  std::set<Names> seen;
  {
    const Hook hook([&](const os::Call& call) {
      seen.insert(folder.names());
      return call.op == os::Op::exchange ? EINVAL : 0;
    });
    detail::relocate(folder / "a", folder / "b");
  }
  CHECK(seen == std::set<Names>{{"a"}, {"b"}});
}

}  // namespace
}  // namespace bitsieve::test
