#pragma once

#include <optional>
#include <string>

#include "block.hpp"
#include "options.hpp"

namespace bitsieve::cli {

/// The delimiter that was given, or all that are tried. Throws `InputError` for a bad one.
[[nodiscard]] std::string delimiters_of(const InputOptions& options);

/// The column from 0, if it was given by number. Throws `InputError` for a bad one.
[[nodiscard]] std::optional<std::size_t> column_number(const InputOptions& options);

/// Finds the delimiter, header and column in a stream's first block, and sets its `table` and
/// `preamble`. False if that takes more rows. Throws `InputError` or `Fault` if there is no answer.
[[nodiscard]] bool find_column(Block& block, const InputOptions& options);

}  // namespace bitsieve::cli
