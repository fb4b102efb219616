#include "os/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "bitsieve/error.hpp"

namespace bitsieve::os {
namespace {

std::uint64_t parse_override(std::string_view text) {
  std::uint64_t bytes = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bytes);
  if (error == std::errc{} && end == text.end()) return bytes;
  throw Error(Errc::invalid_argument, {},
              "BITSIEVE_MEMORY is '" + std::string(text) + "', not a number of bytes");
}

}  // namespace

std::uint64_t memory_bytes() {
  const char* const stated = std::getenv("BITSIEVE_MEMORY");
  if (stated != nullptr && *stated != '\0') return parse_override(stated);
  const std::uint64_t machine = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  std::uint64_t container = 0;
  const bool limited = static_cast<bool>(std::ifstream("/sys/fs/cgroup/memory.max") >> container);
  return limited ? std::min(machine, container) : machine;
}

}  // namespace bitsieve::os
