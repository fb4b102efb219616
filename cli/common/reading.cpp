#include "common/reading.hpp"

#include <fmt/core.h>

#include <array>

#include "common/flags.hpp"
#include "console/messages.hpp"
#include "console/text.hpp"

namespace bitsieve::cli {
namespace {

// Not --key: that slip for --keys would build a file of one key in place of the input.
constexpr Flag key{.name = "literal",
                   .letter = 'k',
                   .value = "KEY",
                   .help = "A key, in place of input",
                   .repeats = true};
constexpr Flag column{.name = "column",
                      .value = "NAME|NUMBER",
                      .help = "Read this column of a CSV file, counting from 1"};
constexpr Flag header{.name = "header",
                      .help = "The table has a header row, which a column's name implies"};
constexpr Flag delimiter{.name = "delimiter",
                         .value = "C",
                         .help = "What parts the columns (default: comma, semicolon or tab)"};
constexpr Flag field{
    .name = "field", .value = "PATH", .help = "Read this field of JSON Lines, such as user.email"};
constexpr Flag hosts{.name = "hosts", .help = "Read the names of a hosts file"};
constexpr Flag comments{
    .name = "comments",
    .help = "Ignore the rest of a line from a # that starts it or follows a space"};
constexpr Flag nul{.name = "null", .letter = 'z', .help = "Records end in NUL"};
constexpr Flag skip_bad{.name = "skip-bad", .help = "Skip bad records, and report how many"};

constexpr std::array all{key,      column, header,   delimiter, field,       hosts,
                         comments, nul,    raw_flag, skip_bad,  threads_flag};

std::string progress_text(const InputTotals& totals) {
  std::string text = fmt::format("{}, {}", count_text(totals.keys, "key"), size_text(totals.bytes));
  if (totals.total_bytes > 0U)
    text += fmt::format(" ({}%)", totals.bytes * 100 / *totals.total_bytes);
  return text;
}

}  // namespace

const FlagGroup input_flags{
    .title = "Input",
    .note =
        "INPUT is any number of files, which may be compressed; none, or -, is standard input. "
        "By default each line is a key.",
    .flags = all};

InputOptions input_from(const Arguments& arguments) {
  return {.files = {arguments.operands().begin() + 1, arguments.operands().end()},
          .keys = arguments.all(key),
          .column = arguments.text(column),
          .header = arguments.has(header),
          .delimiter = arguments.text(delimiter),
          .field = arguments.text(field),
          .hosts = arguments.has(hosts),
          .comments = arguments.has(comments),
          .nul = arguments.has(nul),
          .raw = arguments.has(raw_flag),
          .skip_bad = arguments.has(skip_bad),
          .threads = threads_from(arguments)};
}

InputTotals run_steps(Pipeline& pipeline, Steps steps, bool prints_records) {
  // Records that go to the same terminal would be written over the progress line.
  Progress progress(!prints_records || !output_is_terminal());
  steps.progress = [&, own = std::move(steps.progress)](const InputTotals& totals) {
    if (own) own(totals);
    if (totals.keys > 0 && progress.due()) Progress::show(progress_text(totals));
  };
  steps.warn = [](const std::string& message, const std::string& hint) { warn(message, hint); };
  return pipeline.run(steps);
}

std::uint64_t print_records(const Batch& batch, bool matching, Output& output) {
  if (!batch.header.empty()) output.write(batch.header);
  std::uint64_t printed = 0;
  // Neighbours are written as one run.
  Record run{};
  for (const Record& record : batch.records) {
    if (batch.matches(record) != matching) continue;
    ++printed;
    if (record.begin != run.end) {
      output.write(batch.text(run));
      run.begin = record.begin;
    }
    run.end = record.end;
  }
  if (printed > 0) output.write(batch.text(run));
  output.flush();
  return printed;
}

}  // namespace bitsieve::cli
