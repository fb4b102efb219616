#pragma once

#include <filesystem>
#include <memory>

#include "bitsieve/options.hpp"
#include "os/staged_file.hpp"

namespace bitsieve::store {

/// A path that a new file is about to take, and the care owed to whatever is there now.
class Destination {
 public:
  /// Throws now if the path could not be taken now, to save the work of making the file.
  Destination(std::filesystem::path path, Replace replace);
  Destination(Destination&& other) noexcept;
  ~Destination();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// If the file at the path is also a source of the new one, keeps writers out of it from now on:
  /// what they added after it was read would be lost. Open the source only after this call.
  void hold_if_same_as(const std::filesystem::path& source);

  /// Syncs the file and gives it the name.
  void publish(os::StagedFile& staged);

 private:
  struct Occupant;
  /// Null if the path is free. Throws if its file may not be replaced.
  [[nodiscard]] std::unique_ptr<Occupant> seize() const;

  std::filesystem::path path_;
  Replace replace_;
  std::unique_ptr<Occupant> held_;
};

}  // namespace bitsieve::store
