#include "bitsieve/error.hpp"

#include <utility>

namespace bitsieve {

Error::Error(Errc code, std::filesystem::path path, std::string cause, int error_number)
    : std::runtime_error(path.empty() ? cause : path.string() + ": " + cause),
      code_(code),
      path_(std::move(path)),
      cause_(std::move(cause)),
      error_number_(error_number) {}

}  // namespace bitsieve
