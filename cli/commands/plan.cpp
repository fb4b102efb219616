#include <fmt/core.h>

#include "command.hpp"
#include "common/flags.hpp"
#include "common/shape_flags.hpp"
#include "console/json.hpp"
#include "console/output.hpp"
#include "console/text.hpp"

namespace bitsieve::cli {
namespace {

std::string described(const Plan& planned) {
  std::string rows = parameter_rows(planned, planned.file_bytes);
  if (planned.capacity != 0) {
    rows += row("bits a key", fmt::format("{:.1f}", static_cast<double>(planned.bits) /
                                                        static_cast<double>(planned.capacity)));
  }
  if (planned.expected_fpp) rows += row("expected rate", rate_text(*planned.expected_fpp));
  return rows;
}

Exit run(const Arguments& arguments) {
  const Plan planned = plan(shape_for_new_file(arguments));
  print(arguments.has(json_flag) ? json_line(planned) : described(planned));
  return Exit::success;
}

}  // namespace

Command plan_command() {
  return {.name = "plan",
          .summary = "Show the size, layout and rate that a shape gives",
          .forms = {"SHAPE"},
          .description =
              "Writes nothing. A shape gives the same file on every machine and in every release.",
          .examples = {"bitsieve plan -n 100M -p 0.1%"},
          .min_operands = 0,
          .max_operands = 0,
          .flags = {json_flag},
          .shared_flags = {&shape_flags},
          .run = run};
}

}  // namespace bitsieve::cli
