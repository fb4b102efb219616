// The calls on whole files, given a folder.

#include <future>
#include <thread>

#include "series/helpers.hpp"
#include "series/manifest.hpp"

using namespace bitsieve;
using namespace bitsieve::test;

namespace {

/// A sealed series of three layers.
struct Grown {
  Grown() { Writer::open_or_create(path, shape).add_all(integers(0, 5000)); }

  TempFolder folder;
  fs::path path = folder / "seen";
  Shape shape{.capacity = 1000, .fpp = 1e-12, .seed = 7, .labels = {{"a", "b"}}, .grow = true};
};

void flip(const fs::path& path, std::size_t offset) {
  std::string bytes = read_file(path);
  bytes.at(offset) ^= 1;
  write_file(path, bytes);
}

Errc failure_of(const std::function<void()>& call) { return error_from(call).code(); }

}  // namespace

TEST_CASE_METHOD(Grown, "info and verify describe the whole series") {
  const Info whole = info(path);
  std::uint64_t bytes = 0;
  for (const auto& file : fs::directory_iterator(path)) bytes += file.file_size();
  CHECK(whole.layers == 3);
  CHECK(whole.capacity == 1000);
  CHECK(whole.fpp == 1e-12);
  CHECK(whole.seed == 7);
  CHECK(whole.labels == shape.labels);
  CHECK(whole.file_bytes == bytes);
  CHECK_FALSE(whole.over_capacity);
  CHECK_FALSE(whole.window);

  std::vector<std::pair<std::uint64_t, std::uint64_t>> progress;
  const Verification found = verify(
      path, {.progress = [&](auto done, auto total) { progress.emplace_back(done, total); }});
  CHECK(found.state == State::sealed);
  CHECK(found.fingerprint.value() == whole.fingerprint);
  CHECK(std::ranges::is_sorted(progress, {}, [](auto step) { return step.first; }));
  CHECK(progress.at(progress.size() - 1).first == progress.back().second);
}

TEST_CASE_METHOD(Grown, "a listed layer that is missing or another file is damage") {
  const fs::path layer = path / "layer-000002.bloom";
  fs::remove(layer);
  SECTION("missing") {}
  SECTION("another layer") { fs::copy(path / "layer-000001.bloom", layer); }
  SECTION("not a filter") { write_file(layer, std::string(10'000, 'x')); }
  CHECK(failure_of([&] { std::ignore = Reader::open(path); }) == Errc::damaged);
  CHECK(failure_of([&] { std::ignore = Writer::open(path); }) == Errc::damaged);
  CHECK(failure_of([&] { bitsieve::copy(path, folder / "copy"); }) == Errc::damaged);
  CHECK(verify(path).damage.at(0).path == layer);
  CHECK_FALSE(verify(path).fingerprint);
  CHECK(folder.names() == std::vector<std::string>{"seen"});
}

TEST_CASE_METHOD(Grown, "any change to the manifest is damage") {
  const std::string sound = read_file(path / "manifest");
  for (std::size_t offset = 0; offset < sound.size(); ++offset) {
    write_file(path / "manifest", sound.substr(0, offset));
    REQUIRE(failure_of([&] { std::ignore = Reader::open(path); }) == Errc::damaged);
    write_file(path / "manifest", sound);
    flip(path / "manifest", offset);
    REQUIRE(verify(path).damage.at(0).what == "manifest");
  }
  fs::remove(path / "manifest");
  CHECK(verify(path).damage.at(0).what == "missing manifest");
  CHECK(failure_of([&] { std::ignore = Writer::open_or_create(path, shape); }) == Errc::damaged);
  CHECK(layers_in(path).size() == 3);
}

TEST_CASE_METHOD(Grown, "an older manifest put back is damage, and costs no layer") {
  const std::string old = read_file(path / "manifest");
  Writer::open(path).add_all(integers(0, 8000));
  write_file(path / "manifest", old);
  CHECK(failure_of([&] { std::ignore = Writer::open(path); }) == Errc::damaged);
  CHECK(failure_of([&] { std::ignore = Reader::open(path); }) == Errc::damaged);
  CHECK(verify(path).damage.at(0).what == "manifest");
  CHECK(layers_in(path).size() == 4);
}

TEST_CASE("a manifest with a good checksum must still make sense") {
  series::Manifest manifest{.capacity = 1, .fpp = 0.1, .layers = {{1, 0, 1, 0.1}, {2, 0, 2, 0.1}}};
  CHECK(series::decode(series::encode(manifest), {}) == manifest);
  SECTION("no layers") { manifest.layers.clear(); }
  SECTION("a layer twice") { manifest.layers[1].number = 1; }
  SECTION("a slice without a window") { manifest.layers[1].slice = 1; }
  SECTION("a rate that is no number") { manifest.fpp = NAN; }
  SECTION("a negative window") { manifest.window = -1s; }
  CHECK(failure_of([&] { std::ignore = series::decode(series::encode(manifest), {}); }) ==
        Errc::damaged);
}

TEST_CASE_METHOD(Grown, "a series in use can be copied, but not replaced or sealed") {
  auto writer = Writer::open(path);
  writer.add(5000);
  CHECK(bitsieve::copy(path, folder / "copy").info.state == State::sealed);
  CHECK(count_present(Reader::open(folder / "copy"), 0, 6000) == 5001);
  CHECK(failure_of([&] { bitsieve::copy(folder / "copy", path); }) == Errc::busy);
  CHECK(failure_of([&] { seal(path); }) == Errc::busy);
  writer.close();
  CHECK(info(path).fingerprint == info(folder / "copy").fingerprint);
  CHECK(folder.names() == std::vector<std::string>{"copy", "seen"});
}

TEST_CASE_METHOD(Grown, "seal mends an abandoned series") {
  Child([&] {
    auto writer = Writer::open(path);
    writer.add(5000);
    ::_exit(0);
  }).wait();
  CHECK(info(path).state == State::abandoned);
  CHECK(seal(path));
  CHECK_FALSE(seal(path));
  CHECK(info(path).recoveries == 1);
}

TEST_CASE_METHOD(Grown, "salvage in place loses no key") {
  const fs::path layer = path / "layer-000002.bloom";
  flip(layer, fs::file_size(layer) - 1);
  CHECK(verify(path).damage.at(0).path == layer);
  CHECK(bitsieve::copy(path, path, {.salvage = true}).salvaged_pages == 1);
  CHECK(verify(path).damage.empty());
  CHECK(count_present(Reader::open(path), 0, 5000) == 5000);
}

TEST_CASE("a new series takes only a path that it may") {
  const TempFolder folder;
  const fs::path path = folder / "seen";
  SECTION("an empty folder, with its permissions") {
    fs::create_directory(path);
    fs::permissions(path, fs::perms::owner_all);
    CHECK(Writer::open_or_create(path / "", growing).add(1));
    CHECK(fs::status(path).permissions() == fs::perms::owner_all);
  }
  SECTION("a filter of either sort, if told to") {
    create(path, GENERATE(as<Shape>{}, growing, Shape{.capacity = 10}));
    CHECK(failure_of([&] { create(path, exact_hourly); }) == Errc::exists);
    create(path, exact_hourly, Replace::ours);
    CHECK(info(path).window == 1h);
  }
  SECTION("never a folder with other files") {
    if (GENERATE(true, false)) create(path, growing);
    fs::create_directory(path);
    write_file(path / "notes", "mine");
    CHECK(failure_of([&] { create(path, growing, Replace::anything); }) == Errc::exists);
    CHECK(read_file(path / "notes") == "mine");
  }
  SECTION("not a list") {
    write_file(path, "a list");
    CHECK(failure_of([&] { create(path, growing, Replace::ours); }) == Errc::exists);
  }
  CHECK(folder.names() == std::vector<std::string>{"seen"});
}

TEST_CASE_METHOD(Grown, "new layers take the manifest's permissions") {
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path / "manifest", own);
  Writer::open(path).add_all(integers(0, 8000));
  CHECK(fs::status(path / "manifest").permissions() == own);
  CHECK(fs::status(path / "layer-000004.bloom").permissions() == own);
}

TEST_CASE("a built series is one layer that fits its keys, and goes on growing") {
  const TempFolder folder;
  const Shape shape = GENERATE(as<Shape>{}, exact_growing, Shape{.fpp = 1e-12, .window = 24h});
  const std::uint64_t count = GENERATE(0, 5000);
  Builder builder(folder / "seen", shape);
  builder.add_all(integers(0, count));
  CHECK_FALSE(fs::exists(folder / "seen"));
  CHECK(builder.commit().layers == 1);
  auto writer = Writer::open_matching(folder / "seen", shape);
  CHECK(count_new(writer, 0, 9000) == 9000 - count);
  CHECK_FALSE(has_overfull_layer(folder / "seen"));
}

TEST_CASE_METHOD(Grown, "a following reader moves to a replacement of the folder") {
  const auto reader = Reader::follow(path);
  CHECK(reader.may_contain(1));
  Builder builder(path, exact_growing);
  builder.add("later");
  builder.commit();
  std::this_thread::sleep_for(1s);
  CHECK(reader.may_contain("later"));
  CHECK_FALSE(reader.may_contain(1));
}

TEST_CASE_METHOD(Grown, "a reader that missed a layer takes no replacement for it") {
  const auto plain = Reader::open(path);
  const auto refusing = Reader::follow(path);
  const auto moving = Reader::follow(path);
  Writer::open(path).add_all(integers(5000, 50'000));
  const auto replace_with = [&](KeyForm form) {
    Builder builder(path, {.fpp = 1e-12, .keys = form, .grow = true});
    builder.add("later");
    builder.commit();
  };

  replace_with(KeyForm::lower);
  CHECK(failure_of([&] { std::ignore = plain.may_contain(1); }) == Errc::busy);
  CHECK(failure_of([&] { std::ignore = refusing.may_contain(1); }) == Errc::busy);
  replace_with(KeyForm::bytes);
  CHECK(moving.may_contain("later"));
  CHECK(refusing.may_contain("later"));
}

TEST_CASE_METHOD(Grown, "threads that missed a layer wait while one vets the replacement",
                 "[threads]") {
  const auto follower = Reader::follow(path);
  Writer::open(path).add_all(integers(5000, 50'000));
  Builder builder(path, {.fpp = 1e-12, .grow = true});
  builder.add("later");
  builder.commit();

  const auto ask = [&] { return follower.may_contain("later"); };
  std::future<bool> rival;
  std::atomic<bool> begun = false;
  const Hook hook([&](const os::Call& call) {
    if (call.op == os::Op::read && call.path.parent_path() == path && !begun.exchange(true)) {
      rival = std::async(std::launch::async, ask);
      rival.wait_for(std::chrono::milliseconds(100));
    }
    return 0;
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(250));  // Until a look is due.
  CHECK(ask());
  CHECK(rival.get());
}

TEST_CASE_METHOD(Grown, "what cannot work on a series is refused with the reason") {
  const fs::path plain = folder / "plain";
  create(plain, {.capacity = 10});
  const std::vector<std::function<void()>> calls{[&] {
                                                   merge({plain, path}, folder / "out");
                                                 },
                                                 [&] { merge_into({plain}, path); },
                                                 [&] { std::ignore = compare(path, plain); },
                                                 [&] { create(folder / "out", {.like = path}); }};
  for (const auto& call : calls) {
    CHECK(failure_of(call) == Errc::unsupported);
    CHECK_THAT(error_from(call).cause(), mentions("depend on the layer"));
  }
  for (const Shape& other :
       {Shape{.capacity = 5}, Shape{.window = 1h}, Shape{.kind = Kind::bitmap}}) {
    CHECK(failure_of([&] { std::ignore = Writer::open_or_create(path, other); }) == Errc::mismatch);
  }
  CHECK(failure_of([&] { std::ignore = Writer::open_or_create(plain, growing); }) ==
        Errc::mismatch);
  CHECK(failure_of([&] { std::ignore = Reader::open(folder.path()); }) == Errc::foreign);
  for (const Shape& bad :
       {Shape{.kind = Kind::fuse, .grow = true}, Shape{.bits = 64, .grow = true},
        Shape{.layout = Layout::guava, .grow = true}, Shape{.like = plain, .grow = true},
        Shape{.fpp = 1e-20, .grow = true}, Shape{.window = 0s}, Shape{.window = 1'000'000h},
        Shape{.capacity = UINT64_MAX, .grow = true}}) {
    CHECK(failure_of([&] { create(folder / "out", bad); }) == Errc::invalid_argument);
  }
  CHECK(folder.names() == std::vector<std::string>{"plain", "seen"});
}
