#include "bitsieve/detail/regions.hpp"

#include <string>
#include <vector>

#include "bitsieve/builder.hpp"
#include "support/support.hpp"

namespace bitsieve::test {
namespace {

using detail::Regions;
using detail::RegionWriter;

std::vector<std::uint64_t> zeros_for(const Regions& regions, std::uint64_t region) {
  return std::vector<std::uint64_t>(regions.words_in(region));
}

TEST_CASE("regions written in any order give the bytes of a build") {
  const TempFolder folder;
  const Shape shape{.capacity = 2'000'000, .fpp = GENERATE(1e-3, 1e-9), .seed = 5};
  const std::vector<std::string> urls = make_keys(url, 0, 10'000);
  const std::vector<Key> keys(urls.begin(), urls.end());
  Builder builder(folder / "whole", shape);
  builder.add_all(keys);
  builder.commit();

  const Regions regions(plan(shape), GENERATE(as<std::uint64_t>{}, 1, 3, UINT64_MAX));
  std::vector<std::string> digests;
  regions.scatter(std::span(keys).first(4000), digests);
  regions.scatter(std::span(keys).subspan(3000), digests);
  RegionWriter writer(folder / "parts", regions);
  for (std::uint64_t region = regions.size(); region-- > 0;) {
    std::vector<std::uint64_t> payload = zeros_for(regions, region);
    regions.fill(region, digests[region], payload);
    writer.put(region, payload);
  }
  writer.commit();
  CHECK((read_file(folder / "parts") == read_file(folder / "whole")));
}

TEST_CASE("a mistake that would lose a region's keys is refused") {
  const TempFolder folder;
  const Regions regions(plan({.capacity = 1'000'000}), 2);
  const std::vector<std::uint64_t> numbers = integers(0, 100);
  std::vector<std::string> digests;
  regions.scatter(std::vector<Key>(numbers.begin(), numbers.end()), digests);
  std::vector<std::uint64_t> first = zeros_for(regions, 0);
  std::vector<std::uint64_t> second = zeros_for(regions, 1);
  const auto is_refused = [](auto call) {
    return error_from(call).code() == Errc::invalid_argument;
  };
  CHECK(is_refused([&] { regions.fill(0, digests[1], first); }));
  CHECK(is_refused([&] { regions.fill(1, digests[0], second); }));
  CHECK(is_refused([&] { regions.fill(0, digests[0].substr(1), first); }));
  CHECK(is_refused([&] { regions.fill(2, "", first); }));

  RegionWriter writer(folder / "f", regions);
  writer.put(0, first);
  CHECK(is_refused([&] { writer.put(0, first); }));
  CHECK(is_refused([&] { writer.put(1, std::span(second).subspan(1)); }));
  CHECK(error_from([&] { writer.commit(); }).code() == Errc::too_few_keys);
  CHECK(error_from([&] { writer.commit(); }).code() == Errc::closed);
  CHECK(folder.names().empty());
}

}  // namespace
}  // namespace bitsieve::test
