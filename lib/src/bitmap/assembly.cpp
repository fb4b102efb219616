#include <algorithm>

#include "bitmap/bitmap.hpp"
#include "kind/blocks.hpp"
#include "spool/spool.hpp"
#include "store/page_stream.hpp"

namespace bitsieve::bitmap {
namespace {

/// Sorts the values and ranges, then writes each page that they touch once, in order.
class BitmapAssembly final : public Assembly {
 public:
  BitmapAssembly(store::Destination& destination, const Parameters& parameters)
      : values_(parameters),
        draft_(destination, parameters, rules.traits),
        intervals_(destination.path(), parameters.bits - 1) {}

  void add(std::span<const Key> keys) override {
    in_blocks(
        keys,
        [&](Key key) {
          const auto [first, last] = values_.one_or_range(key);
          return Spool::Item{first, last};
        },
        [&](std::span<const Spool::Item> items, std::size_t /*first*/) { intervals_.add(items); });
  }

  void commit() override {
    store::PageStream stream(draft_);
    std::uint64_t done_before = 0;
    intervals_.for_each_sorted([&](std::span<const Spool::Item> run) {
      for (const auto [first, last] : run) {
        if (last < done_before) continue;
        const Interval rest{std::max(first, done_before), last};
        // A range far too large for the disk should fail before it has filled it.
        if (last - rest.first > store::chunk_bits)
          draft_.file().require_space((last - rest.first) / 8);
        for_each_word(rest,
                      [&](std::uint64_t index, std::uint64_t mask) { stream.word(index) |= mask; });
        done_before = last + 1;
      }
    });
    stream.finish();
    draft_.commit();
  }

 private:
  Values values_;
  store::Draft draft_;
  Spool intervals_;
};

}  // namespace

std::unique_ptr<Assembly> assemble(store::Destination& destination, const Shape& shape,
                                   const std::optional<Parameters>& fixed) {
  return std::make_unique<BitmapAssembly>(destination, fixed ? *fixed : rules.choose(shape));
}

}  // namespace bitsieve::bitmap
