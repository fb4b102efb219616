#include "columns.hpp"

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace bitsieve::python {
namespace {

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// One indirect call a block, and none a key.
template <class At>
Column column_of(std::size_t size, const At& at) {
  return {size, [at](std::size_t first, std::span<Key> keys) {
            for (Key& key : keys) key = at(first++);
          }};
}

template <class T>
Column typed_column(const Integers& integers) {
  return column_of(integers.size, [integers](std::size_t i) {
    const auto distance = static_cast<std::ptrdiff_t>(i) * integers.stride;
    return load<T>(static_cast<const char*>(integers.data) + distance);
  });
}

template <class Signed>
Column sized_column(const Integers& integers) {
  return integers.is_signed ? typed_column<Signed>(integers)
                            : typed_column<std::make_unsigned_t<Signed>>(integers);
}

/// The array's first element in its second buffer, which holds one of `width` bytes for each.
const char* elements(const ArrowArray& array, std::size_t width) {
  return static_cast<const char*>(array.buffers[1]) + array.offset * width;
}

template <class Offset>
Column strings(const ArrowArray& array) {
  const char* const offsets = elements(array, sizeof(Offset));
  const auto* const bytes = static_cast<const char*>(array.buffers[2]);
  return column_of(array.length, [=](std::size_t i) {
    return std::string_view(bytes + load<Offset>(offsets + i * sizeof(Offset)),
                            bytes + load<Offset>(offsets + (i + 1) * sizeof(Offset)));
  });
}

bool is_null(const ArrowArray& array, std::size_t index) {
  const auto* const valid = static_cast<const std::uint8_t*>(array.buffers[0]);
  const std::size_t bit = index + array.offset;
  return valid != nullptr && ((valid[bit / 8] >> (bit % 8)) & 1) == 0;
}

/// A view is a length, then up to 12 bytes, or else a prefix, a buffer's number and an offset.
Column string_views(const ArrowArray& array) {
  return column_of(array.length, [&array](std::size_t i) -> std::string_view {
    if (is_null(array, i)) return {};
    const char* const view = elements(array, 16) + i * 16;
    const std::size_t length = load<std::uint32_t>(view);
    if (length <= 12) return {view + 4, length};
    const auto* const bytes =
        static_cast<const char*>(array.buffers[2 + load<std::uint32_t>(view + 8)]);
    return {bytes + load<std::uint32_t>(view + 12), length};
  });
}

std::optional<Column> values_of(std::string_view format, const ArrowArray& array) {
  const auto size = static_cast<std::size_t>(array.length);
  if (format == "u" || format == "z") return strings<std::int32_t>(array);
  if (format == "U" || format == "Z") return strings<std::int64_t>(array);
  if (format == "vu" || format == "vz") return string_views(array);
  if (format.starts_with("w:")) {
    const std::size_t width = std::stoul(std::string(format.substr(2)));
    return column_of(size, [width, bytes = elements(array, width)](std::size_t i) {
      return std::string_view(bytes + i * width, width);
    });
  }
  const std::size_t code = std::string_view("cCsSiIlL").find(format);
  if (format.size() != 1 || code == std::string_view::npos) return std::nullopt;
  const std::size_t width = std::size_t{1} << (code / 2);
  return integer_column(
      {elements(array, width), size, width, static_cast<std::ptrdiff_t>(width), code % 2 == 0});
}

Key key_at(const Column& column, std::size_t index) {
  Key key;
  column.read(index, {&key, 1});
  return key;
}

Column decoded(const Column& indices, const Column& values) {
  const auto is_null = [=](std::size_t i) {
    return (indices.is_null && indices.is_null(i)) ||
           (values.is_null && values.is_null(key_at(indices, i).integer()));
  };
  Column column = column_of(indices.size, [=](std::size_t i) {
    return is_null(i) ? Key() : key_at(values, key_at(indices, i).integer());
  });
  if (indices.is_null || values.is_null) column.is_null = is_null;
  return column;
}

}  // namespace

std::optional<Column> arrow_column(const ArrowSchema& schema, const ArrowArray& array) {
  if (std::string_view(schema.format) == "n") {
    Column nulls = column_of(array.length, [](std::size_t) { return Key(); });
    nulls.is_null = [](std::size_t) { return true; };
    return nulls;
  }
  std::optional<Column> column = values_of(schema.format, array);
  if (!column) return std::nullopt;
  if (array.null_count != 0) {
    column->is_null = [&array](std::size_t i) { return is_null(array, i); };
  }
  if (schema.dictionary == nullptr) return column;
  const std::optional<Column> values = arrow_column(*schema.dictionary, *array.dictionary);
  if (!values) return std::nullopt;
  return decoded(*column, *values);
}

Column integer_column(const Integers& integers) {
  switch (integers.width) {
    case 1:
      return sized_column<std::int8_t>(integers);
    case 2:
      return sized_column<std::int16_t>(integers);
    case 4:
      return sized_column<std::int32_t>(integers);
    default:
      return sized_column<std::int64_t>(integers);
  }
}

}  // namespace bitsieve::python
