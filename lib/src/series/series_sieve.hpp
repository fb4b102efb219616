#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>

#include "kind/sieve.hpp"
#include "os/shared_slot.hpp"
#include "series/schedule.hpp"
#include "series/view.hpp"

namespace bitsieve::series {

/// What readers and writers of a series share: lookups, in a view that each call brings up to date.
class SeriesSieve : public Sieve {
 public:
  using SharedView = std::shared_ptr<const View>;

  [[nodiscard]] bool may_contain(Key key) const final;
  void may_contain_each(std::span<const Key> keys, std::uint8_t* answers) const final;
  [[nodiscard]] Parameters parameters() const final { return current()->parameters(); }
  [[nodiscard]] Info info(Counting counting) const final;

 protected:
  /// Few enough to stay in the cache from one layer to the next.
  static constexpr std::size_t largest_piece = 4096;

  SeriesSieve(const std::filesystem::path& path, const Files& files, OpenOptions options);

  /// Lists every layer that was published before the call.
  [[nodiscard]] SharedView current() const {
    const SharedView view = view_.load();
    return view->is_current() ? view : refresh(view.get());
  }
  /// Puts a fresh view in `view_`, and returns it.
  virtual SharedView refresh(const View* stale) const = 0;

  [[nodiscard]] Slice now(const View& view) const { return slice_now(view.manifest, options_); }

  /// Calls `use(keys before the first bad one)`, then throws for that one. A layer would notice it
  /// only after other layers had seen later keys.
  template <class Use>
  static void up_to_bad_key(std::span<const Key> keys, KeyForm form, Use use) {
    try {
      require_good(keys, form);
    } catch (const Error& error) {
      use(keys.first(error.key_index()));
      throw;
    }
    use(keys);
  }

  Folder folder_;
  const Files& files_;
  OpenOptions options_;
  mutable os::SharedSlot<const View> view_;

 private:
  static void require_good(std::span<const Key> keys, KeyForm form);
};

}  // namespace bitsieve::series
