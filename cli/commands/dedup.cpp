#include <fmt/core.h>

#include "command.hpp"
#include "common/adding.hpp"
#include "common/reading.hpp"
#include "common/shape_flags.hpp"
#include "failure.hpp"

namespace bitsieve::cli {
namespace {

Exit run(const Arguments& arguments) {
  Pipeline pipeline(input_from(arguments));
  Adding adding(arguments);
  Output output;
  try {
    adding.run(
        pipeline,
        {.in_order = [&](std::span<const Key> keys,
                         Answers was_new) { adding.add_each(keys, was_new); },
         .deliver = [&](const Batch& batch) { print_records(batch, /*matching=*/true, output); }});
  } catch (const OutputError& error) {
    throw Failure(fmt::format("{}; some lines were marked as seen in {} but went unprinted",
                              error.what(), arguments.operands().front()),
                  "to lose none, use 'check -v', and 'add' each line once it is handled");
  }
  return Exit::success;
}

}  // namespace

Command dedup_command() {
  static_assert(max_batch_bytes == std::size_t{256} << 10, "the help states this bound");
  return {.name = "dedup",
          .summary = "Print each record not seen before, and remember it",
          .forms = {"FILE [SHAPE] [INPUT]"},
          .description =
              "With a SHAPE, makes FILE if it is missing. Of any number of processes on one file, "
              "at most one prints a key; a filter drops new keys at its false-positive rate. A "
              "record is marked before it is printed, so a kill can lose up to 256 KiB of records, "
              "or one longer record. SIGINT and SIGTERM lose none.",
          .examples = {"tail -f links.txt | bitsieve dedup seen.bloom -n 100M"},
          .max_operands = any_number,
          .flags = adding_flags(),
          .shared_flags = {&shape_flags, &input_flags},
          .run = run,
          .hint = adding_hint};
}

}  // namespace bitsieve::cli
