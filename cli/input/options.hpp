#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bitsieve/key.hpp"

namespace bitsieve::cli {

/// Where records come from and which part of each is the key: the flags as the user gave them.
/// `Pipeline` checks that they make sense together.
struct InputOptions {
  std::vector<std::string> files;  ///< None, or "-", is standard input.
  std::vector<std::string> keys;   ///< From -k: in place of files, and taken as they are.

  std::optional<std::string> column;     ///< A name, or a number from 1.
  bool header = false;                   ///< Implied by a column's name.
  std::optional<std::string> delimiter;  ///< One character, "\t" or "tab".
  std::optional<std::string> field;      ///< A dotted path into JSON Lines.
  bool hosts = false;
  bool comments = false;
  bool nul = false;  ///< Records end in NUL.
  bool raw = false;  ///< Every byte between two ends is the key.
  bool skip_bad = false;

  unsigned threads = 0;  ///< 0 is one for each processor.
  /// Of the file that the keys are for. A line of spaces is a key only to a form that keeps spaces.
  KeyForm form = KeyForm::text;

  [[nodiscard]] char terminator() const noexcept { return nul ? '\0' : '\n'; }
};

}  // namespace bitsieve::cli
