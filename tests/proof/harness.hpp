#pragma once

// The settings of the proofs, and their hold on the system-call seam.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "os/seam.hpp"
#include "support/processes.hpp"

namespace bitsieve::test {

/// `quick`, times the number in BITSIEVE_PROOF_SCALE.
[[nodiscard]] std::uint64_t rounds(std::uint64_t quick);
/// The number in BITSIEVE_PROOF_SEED, or 1.
[[nodiscard]] std::uint64_t seed();

/// While it lives, sees each of the library's system calls first, and may return an `errno` for it.
class Hook final : os::Seam {
 public:
  explicit Hook(std::function<int(const os::Call&)> see) : see_(std::move(see)) {
    os::install(this);
  }
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  ~Hook() override { os::install(nullptr); }

 private:
  int before(const os::Call& call) override { return see_(call); }

  std::function<int(const os::Call&)> see_;
};

/// This process's open descriptors, and its mappings of files in the folder.
[[nodiscard]] std::size_t resources_held(const std::filesystem::path& folder);

}  // namespace bitsieve::test
