// Races, kills and failing system calls.

#include <array>
#include <thread>

#include "series/helpers.hpp"

using namespace bitsieve;
using namespace bitsieve::test;

namespace {

constexpr std::uint64_t raced_keys = 30'000;
using Wins = std::array<std::atomic<std::uint8_t>, raced_keys>;

/// Every racer adds every key, in batches of a size of its own.
void race(Writer& writer, unsigned racer, Wins& wins,
          const std::function<void(std::uint64_t)>& at_key = {}) {
  const std::uint64_t batch = std::array{1, 10, 300, 5000}.at(racer % 4);
  std::vector<std::uint8_t> was_new(batch);
  for (std::uint64_t first = 0; first < raced_keys; first += batch) {
    if (at_key) at_key(first);
    writer.add_each(integers(first, batch), was_new);
    for (std::uint64_t i = 0; i < batch; ++i) wins.at(first + i) += was_new[i];
  }
}

void check_race(const fs::path& path, const Wins& wins, const OpenOptions& options = {}) {
  CHECK(std::ranges::count(wins, 1, [](const auto& won) { return won.load(); }) == raced_keys);
  const auto reader = Reader::open(path, options);
  CHECK(count_present(reader, 0, raced_keys) == raced_keys);
  CHECK(reader.info().layers == layers_in(path).size());
  CHECK(reader.info().state == State::sealed);
  CHECK_FALSE(has_overfull_layer(path));
}

}  // namespace

TEST_CASE("racing processes make one series, one layer at a time, and one winner a key") {
  const TempFolder folder;
  const Shared<Wins> wins;
  REQUIRE(all_succeed(6, [&](unsigned racer) {
    auto writer = Writer::open_or_create(folder / "seen", exact_growing);
    race(writer, racer, *wins);
    writer.close();
  }));
  check_race(folder / "seen", *wins);
  CHECK(info(folder / "seen").layers == 5);
  CHECK(folder.names() == std::vector<std::string>{"seen"});
}

TEST_CASE("forked children share their parent's writer, across slices too") {
  const TempFolder folder;
  const Shared<Wins> wins;
  const Shared<Clock> clock;
  auto writer = Writer::open_or_create(folder / "seen", exact_hourly, (*clock).options());
  const Time start = (*clock).now;
  REQUIRE(all_succeed(4, [&](unsigned racer) {
    race(writer, racer, *wins, [&](std::uint64_t key) { (*clock).now = start + key * 100ms; });
    writer.close();
  }));
  writer.close();
  check_race(folder / "seen", *wins, (*clock).options());
}

TEST_CASE("threads share a writer and a reader", "[threads]") {
  const TempFolder folder;
  const Shared<Wins> wins;
  auto writer = Writer::open_or_create(folder / "seen", exact_growing);
  const auto reader = Reader::open(folder / "seen");
  std::atomic<int> lost = 0;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (unsigned racer = 0; racer < 4; ++racer) {
    threads.emplace_back([&, racer] {
      race(writer, racer, *wins,
           [&](std::uint64_t key) { lost += key > 0 && !reader.may_contain(key - 1); });
    });
  }
  threads.clear();
  writer.close();
  CHECK(lost == 0);
  check_race(folder / "seen", *wins);
}

TEST_CASE("a claim in a layer that others have left behind does not win twice") {
  const TempFolder folder;
  auto slow = Writer::open_or_create(folder / "seen", exact_growing);
  auto fast = Writer::open(folder / "seen");
  // The rival wins the key in the first, second or third layer, or never tries, and fills three.
  const std::uint64_t keys_before = GENERATE(0, 1500, 3500, 7500);
  const bool rival_tries = GENERATE(true, false);
  bool overtaken = false;
  int wins = 0;
  {
    // A handle's first claim syncs a mark: after its lookups, and before it sets a bit.
    const Hook hook = watching([&](const os::Call& call) {
      if (call.op != os::Op::sync || std::exchange(overtaken, true)) return 0;
      fast.add_all(integers(0, keys_before));
      if (rival_tries) wins += fast.add("contested");
      fast.add_all(integers(0, 8000));
      return 0;
    });
    wins += slow.add("contested");
  }
  CHECK(overtaken);
  CHECK(wins == 1);
  CHECK(slow.info().layers == 4);
}

TEST_CASE("a kill or a failure at any system call of a change of layer leaves a usable series") {
  const Shape shape = GENERATE(as<Shape>{}, exact_growing, exact_hourly);
  const bool by_kill = GENERATE(true, false);
  const TempFolder folder;
  Clock clock;
  Writer::open_or_create(folder / "start", shape, clock.options()).add(9999);
  clock.move(1h);
  Writer::open(folder / "start", clock.options()).add_all(integers(0, 990));
  clock.move(15min);

  for (int fatal = 0;; ++fatal) {
    CAPTURE(shape.grow, by_kill, fatal);
    const fs::path path = folder / "seen";
    fs::remove_all(path);
    fs::copy(folder / "start", path);
    const Shared<std::atomic<std::uint64_t>> returned;
    const Shared<std::atomic<int>> calls;
    const Exit exit = Child([&] {
                        auto writer = Writer::open(path, clock.options());
                        const Hook hook = watching([&](const os::Call& call) {
                          // These change nothing, so a kill there is a kill at the next.
                          const bool looks = call.op == os::Op::stat || call.op == os::Op::read ||
                                             call.op == os::Op::seek || call.op == os::Op::lock;
                          if (looks || (*calls)++ != fatal) return 0;
                          return by_kill ? ::raise(SIGKILL) : ENOSPC;
                        });
                        for (std::uint64_t key = 990; key < 1020; ++key) {
                          try {
                            writer.add(key);
                          } catch (const Error&) {
                            return;
                          }
                          ++*returned;
                        }
                      }).wait();
    REQUIRE(exit == (by_kill && *calls > fatal ? Exit::killed : Exit::success));

    const auto reader = Reader::open(path, clock.options());
    REQUIRE(count_present(reader, 0, 990 + *returned) == 990 + *returned);
    REQUIRE(verify(path).damage.empty());
    Writer::open(path, clock.options()).add_all(integers(0, 1100));
    REQUIRE(count_present(reader, 0, 1100) == 1100);
    REQUIRE(reader.info().state == State::sealed);
    REQUIRE(reader.info().layers == layers_in(path).size());
    if (*calls <= fatal) {
      CHECK(fatal > 20);
      break;
    }
  }
}

TEST_CASE("a layer is durable before it is listed, and listed durably before it is published") {
  const TempFolder folder;
  Clock clock;
  auto writer = Writer::open_or_create(folder / "seen", exact_hourly, clock.options());
  std::vector<std::string> steps;
  const Hook hook = watching([&](const os::Call& call) {
    const std::string name = call.path.filename();
    const bool published = read_file(folder / "seen/counters").front() == 2;
    if (call.op == os::Op::sync && !published) steps.push_back("sync " + name);
    if (call.op == os::Op::sync_folder && !published) steps.emplace_back("sync names");
    if (call.op == os::Op::rename) steps.push_back((published ? "then drop " : "rename ") + name);
    return 0;
  });
  writer.add(1);
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  CHECK(steps == std::vector<std::string>{"sync layer-000002.bloom", "sync names", "sync manifest",
                                          "rename manifest", "sync names",
                                          "then drop layer-000001.bloom"});
}

TEST_CASE("a layer that expires while it is being opened, verified or copied is no damage") {
  const TempFolder folder;
  Clock clock;
  auto writer = Writer::open_or_create(folder / "seen", exact_hourly, clock.options());
  writer.add(1);
  bool moved_on = false;
  const Hook hook = watching([&](const os::Call& call) {
    if (call.path.extension() == ".bloom" && !std::exchange(moved_on, true)) {
      clock.move(2h);
      writer.add(2);
    }
    return 0;
  });
  SECTION("opened") { CHECK(Reader::open(folder / "seen", clock.options()).may_contain(2)); }
  SECTION("verified") { CHECK(verify(folder / "seen").damage.empty()); }
  SECTION("copied") {
    bitsieve::copy(folder / "seen", folder / "copy");
    CHECK(Reader::open(folder / "copy", clock.options()).may_contain(2));
    CHECK(layers_in(folder / "copy").size() == 1);
  }
  CHECK(moved_on);
}

TEST_CASE("sync covers every layer, and a failure to seal an older one is not lost") {
  const TempFolder folder;
  auto writer = Writer::open_or_create(folder / "seen", exact_growing);
  writer.add_all(integers(0, 1000));
  {
    const Hook hook = watching([&](const os::Call& call) {
      return call.op == os::Op::sync && call.path.filename() == "layer-000001.bloom" ? EIO : 0;
    });
    CHECK(writer.add(1000));
    CHECK(error_from([&] { writer.sync(); }).error_number() == EIO);
  }
  CHECK(error_from([&] { writer.close(); }).error_number() == EIO);
}

TEST_CASE("a writer makes the folder's name durable, in case its maker did not live to") {
  const TempFolder folder;
  create(folder / "seen", exact_growing);
  std::vector<fs::path> synced;
  const Hook hook([&](const os::Call& call) {
    if (call.op == os::Op::sync_folder) synced.push_back(call.path);
    return 0;
  });
  const auto writer = Writer::open(folder / "seen/");
  CHECK(std::ranges::count(synced, fs::canonical(folder / "seen").parent_path()) == 1);
}

TEST_CASE("a reader takes no lock and changes nothing") {
  const TempFolder folder;
  Writer::open_or_create(folder / "seen", exact_growing).add_all(integers(0, 5000));
  const Hook hook = watching([&](const os::Call& call) {
    const bool looks = call.op == os::Op::open || call.op == os::Op::stat ||
                       call.op == os::Op::read || call.op == os::Op::map;
    return looks ? 0 : EROFS;
  });
  CHECK(count_present(Reader::open(folder / "seen"), 0, 6000) == 5000);
}
