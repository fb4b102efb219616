#pragma once

#include <memory>
#include <optional>

#include "series/series_sieve.hpp"

namespace bitsieve::series {

/// A writer's hold on a series: it keeps the newest layer open to write, and makes the next.
/// An older layer is sealed once its last writer has moved on.
class SeriesMember : public SeriesSieve {
 public:
  SeriesMember(const std::filesystem::path& path, const Files& files, const OpenOptions& options);

  void sync() final;
  void close() final;

 protected:
  /// Makes the layer after the view's newest, unless another writer has.
  void advance(const View& outgrown, Slice now) const;

 private:
  SharedView refresh(const View* stale) const final;
  SharedView join(const View* stale, std::optional<Slice> extend_at) const;
  void extend(View& view, Slice now, const Labels& labels) const;
  void publish(View& view) const;
  void open_newest(View& view) const;
  void seal_abandoned(const View& view) const;
  void require_no_failure() const;

  /// Why a layer could not be closed. Whichever call lets go of one last closes it, even a lookup.
  std::shared_ptr<os::SharedSlot<const Error>> failure_ =
      std::make_shared<os::SharedSlot<const Error>>();
};

}  // namespace bitsieve::series
