#pragma once

#include <string>
#include <vector>

#include "proof/recorder.hpp"

namespace bitsieve::test {

/// Builds files that a power cut could leave at these moments, and holds each to the moment's
/// promise. Describes the first that breaks it, or returns an empty string.
[[nodiscard]] std::string first_broken_promise(const std::vector<Moment>& moments,
                                               const Subject& subject, const Path& scratch);

}  // namespace bitsieve::test
