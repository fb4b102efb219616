#include "proof/harness.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace bitsieve::test {
namespace {

/// These tests sync tens of thousands of times, and none needs a disk to have done it.
[[maybe_unused]] const bool prefers_memory =
    ::access("/dev/shm", W_OK) == 0 && ::setenv("TMPDIR", "/dev/shm", /*replace=*/0) == 0;

std::uint64_t setting(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr ? 1 : std::stoull(text);
}

}  // namespace

std::uint64_t rounds(std::uint64_t quick) { return quick * setting("BITSIEVE_PROOF_SCALE"); }

std::uint64_t seed() { return setting("BITSIEVE_PROOF_SEED"); }

std::size_t resources_held(const std::filesystem::path& folder) {
  std::size_t count = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(folder.filename().string()) != std::string::npos) ++count;
  }
  return count;
}

}  // namespace bitsieve::test
