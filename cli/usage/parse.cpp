// Splits a command line into flags and operands.

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>

#include "command.hpp"
#include "failure.hpp"
#include "usage/arguments.hpp"
#include "usage/help.hpp"

namespace bitsieve::cli {
namespace {

namespace po = boost::program_options;

Failure misuse(const Command& command, std::string_view cause) {
  return Failure(fmt::format("{}: {}", command.name, cause),
                 fmt::format("see 'bitsieve {} --help'", command.name));
}

std::vector<po::option> split(const Command& command, std::span<const Flag> flags,
                              std::span<const std::string> words) {
  po::options_description description;
  for (const Flag& flag : flags) {
    std::string names(flag.name);
    if (flag.letter != '\0') names += {',', flag.letter};
    description.add_options()(names.c_str(), new po::untyped_value(flag.value.empty()));
  }
  // An abbreviation that works today would break a script when a flag is added.
  constexpr int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser({words.begin(), words.end()})
        .options(description)
        .style(style)
        .run()
        .options;
  } catch (const po::error& error) {
    throw misuse(command, error.what());
  }
}

void check_operands(const Command& command, std::span<const std::string> operands) {
  if (operands.size() < command.min_operands) {
    throw Failure(fmt::format("{}: an argument is missing", command.name),
                  fmt::format("bitsieve {} {}", command.name, command.forms.front()));
  }
  if (operands.size() > command.max_operands) {
    throw misuse(command, fmt::format("unexpected argument '{}'", operands[command.max_operands]));
  }
}

}  // namespace

Arguments Arguments::parse(const Command& command, std::span<const std::string> words) {
  const std::vector<Flag> flags = all_flags(command);
  Arguments arguments;
  for (const po::option& option : split(command, flags, words)) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    const auto flag = std::ranges::find(flags, option.string_key, &Flag::name);
    if (flag == flags.end()) {
      arguments.operands_.push_back(value);
      continue;
    }
    if (!flag->choices.empty() && std::ranges::count(flag->choices, value) == 0) {
      refuse_value(*flag, value, "one of " + joined(flag->choices, ", "));
    }
    std::vector<std::string>& values = arguments.values_[option.string_key];
    if (!flag->repeats && !values.empty() && values.front() != value) {
      throw misuse(command, fmt::format("--{} was given twice", flag->name));
    }
    values.push_back(value);
  }
  if (!arguments.has(help_flag)) check_operands(command, arguments.operands_);
  return arguments;
}

}  // namespace bitsieve::cli
