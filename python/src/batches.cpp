#include "batches.hpp"

#include <algorithm>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "bitsieve/detail/prefetch.hpp"
#include "columns.hpp"
#include "gil.hpp"

namespace bitsieve::python {
namespace {

// A busy thread can keep the GIL for 5 ms once it has it, so stretches are long. But objects must
// stay in the cache from when they are gathered until they are hashed.
constexpr std::size_t array_stretch = std::size_t{1} << 20;
constexpr std::size_t array_step = 4096;
constexpr std::size_t object_stretch = 4096;
constexpr std::size_t object_stretch_bytes = std::size_t{16} << 20;

[[noreturn]] void refuse_none() { throw nb::type_error("None is not a key, and cannot be added"); }

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// An object's memory, if it offers any.
class Buffer {
 public:
  explicit Buffer(nb::handle object) {
    if (PyObject_CheckBuffer(object.ptr()) == 0) return;
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_RECORDS_RO) != 0) PyErr_Clear();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  [[nodiscard]] bool is_bytes() const { return is_vector() && view_.itemsize == 1; }

  [[nodiscard]] std::optional<Column> integers() const {
    // ctypes gives no strides, and calls whatever it cannot describe a byte.
    if (!is_vector() || view_.strides == nullptr) return std::nullopt;
    const std::string_view format = view_.format;
    const std::size_t code = std::string_view("bBhHiIlLqQ").find(format);
    if (format.size() != 1 || code == std::string_view::npos) return std::nullopt;
    return integer_column({view_.buf, static_cast<std::size_t>(view_.shape[0]),
                           static_cast<std::size_t>(view_.itemsize), view_.strides[0],
                           code % 2 == 0});
  }

 private:
  [[nodiscard]] bool is_vector() const { return view_.obj != nullptr && view_.ndim == 1; }

  Py_buffer view_{};
};

Key integer_key(nb::handle number, nb::object& storage) {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow == 0) return value;
  const unsigned long long large = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() == nullptr) return large;
  // To every key form, an integer and its digits are the same key.
  PyErr_Clear();
  storage = checked(PyNumber_ToBase(number.ptr(), 10));
  return key_of(storage, storage);
}

Key fields_key(const nb::tuple& tuple, nb::object& storage) {
  std::vector<nb::object> copies(tuple.size());
  std::vector<Key> parts;
  for (const nb::handle part : tuple) {
    if (PyTuple_Check(part.ptr())) throw nb::type_error("the fields of a key cannot be tuples");
    parts.push_back(key_of(part, copies[parts.size()]));
  }
  auto fields = std::make_unique<Fields>(parts);
  storage = nb::capsule(fields.get(), [](void* it) noexcept { delete static_cast<Fields*>(it); });
  return *fields.release();
}

/// A list's objects lie anywhere, and each would otherwise be waited for in its turn.
void prefetch_after(nb::handle iterable, std::size_t index) {
  const auto later = static_cast<Py_ssize_t>(index) + 16;
  PyObject* const list = iterable.ptr();
  if (!PyList_CheckExact(list) || later >= PyList_GET_SIZE(list)) return;
  // A short text lies in its object, and reaches into the next line.
  const auto* const object = reinterpret_cast<const char*>(PyList_GET_ITEM(list, later));
  detail::prefetch(object);
  detail::prefetch(object + sizeof(PyASCIIObject) + 16);
}

/// One call's progress through its keys.
class Feeder {
 public:
  explicit Feeder(const Batch& batch) : batch_(batch) {}

  void feed_column(const Column& column) {
    for (std::size_t first = 0; first < column.size; first += array_stretch) {
      const std::size_t count = std::min(array_stretch, column.size - first);
      run(count, [&](const Apply& apply) {
        for (std::size_t i = 0; i < count; i += array_step) {
          keys_.resize(std::min(array_step, count - i));
          column.read(first + i, keys_);
          for (std::size_t k = 0; column.is_null && k < keys_.size(); ++k) {
            if (column.is_null(first + i + k)) nulls_.push_back(k);
          }
          apply_to_keys(apply);
        }
      });
    }
  }

  void feed_objects(nb::handle iterable) {
    const nb::object iterator = nb::iter(iterable);
    // Other threads may empty a list while the GIL is away, so each key holds on to its object.
    std::vector<nb::object> owners;
    for (bool more = true; more; owners.clear()) {
      std::exception_ptr failure;
      try {
        more = gather(iterable, iterator, owners);
      } catch (...) {
        failure = std::current_exception();
      }
      run(keys_.size(), [&](const Apply& apply) { apply_to_keys(apply); });
      if (failure) std::rethrow_exception(failure);
    }
  }

  void feed_arrow(const ArrowSchema& schema, const ArrowArray& array) {
    const std::optional<Column> column = arrow_column(schema, array);
    if (!column) {
      nb::raise_type_error(
          "keys must be one column of strings, binaries or integers, not of Arrow format '%s'",
          (schema.dictionary != nullptr ? *schema.dictionary : schema).format);
    }
    feed_column(*column);
  }

  void feed_arrow(ArrowArrayStream& stream) {
    const auto check = [&](int status) {
      if (status == 0) return;
      const char* const cause = stream.get_last_error(&stream);
      throw Error(Errc::io, {}, cause != nullptr ? cause : "the Arrow stream failed", status);
    };
    Owned<ArrowSchema> schema;
    check(stream.get_schema(&stream, &schema));
    while (true) {
      Owned<ArrowArray> array;
      check(stream.get_next(&stream, &array));
      if (array.release == nullptr) return;
      feed_arrow(schema, array);
    }
  }

  /// Also for a call with no keys, which must notice a closed handle like any other.
  void finish() {
    if (done_ == 0) run(0, [](const Apply&) {});
  }

 private:
  /// False at the end of the iterator.
  bool gather(nb::handle iterable, nb::handle iterator, std::vector<nb::object>& owners) {
    keys_.clear();
    for (std::size_t bytes = 0; keys_.size() < object_stretch && bytes < object_stretch_bytes;) {
      prefetch_after(iterable, done_ + keys_.size());
      nb::object object = nb::steal(or_wait_for_exit([&] { return PyIter_Next(iterator.ptr()); }));
      if (!object.is_valid()) {
        if (PyErr_Occurred() != nullptr) throw nb::python_error();
        return false;
      }
      if (object.is_none()) {
        if (!batch_.takes_none) refuse_none();
        nulls_.push_back(keys_.size());
        keys_.emplace_back();
        continue;
      }
      nb::object storage;
      const Key key = key_of(object, storage);
      owners.push_back(std::move(storage.is_valid() ? storage : object));
      keys_.push_back(key);
      if (!key.is_integer()) bytes += key.bytes().size();
    }
    return true;
  }

  void run(std::size_t count, const Stretch& stretch) {
    resize_answers(done_ + count);
    try {
      batch_.run(stretch);
    } catch (...) {
      resize_answers(done_);
      throw;
    }
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  /// Deals with the runs of keys between the nulls.
  void apply_to_keys(const Apply& apply) {
    std::size_t first = 0;
    for (const std::size_t null : nulls_) {
      apply_to(apply, std::span(keys_).subspan(first, null - first));
      if (!batch_.takes_none) refuse_none();
      ++done_;
      first = null + 1;
    }
    apply_to(apply, std::span(keys_).subspan(first));
    nulls_.clear();
  }

  void apply_to(const Apply& apply, std::span<const Key> keys) {
    if (keys.empty()) return;
    try {
      apply(keys, answers_.empty() ? answers_ : answers_.subspan(done_, keys.size()));
    } catch (const Error& error) {
      // After any other failure, some of these keys may have been added, and marked as new.
      done_ += error.code() == Errc::bad_key ? error.key_index() : keys.size();
      throw;
    }
    done_ += keys.size();
  }

  void resize_answers(std::size_t size) {
    if (!batch_.answers.is_valid()) return;
    auto answers = nb::borrow<nb::bytearray>(batch_.answers);
    answers.resize(size);
    answers_ = {static_cast<std::uint8_t*>(answers.data()), size};
    std::ranges::fill(answers_.subspan(done_), 0);
  }

  const Batch& batch_;
  std::vector<Key> keys_;
  std::vector<std::size_t> nulls_;  ///< Places in `keys_`, ascending.
  Answers answers_;
  std::size_t done_ = 0;
};

template <class Struct>
Struct& content(nb::handle capsule, const char* name) {
  void* const pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw nb::python_error();
  return *static_cast<Struct*>(pointer);
}

/// Null if there is none. A pandas column has none without pyarrow, or if it mixes types.
nb::object arrow_stream(nb::handle keys) {
  if (!nb::hasattr(keys, "__arrow_c_stream__")) return {};
  try {
    return keys.attr("__arrow_c_stream__")();
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_Exception) && nb::hasattr(keys, "dtype")) return {};
    throw;
  }
}

bool feed_array(nb::handle keys, Feeder& feeder) {
  const Buffer buffer(keys);
  if (PyUnicode_Check(keys.ptr()) || PyBytes_Check(keys.ptr()) || PyByteArray_Check(keys.ptr()) ||
      (PyMemoryView_Check(keys.ptr()) && buffer.is_bytes())) {
    nb::raise_type_error("expected an iterable of keys, but a %s is one key: put it in a list",
                         Py_TYPE(keys.ptr())->tp_name);
  }
  if (const std::optional<Column> column = buffer.integers()) {
    feeder.feed_column(*column);
  } else if (nb::hasattr(keys, "__arrow_c_array__")) {
    const nb::object capsules = keys.attr("__arrow_c_array__")();
    feeder.feed_arrow(content<ArrowSchema>(capsules[0], "arrow_schema"),
                      content<ArrowArray>(capsules[1], "arrow_array"));
  } else if (const nb::object stream = arrow_stream(keys); stream.is_valid()) {
    feeder.feed_arrow(content<ArrowArrayStream>(stream, "arrow_array_stream"));
  } else {
    return false;
  }
  feeder.finish();
  return true;
}

}  // namespace

Key uncommon_key(nb::handle object, nb::object& storage) {
  PyObject* const key = object.ptr();
  if (PyBytes_Check(key)) {
    return std::string_view(PyBytes_AS_STRING(key), PyBytes_GET_SIZE(key));
  }
  if (PyLong_Check(key)) return integer_key(object, storage);
  if (PyUnicode_Check(key)) {
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(key, &size);
    if (text == nullptr) throw nb::python_error();
    return std::string_view(text, size);
  }
  if (PyTuple_Check(key)) return fields_key(nb::borrow<nb::tuple>(object), storage);
  // A NumPy date is a scalar that offers its memory as a row of bytes.
  if (Buffer(object).is_bytes() && !nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0))) {
    storage = checked(PyBytes_FromObject(key));
    return uncommon_key(storage, storage);
  }
  if (PyIndex_Check(key) != 0) return integer_key(checked(PyNumber_Index(key)), storage);
  if (object.is_none()) refuse_none();
  nb::raise_type_error("a key must be str, bytes-like, int or a tuple of those, not %s",
                       Py_TYPE(key)->tp_name);
}

bool feed(nb::handle keys, const Batch& batch) {
  Feeder feeder(batch);
  const bool is_list = PyList_CheckExact(keys.ptr());
  if (!is_list && feed_array(keys, feeder)) return true;
  feeder.feed_objects(keys);
  return !is_list && nb::hasattr(keys, "dtype");
}

}  // namespace bitsieve::python
