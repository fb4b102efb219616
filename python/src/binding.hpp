#pragma once

// What the files of the extension share. `bitsieve._core` is private: the package's Python modules
// give it keyword arguments, defaults, result classes and documentation.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bitsieve/error.hpp"
#include "bitsieve/info.hpp"

namespace bitsieve::python {

namespace nb = nanobind;

/// The fields of `bitsieve.Info`.
[[nodiscard]] nb::dict fields_of(const Info& info);

[[nodiscard]] nb::object exception_for(const Error& error);
void set_python_error(const Error& error);

void bind_handle(nb::module_& module);

}  // namespace bitsieve::python
