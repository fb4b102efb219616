#include <fmt/core.h>

#include "bitsieve/bitmap.hpp"
#include "command.hpp"
#include "common/reading.hpp"
#include "failure.hpp"
#include "process.hpp"

namespace bitsieve::cli {
namespace {

Exit run(const Arguments& arguments) {
  const std::string& file = arguments.operands().front();
  Pipeline pipeline(input_from(arguments));
  if (const Kind kind = Reader::open(file).parameters().kind; kind != Kind::bitmap) {
    throw Failure(fmt::format("{}: keys cannot be removed from a {} filter: they share bits, so "
                              "clearing one key's would lose others",
                              file, kind == Kind::bloom ? "Bloom" : name_of(kind)),
                  "rebuild it without them, or use a bitmap for integers");
  }
  auto bitmap = BitmapWriter::open(file);
  const StopOnSignal stop_on_signal(pipeline);
  pipeline.set_form(bitmap.parameters().keys);
  run_steps(pipeline, {.parallel = [&](std::span<const Key> values, Answers /*answers*/) {
              bitmap.clear_all(values);
            }});
  bitmap.close();
  return Exit::success;
}

}  // namespace

Command remove_command() {
  return {.name = "remove",
          .summary = "Clear values in a bitmap",
          .forms = {"FILE [INPUT]"},
          .description =
              "Also takes ranges, such as 10-20 or 10.0.0.0/8. A value that is not set is no "
              "error, but one past the end is. Filters cannot forget single keys.",
          .examples = {"bitsieve remove ids.bitmap -k 7 -k 100-199"},
          .max_operands = any_number,
          .shared_flags = {&input_flags},
          .run = run};
}

}  // namespace bitsieve::cli
