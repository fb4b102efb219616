#include "proof/crash_images.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include "support/files.hpp"
#include "support/keys.hpp"

namespace bitsieve::test {
namespace {

using store::page_bytes;
using Pages = std::vector<Versions>;

constexpr std::size_t sector_bytes = 512;
constexpr unsigned sections = 6;

class Examiner {
 public:
  Examiner(const Subject& subject, const Path& scratch)
      : geometry_(subject.geometry), scratch_(scratch), random_(seed()) {
    write_file(scratch, "");
  }

  void examine(const Pages& pages, const Promise& promise) {
    // Every order in which whole sections could land.
    unsigned unsynced = 0;
    for (std::size_t page = 0; page < pages.size(); ++page) {
      if (pages[page].size() > 1) unsynced |= section_of(page);
    }
    for (unsigned landed = 0; landed < 1U << sections; ++landed) {
      if ((landed & ~unsynced) != 0) continue;
      lay_out(pages, [&](std::size_t page) {
        return (landed & section_of(page)) != 0 ? pages[page].back() : pages[page].front();
      });
      check_with_mishaps(pages, promise);
    }
    // Any version of each sector. The next writer must make any such file whole.
    for (std::uint64_t round = 0; unsynced != 0 && round < rounds(1); ++round) {
      lay_out(pages,
              [&](std::size_t page) { return pages[page][random_.below(pages[page].size())]; });
      check_with_mishaps(pages, promise);
      add_to(scratch_, {});
      ensure(is_sound(scratch_), "the next writer mends the file");
      ensure(missing(scratch_, promise.keys) == 0, "the mended file holds the synced keys");
    }
  }

 private:
  [[nodiscard]] unsigned section_of(std::size_t page) const {
    const std::array<std::uint64_t, sections - 1> starts{
        page_bytes, geometry_.sums.offset, geometry_.marks.offset, geometry_.entries.offset,
        geometry_.payload.offset};
    return 1U << (std::ranges::upper_bound(starts, page * page_bytes) - starts.begin());
  }

  template <class Choose>
  void lay_out(const Pages& pages, Choose version_of) {
    image_.clear();
    for (std::size_t page = 0; page < pages.size(); ++page) {
      for (std::size_t at = 0; at < page_bytes; at += sector_bytes) {
        image_.append(*version_of(page), at, sector_bytes);
      }
    }
    overwrite(scratch_, 0, image_);
  }

  void check_with_mishaps(const Pages& pages, const Promise& promise) {
    check(promise, promise.both_headers, "as it is");
    if (promise.first_chunk_clean) check_planted_damage();

    // A disk may garble the sector that it is writing as the power fails.
    const std::array<bool, 2> in_flight{pages[0].size() > 1, pages[1].size() > 1};
    if (in_flight[0] || in_flight[1]) check_without(in_flight, promise, "garbled in mid-write");
    if (promise.both_headers) {
      check_without({true, false}, promise, "with the first header lost later");
      check_without({false, true}, promise, "with the second header lost later");
    }
  }

  void check_without(std::array<bool, 2> headers, const Promise& promise, const std::string& how) {
    for (std::size_t copy = 0; copy < 2; ++copy) {
      if (headers.at(copy)) overwrite(scratch_, copy * page_bytes, std::string(sector_bytes, '?'));
    }
    check(promise, false, how);
    overwrite(scratch_, 0, std::string_view(image_).substr(0, 2 * page_bytes));
  }

  void check(const Promise& promise, bool both_headers, const std::string& how) const {
    const Verification verification = verify(scratch_);
    ensure(verification.state.has_value(), how + ", the file opens");
    for (const Damage& damage : verification.damage) {
      ensure(damage.what == "header" && !both_headers, how + ", no " + damage.what + " is damaged");
    }
    ensure(!promise.sealed || verification.state == State::sealed, how + ", the file is sealed");
    ensure(missing(scratch_, promise.keys) == 0, how + ", the synced keys are there");
  }

  /// A page that gains bits is the damage that a stale mark would hide in every kind of file.
  void check_planted_damage() const {
    const std::uint64_t offset = geometry_.payload.offset;
    overwrite(scratch_, offset, std::string(sector_bytes, '\xff'));
    const std::vector<Damage> damage = verify(scratch_).damage;
    ensure(std::ranges::count(damage, offset, &Damage::offset) == 1, "planted damage is reported");
    overwrite(scratch_, offset, std::string_view(image_).substr(offset, sector_bytes));
  }

  const store::Geometry& geometry_;
  const Path& scratch_;
  Random random_;
  std::string image_;
};

}  // namespace

std::string first_broken_promise(const std::vector<Moment>& moments, const Subject& subject,
                                 const Path& scratch) {
  Examiner examiner(subject, scratch);
  for (const Moment& moment : moments) {
    try {
      ensure(!(moment.promise.exists && moment.may_lack_file), "the file has its name");
      for (const Pages& pages : moment.files) examiner.examine(pages, moment.promise);
    } catch (const std::exception& error) {
      return moment.name + ": " + error.what();
    }
  }
  return "";
}

}  // namespace bitsieve::test
