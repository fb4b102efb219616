#include "series/series_sieve.hpp"

#include <string>
#include <utility>

#include "keys/forms.hpp"
#include "series/series.hpp"

namespace bitsieve::series {
namespace {

/// Takes no lock and writes nothing.
class ReadingSieve final : public SeriesSieve {
 public:
  ReadingSieve(const std::filesystem::path& path, const Files& files, const OpenOptions& options)
      : SeriesSieve(path, files, options) {
    refresh(nullptr);
  }

 private:
  SharedView refresh(const View* stale) const override {
    SharedView fresh = folder_.with_manifest([&](const Manifest& /*at most as new*/) {
      auto view = std::make_shared<View>(folder_, os::Mode::read);
      // The stale view lacks a layer that went with the old folder, and the new folder is unvetted.
      view->require_home_of(stale, folder_);
      view->open_layers(view->manifest.layers.size(), stale, folder_, files_, options_);
      return view;
    });
    view_.exchange(fresh);
    return fresh;
  }
};

}  // namespace

// The path is made absolute, since layers are opened long after the working folder may have
// changed.
SeriesSieve::SeriesSieve(const std::filesystem::path& path, const Files& files, OpenOptions options)
    : folder_(std::filesystem::absolute(path)), files_(files), options_(std::move(options)) {}

bool SeriesSieve::may_contain(Key key) const {
  const SharedView view = current();
  const Slice since = oldest_live(now(*view));
  if (view->manifest.newest().slice < since) require_good({&key, 1}, view->manifest.keys);
  for (std::size_t i = view->layers.size(); i-- > 0 && view->manifest.layers[i].slice >= since;) {
    if (view->layers[i]->may_contain(key)) return true;
  }
  return false;
}

void SeriesSieve::may_contain_each(std::span<const Key> keys, std::uint8_t* answers) const {
  const SharedView view = current();
  const Slice since = oldest_live(now(*view));
  up_to_bad_key(keys, view->manifest.keys, [&](std::span<const Key> good) {
    for (std::size_t first = 0; first < good.size(); first += largest_piece) {
      Pending pending(good.subspan(first, std::min(largest_piece, good.size() - first)),
                      answers + first);
      view->settle_found(pending, 1, since);
      pending.answer_all(0);
    }
  });
}

Info SeriesSieve::info(Counting counting) const {
  const SharedView view = current();
  return view->info(counting, now(*view));
}

void SeriesSieve::require_good(std::span<const Key> keys, KeyForm form) {
  std::string scratch;
  std::size_t index = 0;
  try {
    for (; index < keys.size(); ++index) std::ignore = keys::normalised(keys[index], form, scratch);
  } catch (Error& error) {
    error.set_key_index(index);
    throw;
  }
}

std::unique_ptr<Sieve> open_to_read(const std::filesystem::path& path, const Files& files,
                                    const OpenOptions& options) {
  return std::make_unique<ReadingSieve>(path, files, options);
}

}  // namespace bitsieve::series
