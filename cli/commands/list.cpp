#include <fmt/format.h>

#include <array>
#include <future>
#include <optional>
#include <vector>

#include "bitsieve/bitmap.hpp"
#include "command.hpp"
#include "console/output.hpp"

namespace bitsieve::cli {
namespace {

enum class Style { values, ranges, bits };
constexpr std::array<std::string_view, 3> style_names{"values", "ranges", "bits"};
constexpr Flag format{.name = "format",
                      .value = "FORMAT",
                      .help = "How to show them (default values)",
                      .choices = style_names};

/// Another thread finds the next values while these are visited.
template <class Visit>
void for_each_value(const BitmapReader& bitmap, Visit visit) {
  constexpr std::size_t step = 1 << 16;
  std::vector<std::uint64_t> room(step);
  std::vector<std::uint64_t> next_room(step);
  for (auto values = bitmap.list(0, room); !values.empty(); room.swap(next_room)) {
    auto next = std::async(std::launch::async | std::launch::deferred,
                           [&] { return bitmap.list(values.back() + 1, next_room); });
    for (const std::uint64_t value : values) visit(value);
    values = next.get();
  }
}

void write_number(Output& output, std::uint64_t number, char after) {
  const fmt::format_int digits(number);
  output.write({digits.data(), digits.size()});
  output.write({&after, 1});
}

/// Writes the value in the file's key form, and then `after`.
void write_value(Output& output, KeyForm form, std::uint64_t value, char after) {
  if (form == KeyForm::ipv4) {
    for (const int shift : {24, 16, 8}) write_number(output, (value >> shift) & 0xff, '.');
    value &= 0xff;
  }
  write_number(output, value, after);
}

void write_ranges(const BitmapReader& bitmap, Output& output) {
  const Parameters parameters = bitmap.parameters();
  for (auto first = bitmap.smallest(); first;) {
    const std::uint64_t end = bitmap.next_clear(*first + 1).value_or(parameters.bits);
    if (end - 1 > *first) write_value(output, parameters.keys, *first, '-');
    write_value(output, parameters.keys, end - 1, '\n');
    first = bitmap.next_set(end);
  }
}

void write_bits(const BitmapReader& bitmap, Output& output) {
  const std::string zeros(4096, '0');
  std::uint64_t next = 0;
  for_each_value(bitmap, [&](std::uint64_t value) {
    for (; next < value; next += zeros.size())
      output.write(std::string_view(zeros).substr(0, value - next));
    output.write("1");
    next = value + 1;
  });
  if (next > 0) output.write("\n");
}

Exit run(const Arguments& arguments) {
  const auto bitmap = BitmapReader::open(arguments.operands().front());
  const KeyForm form = bitmap.parameters().keys;
  Output output;
  switch (static_cast<Style>(arguments.choice(format).value_or(0))) {
    case Style::values:
      for_each_value(bitmap, [&](std::uint64_t value) { write_value(output, form, value, '\n'); });
      break;
    case Style::ranges:
      write_ranges(bitmap, output);
      break;
    case Style::bits:
      write_bits(bitmap, output);
      break;
  }
  output.flush();
  return Exit::success;
}

std::string hint(const Error& error, const Arguments& /*arguments*/) {
  return error.code() == Errc::mismatch
             ? "only a bitmap can be listed: a filter does not keep its keys"
             : "";
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "Print a bitmap's values in order",
          .forms = {"FILE"},
          .description =
              "Values are printed in the file's key form. The format bits is one line of 0s and "
              "1s, from 0 to the highest value.",
          .examples = {"bitsieve list --format ranges ids.bitmap"},
          .flags = {format},
          .run = run,
          .hint = hint};
}

}  // namespace bitsieve::cli
