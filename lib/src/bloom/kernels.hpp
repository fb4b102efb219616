#pragma once

#include <memory>

#include "bloom/filler.hpp"
#include "bloom/filter.hpp"
#include "bloom/paged.hpp"

namespace bitsieve::bloom {

/// The paged layout in one instruction set.
struct Kernel {
  std::unique_ptr<Sieve> (*open)(std::unique_ptr<store::Store> store);
  std::unique_ptr<Filler> (*filler)(const Parameters& parameters);
};

template <class Lines, template <class> class FilterType = Filter,
          template <class> class FillerType = FillerOf>
constexpr Kernel kernel_of{
    .open = [](std::unique_ptr<store::Store> store) -> std::unique_ptr<Sieve> {
      if (store->parameters().hashes == line_words) {
        return std::make_unique<FilterType<Paged<Lines, true>>>(std::move(store));
      }
      return std::make_unique<FilterType<Paged<Lines>>>(std::move(store));
    },
    .filler = [](const Parameters& parameters) -> std::unique_ptr<Filler> {
      if (parameters.hashes == line_words) {
        return std::make_unique<FillerType<Paged<Lines, true>>>(parameters);
      }
      return std::make_unique<FillerType<Paged<Lines>>>(parameters);
    }};

// Each exists only on its own architecture.
extern const Kernel avx2_kernel;
extern const Kernel neon_kernel;

}  // namespace bitsieve::bloom
