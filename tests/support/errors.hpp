#pragma once

#include <stdexcept>

#include "bitsieve/error.hpp"

namespace bitsieve::test {

/// The `Error` that the call throws. If it throws none, the test fails.
template <class Call>
Error error_from(Call&& call) {
  try {
    static_cast<void>(call());
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("expected a bitsieve::Error, but the call succeeded");
}

}  // namespace bitsieve::test
