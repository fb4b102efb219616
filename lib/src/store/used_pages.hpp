#pragma once

// Finds the pages of a sparse file that may hold a set bit, without touching the others.
// A page is passed over only if it is a hole and its checksums agree that it is empty.

#include <cstdint>
#include <optional>

#include "store/store.hpp"

namespace bitsieve::store {

/// The first such page at or after `from`, checked.
[[nodiscard]] std::optional<std::uint64_t> next_used_page(const Store& store, std::uint64_t from);

/// The last such page before `end`, checked.
[[nodiscard]] std::optional<std::uint64_t> previous_used_page(const Store& store,
                                                              std::uint64_t end);

}  // namespace bitsieve::store
