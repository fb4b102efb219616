#pragma once

// What the commands that read keys have in common.

#include "console/output.hpp"
#include "input/pipeline.hpp"
#include "usage/arguments.hpp"

namespace bitsieve::cli {

extern const FlagGroup input_flags;

/// The inputs are the operands after the first.
[[nodiscard]] InputOptions input_from(const Arguments& arguments);

/// Runs the steps, with warnings and, on a terminal, progress.
InputTotals run_steps(Pipeline& pipeline, Steps steps, bool prints_records = false);

/// Prints the header and the records that do, or do not, match. Returns how many records.
std::uint64_t print_records(const Batch& batch, bool matching, Output& output);

}  // namespace bitsieve::cli
