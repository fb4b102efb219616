#include <fmt/core.h>

#include "command.hpp"
#include "console/output.hpp"
#include "failure.hpp"
#include "usage/help.hpp"

namespace bitsieve::cli {
namespace {

std::string text_for(const std::string& what) {
  if (what == "man") return manual_page();
  if (what == "bash") return bash_completion();
  if (what == "zsh") return zsh_completion();
  if (what == "fish") return fish_completion();
  throw Failure(fmt::format("generate takes man, bash, zsh or fish, not '{}'", what));
}

Exit run(const Arguments& arguments) {
  print(text_for(arguments.operands().front()));
  return Exit::success;
}

}  // namespace

Command generate_command() {
  return {.name = "generate",
          .summary = "Print the manual page, or a shell's completions",
          .forms = {"man|bash|zsh|fish"},
          .description = "The packages install all four.",
          .examples = {"source <(bitsieve generate bash)"},
          .run = run};
}

}  // namespace bitsieve::cli
