#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace bitsieve::cli {

/// Input that cannot be read, or input flags that make no sense. `what()` reads
/// "file:line: cause", or as much of that as applies. Both texts may quote input as it is: escape
/// them before they reach a terminal.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message, std::string hint = {})
      : std::runtime_error(message), hint_(std::move(hint)) {}

  /// The remedy, without "hint: " before it. May be empty.
  [[nodiscard]] const std::string& hint() const noexcept { return hint_; }

 private:
  std::string hint_;
};

}  // namespace bitsieve::cli
