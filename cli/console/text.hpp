#pragma once

// Figures and tables for people to read.

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "bitsieve/shape.hpp"

namespace bitsieve::cli {

/// Such as "1,600,000".
[[nodiscard]] std::string count_text(std::uint64_t count);
/// Such as "1 page" or "1,024 pages".
[[nodiscard]] std::string count_text(std::uint64_t count, std::string_view noun);
/// Such as "196 MB", in powers of ten.
[[nodiscard]] std::string size_text(std::uint64_t bytes);
/// Such as "0.00057".
[[nodiscard]] std::string rate_text(double rate);
/// Such as "7d".
[[nodiscard]] std::string duration_text(std::chrono::seconds duration);

/// One line of a table of names and values. Escapes the value.
[[nodiscard]] std::string row(std::string_view name, std::string_view value);

/// The rows for the parameters that apply to the file's kind.
[[nodiscard]] std::string parameter_rows(const Parameters& parameters, std::uint64_t file_bytes);

}  // namespace bitsieve::cli
