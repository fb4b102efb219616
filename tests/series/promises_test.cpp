// What one process can see of growth and expiry.

#include "series/helpers.hpp"

using namespace bitsieve;
using namespace bitsieve::test;

TEST_CASE("a filter started for a thousand keys takes millions") {
  // The variable asks for the full run, which is too slow for every day.
  const std::uint64_t total = std::getenv("BITSIEVE_TEST_LARGE") ? 10'000'000 : 1'100'000;
  const TempFolder folder;
  auto writer = Writer::open_or_create(folder / "seen", growing);
  double worst_space = 0;
  for (std::uint64_t added = 0; added < total;) {
    writer.add_all(integers(added, 10'000));
    added += 10'000;
    if (added < 1'000'000) continue;
    std::uint64_t bytes = 0;
    for (const auto& file : fs::directory_iterator(folder / "seen")) bytes += file.file_size();
    const std::uint64_t plain = plan({.capacity = added, .fpp = 0.01}).file_bytes;
    worst_space = std::max(worst_space, static_cast<double>(bytes) / static_cast<double>(plain));
  }
  writer.close();

  const auto reader = Reader::open(folder / "seen");
  const double fpp = measured_fpp(reader);
  CHECK(count_present(reader, 0, total) == total);
  CHECK(fpp <= 0.01);
  CHECK(worst_space <= 4);
  CHECK(*reader.info().current_fpp == Approx(fpp).epsilon(0.15));
  CHECK(static_cast<double>(*reader.info().count) == Approx(total).epsilon(0.01));
  CHECK_FALSE(has_overfull_layer(folder / "seen"));
}

TEST_CASE("repeats cause no growth") {
  const TempFolder folder;
  auto writer = Writer::open_or_create(folder / "seen", exact_growing);
  std::vector<std::uint64_t> keys(20'000);
  for (std::uint64_t i = 0; i < keys.size(); ++i) keys[i] = i / 5 % 1000;
  std::vector<std::uint8_t> was_new(keys.size());
  writer.add_each(keys, was_new);
  for (std::size_t i = 0; i < keys.size(); ++i) REQUIRE(was_new[i] == (i < 5000 && i % 5 == 0));
  writer.add_all(keys);
  CHECK(writer.info().layers == 1);

  CHECK(writer.add(1000));
  CHECK(writer.info().layers == 2);
  CHECK(count_new(writer, 0, 1001) == 0);
}

TEST_CASE("a running reader sees a new layer at once") {
  const TempFolder folder;
  create(folder / "seen", exact_growing);
  const bool has_counters = GENERATE(true, false);
  if (!has_counters) fs::remove(folder / "seen/counters");
  const auto reader = Reader::open(folder / "seen");
  auto writer = Writer::open(folder / "seen");
  for (std::uint64_t key = 0; key < 3100; ++key) {
    REQUIRE(writer.add(key));
    REQUIRE(reader.may_contain(key));
  }
  CHECK(reader.info().layers == 3);
}

TEST_CASE("layers are not overfilled by short-lived writers that keep losing the counters") {
  const TempFolder folder;
  const std::string lost = GENERATE(std::string(), std::string(4096, '\0'));
  for (std::uint64_t run = 0; run < 25; ++run) {
    Writer::open_or_create(folder / "seen", growing).add_all(integers(run * 200, 200));
    write_file(folder / "seen/counters", lost);
  }
  const auto reader = Reader::open(folder / "seen");
  CHECK(count_present(reader, 0, 5000) == 5000);
  CHECK(reader.info().layers == 3);
  CHECK_FALSE(has_overfull_layer(folder / "seen"));
}

TEST_CASE("a bad key stops a batch just there") {
  const TempFolder folder;
  Clock clock;
  Shape shape = GENERATE(as<Shape>{}, exact_growing, exact_hourly);
  shape.keys = KeyForm::integer;
  create(folder / "seen", shape);
  CHECK(error_from([&] { return Reader::open(folder / "seen").may_contain("x"); }).code() ==
        Errc::bad_key);

  auto writer = Writer::open(folder / "seen", clock.options());
  std::vector<std::string> keys = make_keys(counter, 0, 3000);
  keys[2500] = "x";
  std::vector<std::uint8_t> answers(keys.size());
  CHECK(error_from([&] { writer.add_each(keys, answers); }).key_index() == 2500);
  CHECK(std::ranges::count(answers, 1) == 2500);
  std::ranges::fill(answers, 7);
  CHECK(error_from([&] { writer.may_contain_each(keys, answers); }).key_index() == 2500);
  CHECK(std::ranges::count(answers, 1) == 2500);
  CHECK(std::ranges::count(answers, 7) == 500);
  CHECK(count_present(writer, 0, 3000) == 2500);
}

TEST_CASE("a key is remembered for the window, and forgotten within 1.25 windows") {
  const TempFolder folder;
  Clock clock;
  clock.now = GENERATE(Time(500'000h), Time(-1h));
  clock.move(GENERATE(as<std::chrono::nanoseconds>{}, 0ns, 7min, 15min - 1ns));
  CHECK(Writer::open_or_create(folder / "seen", exact_hourly, clock.options()).add(1));

  const auto reader = Reader::open(folder / "seen", clock.options());
  const std::string manifest = read_file(folder / "seen/manifest");
  clock.move(1h);
  CHECK(reader.may_contain(1));
  CHECK(count_present(reader, 0, 2) == 1);
  CHECK(reader.info().count == 1);
  clock.move(15min);
  CHECK_FALSE(reader.may_contain(1));
  CHECK(count_present(reader, 0, 2) == 0);
  CHECK(reader.info().count == 0);
  CHECK(read_file(folder / "seen/manifest") == manifest);
}

TEST_CASE("add_all renews a key, and a suppressed add does not") {
  const TempFolder folder;
  Clock clock;
  auto writer = Writer::open_or_create(folder / "seen", exact_hourly, clock.options());
  std::vector<int> new_at;
  for (int minute = 0; minute < 160; minute += 5, clock.move(5min)) {
    if (writer.add(1)) new_at.push_back(minute);
    REQUIRE(writer.may_contain(2) == (minute > 0));
    writer.add_all(integers(2, 1));
    REQUIRE(layers_in(folder / "seen").size() == std::min(minute / 15 + 1U, 5U));
  }
  CHECK(new_at == std::vector{0, 75, 150});
}

TEST_CASE("the rate holds over all live slices") {
  const TempFolder folder;
  Clock clock;
  const Shape shape{.capacity = 40'000, .fpp = 0.01, .window = 1h};
  const bool in_bursts = GENERATE(false, true);
  const std::uint64_t each = in_bursts ? 40'000 : 10'000;
  auto writer = Writer::open_or_create(folder / "seen", shape, clock.options());
  for (std::uint64_t slice = 0; slice < 6; ++slice) {
    clock.move(15min);
    writer.add_all(integers(slice * each, each));
  }
  CHECK(count_present(writer, each, 5 * each) == 5 * each);
  CHECK(measured_fpp(writer) <= 0.01);
  if (!in_bursts) CHECK(writer.info().file_bytes == plan(shape).file_bytes);
}

TEST_CASE("even traffic costs under twice one plain filter at the default rate") {
  CHECK(plan({.capacity = 10'000'000, .window = 24h}).file_bytes <
        2 * plan({.capacity = 10'000'000}).file_bytes);
}

TEST_CASE("a whole window's keys in one burst take two layers") {
  const TempFolder folder;
  Clock clock;
  auto writer = Writer::open_or_create(folder / "seen", exact_hourly, clock.options());
  CHECK(count_new(writer, 0, 4000) == 4000);
  CHECK(writer.info().layers == 2);
}

TEST_CASE("a clock that steps back expires nothing early") {
  const TempFolder folder;
  Clock clock;
  auto writer = Writer::open_or_create(folder / "seen", exact_hourly, clock.options());
  writer.add(0);
  clock.move(-24h);
  CHECK(count_new(writer, 0, 5000) == 4999);
  clock.move(25h);
  writer.add(5000);
  CHECK(count_present(writer, 0, 5001) == 5001);
}

TEST_CASE("a month with no process running leaves one empty slice") {
  const TempFolder folder;
  Clock clock;
  Writer::open_or_create(folder / "seen", exact_hourly, clock.options()).add_all(integers(0, 5000));
  clock.move(31 * 24h);
  auto writer = Writer::open(folder / "seen", clock.options());
  CHECK(count_new(writer, 0, 100) == 100);
  CHECK(layers_in(folder / "seen").size() == 1);
}

TEST_CASE("a writer that stalls into another slice claims again") {
  const TempFolder folder;
  Clock clock;
  std::chrono::nanoseconds stall{};
  const auto stalling = [&] {
    const Time before = clock.now;
    clock.move(std::exchange(stall, 0ns));
    return before;
  };
  auto writer = Writer::open_or_create(folder / "seen", exact_hourly, {.clock = stalling});
  writer.add(0);
  stall = GENERATE(20min, 300min);
  if (GENERATE(true, false)) {
    CHECK(writer.add(1));
  } else {
    writer.add_all(integers(1, 1));
  }
  clock.move(1h);
  CHECK(writer.may_contain(1));
  CHECK_FALSE(writer.may_contain(0));
}

TEST_CASE("a writer that is slower than a slice still finishes") {
  const TempFolder folder;
  Time now(500'000h);
  auto writer = Writer::open_or_create(folder / "seen", exact_hourly,
                                       {.clock = [&] { return now += 16min; }});
  CHECK(writer.add(1));
  CHECK(writer.may_contain(1));
}
