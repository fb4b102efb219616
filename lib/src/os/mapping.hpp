#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "os/file.hpp"

namespace boost::interprocess {
class mapped_region;
}

namespace bitsieve::os {

/// A shared mapping of a file's first bytes. The file must outlive it, and be at least that long:
/// nothing complains before a signal does.
class Mapping {
 public:
  Mapping(const File& file, Mode mode, std::uint64_t length);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] std::byte* data() const { return data_; }

  /// Makes these bytes durable, however they were written, without waiting for the rest.
  void sync(Extent extent) const;
  /// Reads it all and keeps it in memory.
  void lock_in_memory() const;

  // Hints, which cannot fail.
  void expect_random() const;
  void expect_dense() const;
  /// Starts to read, without waiting.
  void will_need(Extent extent) const;
  /// Reads as a touch would, so by the advice in force.
  void populate(Extent extent) const;

 private:
  void advise(Extent extent, int advice) const;

  const File& file_;
  std::unique_ptr<boost::interprocess::mapped_region> region_;
  std::byte* data_;
  std::uint64_t length_;
};

}  // namespace bitsieve::os
