#pragma once

// Arrays of keys, read where they lie. Nothing here needs the GIL.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "bitsieve/key.hpp"

namespace bitsieve::python {

// The structures of the Arrow C data and stream interfaces, whose layout is a fixed ABI.

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

/// A schema or an array that a stream has handed over.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

struct Column {
  std::size_t size = 0;
  /// Writes the keys from `first` on. What it writes for a null means nothing.
  std::function<void(std::size_t first, std::span<Key> keys)> read{};
  /// Empty if there are no nulls.
  std::function<bool(std::size_t index)> is_null{};
};

/// Unset if the type is not one of strings, binaries or integers, or a dictionary of those.
[[nodiscard]] std::optional<Column> arrow_column(const ArrowSchema& schema,
                                                 const ArrowArray& array);

/// Integers of 1, 2, 4 or 8 bytes in the machine's order, at any alignment.
struct Integers {
  const void* data;
  std::size_t size;
  std::size_t width;
  std::ptrdiff_t stride;
  bool is_signed;
};

[[nodiscard]] Column integer_column(const Integers& integers);

}  // namespace bitsieve::python
