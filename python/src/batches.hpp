#pragma once

// Turns Python's keys, and collections of them, into the library's.

#include <nanobind/nanobind.h>

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "bitsieve/reader.hpp"

namespace bitsieve::python {

namespace nb = nanobind;

[[nodiscard]] Key uncommon_key(nb::handle object, nb::object& storage);

/// The key is a view of the object if that cannot change, and else of a copy left in `storage`.
/// May run Python code.
[[nodiscard]] inline Key key_of(nb::handle object, nb::object& storage) {
  PyObject* const text = object.ptr();
  if (PyUnicode_CheckExact(text) && PyUnicode_IS_COMPACT_ASCII(text)) [[likely]] {
    return std::string_view(static_cast<const char*>(PyUnicode_DATA(text)),
                            static_cast<std::size_t>(PyUnicode_GET_LENGTH(text)));
  }
  return uncommon_key(object, storage);
}

/// A batch call of the library. The answers are empty unless the batch asks for them.
using Apply = std::function<void(std::span<const Key>, Answers)>;
/// Feeds some keys to a batch call. Needs no GIL.
using Stretch = std::function<void(const Apply&)>;

struct Batch {
  /// Runs one stretch without the GIL. Signals are handled, and a close is noticed, between them.
  std::function<void(const Stretch&)> run;
  /// A bytearray that no other thread has. It gets a byte for each key that was dealt with.
  nb::handle answers{};
  /// Whether None is answered with 0, and not refused.
  bool takes_none = false;
};

/// Feeds any iterable or array to the batch, and says whether it was an array. On an error, all the
/// keys before the one at fault have been dealt with.
bool feed(nb::handle keys, const Batch& batch);

}  // namespace bitsieve::python
