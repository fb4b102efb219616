// The two ways to build a Bloom filter. They give the same bytes.

#include <algorithm>
#include <optional>
#include <utility>

#include "bloom/bloom.hpp"
#include "bloom/layout.hpp"
#include "keys/hasher.hpp"
#include "kind/blocks.hpp"

namespace bitsieve::bloom {
namespace {

/// Sets bits as keys come, in a file whose size is known and fits in memory.
class DirectAssembly final : public Assembly {
 public:
  DirectAssembly(store::Destination& destination, const Parameters& parameters)
      : draft_(destination, parameters, rules.traits),
        filler_(rules_of(parameters.layout).filler(parameters)),
        payload_(draft_.map()) {}

  void add(std::span<const Key> keys) override { filler_->set(keys, payload_); }
  void commit() override { draft_.commit(); }

 private:
  store::Draft draft_;
  std::unique_ptr<Filler> filler_;
  std::uint64_t* payload_;
};

/// Keeps the keys' digests until the end: to count them, or to write a vast file in order.
class SpooledAssembly final : public Assembly {
 public:
  /// With `unsized`, the parameters serve only to hash.
  SpooledAssembly(store::Destination& destination, const Parameters& parameters,
                  std::optional<Shape> unsized)
      : destination_(destination),
        parameters_(parameters),
        unsized_(std::move(unsized)),
        hasher_(parameters),
        digests_(destination.path()) {
    // A lack of disk should show before the keys are read, not after.
    if (!unsized_) draft_.emplace(destination_, parameters_, rules.traits);
  }

  void add(std::span<const Key> keys) override {
    in_blocks(keys, hasher_,
              [&](std::span<const keys::Digest> digests, std::size_t) { digests_.add(digests); });
  }

  void commit() override {
    if (unsized_) {
      unsized_->capacity = std::max<std::uint64_t>(digests_.count_distinct(), 1);
      parameters_ = choose(*unsized_);
      draft_.emplace(destination_, parameters_, rules.traits);
    }
    rules_of(parameters_.layout).filler(parameters_)->write(digests_, *draft_);
    draft_->commit();
  }

 private:
  store::Destination& destination_;
  Parameters parameters_;
  std::optional<Shape> unsized_;
  keys::Hasher hasher_;
  Spool digests_;
  std::optional<store::Draft> draft_;
};

}  // namespace

std::unique_ptr<Assembly> assemble(store::Destination& destination, const Shape& shape,
                                   const std::optional<Parameters>& fixed) {
  if (!fixed && !shape.capacity && !shape.bits) {
    Shape trial = shape;
    trial.capacity = 1000;
    return std::make_unique<SpooledAssembly>(destination, choose(trial), shape);
  }
  const Parameters parameters = fixed ? *fixed : choose(shape);
  if (store::fits_in_memory(store::Geometry(parameters.bits).file_bytes())) {
    return std::make_unique<DirectAssembly>(destination, parameters);
  }
  return std::make_unique<SpooledAssembly>(destination, parameters, std::nullopt);
}

}  // namespace bitsieve::bloom
