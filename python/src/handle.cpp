// One class for every open file. `in` and `add` are plain CPython slots, with nothing in between.

#include <nanobind/stl/string_view.h>

#include <array>
#include <new>
#include <utility>
#include <vector>

#include "batches.hpp"
#include "binding.hpp"
#include "bitsieve/bitmap.hpp"
#include "bitsieve/bloom.hpp"
#include "gil.hpp"
#include "guarded.hpp"

namespace bitsieve::python {
namespace {

using Path = std::filesystem::path;
using std::uint64_t;

struct Handle {
  template <class Open>
  void open(const Path& given, Open open_file) {
    if (!path.empty()) throw nb::value_error("the handle has been opened before");
    std::unique_ptr<decltype(open_file())> opened;
    {
      const GilReleased released;
      opened = std::make_unique<decltype(open_file())>(open_file());
    }
    path = given;
    is_writer = std::derived_from<decltype(open_file()), Writer>;
    file.reset(std::move(opened));
  }

  [[nodiscard]] Writer& writer(Reader& reader) const {
    if (!is_writer) [[unlikely]] {
      throw Error(Errc::unsupported, path, "is open only for reading; open it with mode=\"r+\"");
    }
    return static_cast<Writer&>(reader);
  }
  [[nodiscard]] BitmapWriter& bitmap_writer(Reader& reader) const {
    return dynamic_cast<BitmapWriter&>(writer(reader));
  }

  /// Asks a bitmap, whichever way it is open.
  template <class Query>
  auto ask(Query query) {
    return file.without_gil([&](Reader& reader) {
      return is_writer ? query(bitmap_writer(reader)) : query(dynamic_cast<BitmapReader&>(reader));
    });
  }

  /// A follower's callback may close the handle, so it runs only once the lookup is over.
  void report_refusal() {
    if (!refusal) [[likely]] {
      return;
    }
    const nb::object exception = exception_for(*std::exchange(refusal, std::nullopt));
    nb::find(this).attr("_refused")(exception);
  }

  Guarded<Reader> file;
  bool is_writer = false;
  std::optional<Error> refusal;  ///< Guarded by the GIL.
  Path path;
};

/// Runs a call that CPython makes directly. Its result is -1 if an exception is set.
template <class Call>
int in_slot(PyObject* self, Call call) noexcept {
  try {
    if (!nb::inst_ready(self)) throw nb::type_error("the handle was never opened");
    return call(*nb::inst_ptr<Handle>(self)) ? 1 : 0;
  } catch (const Error& error) {
    set_python_error(error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const nb::builtin_exception& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return -1;
}

template <bool (Reader::*LookUp)(Key) const>
bool look_up(Handle& handle, nb::handle object) {
  nb::object storage;
  const Key key = object.is_none() ? Key() : key_of(object, storage);
  const Reader& reader = handle.file.get();
  const bool found = !object.is_none() && (reader.*LookUp)(key);
  handle.report_refusal();
  return found;
}

int contains(PyObject* self, PyObject* key) {
  return in_slot(self, [&](Handle& handle) { return look_up<&Reader::may_contain>(handle, key); });
}

PyObject* add(PyObject* self, PyObject* object) {
  const int is_new = in_slot(self, [&](Handle& handle) {
    nb::object storage;
    const Key key = key_of(object, storage);
    return handle.writer(handle.file.get()).add(key);
  });
  return is_new < 0 ? nullptr : Py_NewRef(is_new != 0 ? Py_True : Py_False);
}

std::array<PyMethodDef, 2> methods{{
    {"add", add, METH_O,
     "add($self, key, /)\n--\n\nAdds the key, and says whether it is new. Of all who add one key, "
     "in any process, at most one is told so. An expiring key is not renewed: `update` does that."},
}};

const std::array<PyType_Slot, 3> slots{{
    {Py_sq_contains, reinterpret_cast<void*>(contains)},
    {Py_tp_methods, methods.data()},
}};

/// `view` picks the interface that `call(view, keys, answers)` needs, or throws.
template <class View, class Call>
bool feed_handle(Handle& handle, nb::handle keys, Batch batch, View view, Call call) {
  batch.run = [&](const Stretch& stretch) {
    handle.file.without_gil([&](Reader& reader) {
      auto& target = view(reader);
      stretch([&](std::span<const Key> run, Answers answers) { call(target, run, answers); });
    });
    handle.report_refusal();
  };
  return feed(keys, batch);
}

void bind_opening(nb::class_<Handle>& type) {
  type.def(nb::init<>());
  type.def("_open_reader", [](Handle& self, const Path& path, const OpenOptions& options,
                              std::optional<std::string_view> kind) {
    if (!kind) return self.open(path, [&] { return Reader::open(path, options); });
    if (named<Kind>(*kind) == Kind::bitmap) {
      return self.open(path, [&] { return BitmapReader::open(path, options); });
    }
    self.open(path, [&] { return BloomReader::open(path, options); });
  });
  type.def("_open_writer", [](Handle& self, const Path& path, const OpenOptions& options,
                              const Shape& shape, bool may_create) {
    if (shape.kind == Kind::bitmap) {
      return self.open(path, [&] {
        return may_create ? BitmapWriter::open_or_create(path, shape, options)
                          : BitmapWriter::open(path, options);
      });
    }
    self.open(path, [&] {
      return may_create ? Writer::open_or_create(path, shape, options)
                        : Writer::open_matching(path, shape, options);
    });
  });
  type.def("_follow", [](Handle& self, const Path& path, const OpenOptions& options) {
    self.open(path, [&] {
      return Reader::follow(path, options, [&self](const Error& error) {
        const GilHeld held;
        self.refusal = error;
      });
    });
  });
  type.def("_close", [](Handle& self) {
    std::unique_ptr<Reader> taken = self.file.take();
    const GilReleased released;
    const std::unique_ptr<Reader> closing = std::move(taken);
    if (closing && self.is_writer) self.writer(*closing).close();
  });
  type.def_prop_ro("closed", [](const Handle& self) { return self.file.is_closed(); });
}

void bind_any_kind(nb::class_<Handle>& type) {
  using Keys = std::span<const Key>;
  type.def("_contains_with_parents", look_up<&Reader::may_contain_with_parents>,
           nb::arg("key").none());
  type.def("_contains_each", [](Handle& self, nb::handle keys, nb::handle answers) {
    return feed_handle(
        self, keys, {{}, answers, true}, std::identity(),
        [](const Reader& reader, Keys run, Answers room) { reader.may_contain_each(run, room); });
  });
  type.def("_add_each", [](Handle& self, nb::handle keys, nb::handle answers) {
    return feed_handle(self, keys, {{}, answers}, std::bind_front(&Handle::writer, &self),
                       [](Writer& writer, Keys run, Answers room) { writer.add_each(run, room); });
  });
  type.def("_add_all", [](Handle& self, nb::handle keys) {
    feed_handle(self, keys, {}, std::bind_front(&Handle::writer, &self),
                [](Writer& writer, Keys run, Answers) { writer.add_all(run); });
  });
  type.def("_sync", [](Handle& self) {
    self.file.without_gil([&](Reader& reader) { self.writer(reader).sync(); });
  });
  type.def("_form", [](Handle& self) {
    return name_of(self.file.without_gil([](Reader& reader) { return reader.parameters().keys; }));
  });
  type.def("_info", [](Handle& self, bool exact) {
    return fields_of(self.file.without_gil(
        [&](Reader& reader) { return reader.info(exact ? Counting::exact : Counting::sampled); }));
  });
}

void bind_bitmap(nb::class_<Handle>& type) {
  type.def(
      "_clear",
      [](Handle& self, nb::handle value) {
        nb::object storage;
        const Key key = key_of(value, storage);
        return self.bitmap_writer(self.file.get()).clear(key);
      },
      nb::arg("value").none());
  type.def("_clear_all", [](Handle& self, nb::handle values) {
    feed_handle(
        self, values, {}, std::bind_front(&Handle::bitmap_writer, &self),
        [](BitmapWriter& writer, std::span<const Key> run, Answers) { writer.clear_all(run); });
  });
  type.def("_fill", [](Handle& self, uint64_t first, uint64_t last, bool value) {
    self.file.without_gil([&](Reader& reader) {
      BitmapWriter& writer = self.bitmap_writer(reader);
      value ? writer.set_range(first, last) : writer.clear_range(first, last);
    });
  });
  type.def("_count", [](Handle& self, uint64_t first, uint64_t last) {
    return self.ask([&](const auto& bitmap) { return bitmap.count(first, last); });
  });
  type.def("_largest", [](Handle& self) {
    return self.ask([&](const auto& bitmap) { return bitmap.largest(); });
  });
  type.def("_next", [](Handle& self, uint64_t from, bool value) {
    return self.ask([&](const auto& bitmap) {
      return value ? bitmap.next_set(from) : bitmap.next_clear(from);
    });
  });
  type.def("_list", [](Handle& self, uint64_t from) {
    std::vector<uint64_t> room(4096);
    nb::list values;
    const auto found = self.ask([&](const auto& bitmap) { return bitmap.list(from, room); });
    for (const uint64_t value : found) values.append(value);
    return values;
  });
}

}  // namespace

void bind_handle(nb::module_& module) {
  nb::class_<Handle> type(module, "Handle", nb::type_slots(slots.data()));
  bind_opening(type);
  bind_any_kind(type);
  bind_bitmap(type);
}

}  // namespace bitsieve::python
