#include "series/member.hpp"

#include "os/folder.hpp"

namespace bitsieve::series {

SeriesMember::SeriesMember(const std::filesystem::path& path, const Files& files,
                           const OpenOptions& options)
    : SeriesSieve(path, files, options) {
  seal_abandoned(*join(nullptr, std::nullopt));
  // Whoever made the folder may be dead, or not yet done, with its name still only in memory.
  os::sync_folder_name(folder_.path());
}

SeriesSieve::SharedView SeriesMember::refresh(const View* stale) const {
  return join(stale, std::nullopt);
}

void SeriesMember::advance(const View& outgrown, Slice now) const {
  seal_abandoned(*join(&outgrown, now));
}

SeriesSieve::SharedView SeriesMember::join(const View* stale,
                                           std::optional<Slice> extend_at) const {
  // Outlives the lock, since letting go of it may seal a large layer.
  SharedView held;
  const Lock lock(folder_, options_.lock_timeout);
  held = view_.load();
  if (held.get() != stale && held->is_current()) return held;

  const auto view = std::make_shared<View>(folder_, os::Mode::write);
  view->require_home_of(stale, folder_);
  publish(*view);
  if (extend_at && view->manifest.newest() == stale->manifest.newest()) {
    extend(*view, *extend_at, stale->newest().parameters().labels);
    publish(*view);
  }
  view->open_layers(view->manifest.layers.size() - 1, held.get(), folder_, files_, options_);
  open_newest(*view);
  view_.exchange(view);
  return view;
}

void SeriesMember::extend(View& view, Slice now, const Labels& labels) const {
  view.manifest = extended(view.manifest, now);
  const Entry& entry = view.manifest.newest();
  const std::filesystem::path path = folder_.layer(entry.number);
  files_.create(path, view.manifest.shape_of(entry, labels), Replace::nothing);
  os::copy_permissions(folder_.manifest(), path);
  view.counters.reset(entry);
  folder_.write(view.manifest);
}

/// Finishes a change of layer, whether this writer began it or one that died.
void SeriesMember::publish(View& view) const {
  const std::uint64_t newest = view.manifest.newest().number;
  if (view.published != newest) {
    // No key may go into a layer that a power cut could unlist.
    os::sync_names(folder_.path());
    view.counters.publish(newest);
    view.published = newest;
  }
  folder_.sweep(view.manifest);
}

void SeriesMember::open_newest(View& view) const {
  const Entry& entry = view.manifest.newest();
  const std::filesystem::path path = folder_.layer(entry.number);
  std::unique_ptr<Sieve> layer = as_listed(
      path, [&] { return files_.open_to_write(path, options_, view.manifest.shape_of(entry)); });
  // The count may have been lost in a power cut, or never made, as in a copy.
  view.counters.raise(entry, layer->info(Counting::sampled).count.value_or(entry.capacity));

  view.layers.emplace_back(layer.release(), [failure = failure_](Sieve* released) {
    const std::unique_ptr<Sieve> closing(released);
    try {
      closing->close();
    } catch (const Error& error) {
      failure->exchange(std::make_shared<const Error>(error));
    }
  });
}

/// No writer will open an older layer again, so one whose writers died would stay abandoned.
void SeriesMember::seal_abandoned(const View& view) const {
  for (const Entry& entry : std::span(view.manifest.layers).first(view.read_only)) {
    try {
      files_.seal(folder_.layer(entry.number), options_);
    } catch (const Error& error) {
      if (error.code() != Errc::busy && error.code() != Errc::not_found) throw;
    }
  }
}

void SeriesMember::sync() {
  const SharedView view = current();
  // Other writers may have added to older layers, and not sealed them yet.
  for (const Entry& entry : std::span(view->manifest.layers).first(view->read_only)) {
    try {
      os::File::open(folder_.layer(entry.number), os::Mode::read).sync();
    } catch (const Error& error) {
      if (error.code() != Errc::not_found || !folder_.has_unlisted(view->manifest)) throw;
    }
  }
  view->newest().sync();
  require_no_failure();
}

void SeriesMember::close() {
  // In a forked child, the parent's threads may still seem to hold the view.
  view_.load()->newest().close();
  require_no_failure();
}

void SeriesMember::require_no_failure() const {
  if (const auto failure = failure_->load()) throw Error(*failure);
}

}  // namespace bitsieve::series
