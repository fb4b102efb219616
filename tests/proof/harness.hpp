#pragma once

// The settings of the proofs.

#include <cstdint>
#include <string>
#include <vector>

#include "support/hook.hpp"
#include "support/processes.hpp"

namespace bitsieve::test {

/// `quick`, times the number in BITSIEVE_PROOF_SCALE.
[[nodiscard]] std::uint64_t rounds(std::uint64_t quick);
/// The number in BITSIEVE_PROOF_SEED, or 1.
[[nodiscard]] std::uint64_t seed();

/// This process's open descriptors, and its mappings of files in the folder.
[[nodiscard]] std::size_t resources_held(const std::filesystem::path& folder);

}  // namespace bitsieve::test
