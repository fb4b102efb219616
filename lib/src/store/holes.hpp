#pragma once

#include <cstdint>

#include "os/file.hpp"

namespace bitsieve::store {

/// Finds holes for a pass over a file, with one system call a hole. It remembers the last one, so
/// it may miss what was written since it was made.
class Holes {
 public:
  explicit Holes(const os::File& file) : file_(&file) {}

  [[nodiscard]] bool cover(os::Extent extent) {
    if (extent.offset < hole_start_ || extent.offset > hole_end_) {
      hole_start_ = extent.offset;
      hole_end_ = file_->next_data(extent.offset);
    }
    return extent.end() <= hole_end_;
  }

 private:
  const os::File* file_;
  std::uint64_t hole_start_ = UINT64_MAX;
  std::uint64_t hole_end_ = 0;
};

}  // namespace bitsieve::store
