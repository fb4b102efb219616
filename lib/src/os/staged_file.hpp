#pragma once

#include <filesystem>

#include "os/file.hpp"
#include "os/locks.hpp"

namespace bitsieve::os {

/// A file that gets its name only when it is whole, and vanishes if it never does.
/// Where the file system allows, it has no name until then, so not even a kill leaves litter.
class StagedFile {
 public:
  /// Made in the target's folder, as the umask allows. If the target is a symbolic link, the link
  /// stays and the file goes where it points.
  explicit StagedFile(const std::filesystem::path& target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  [[nodiscard]] const File& file() const { return file_; }

  /// Takes the old file's permissions and, where this process may, its owner and group.
  void inherit_permissions(const File& old) const;

  // The content must have been synced. Both make the name durable.
  /// False if the name is taken: of racing creators, one wins.
  [[nodiscard]] bool publish_if_absent();
  void publish_replacing();

 private:
  [[nodiscard]] File create(const std::filesystem::path& shown_as);
  [[nodiscard]] bool link_as(const std::filesystem::path& name) const;
  void drop_temporary_name() noexcept;

  std::filesystem::path target_;
  Maker maker_;                      ///< A forked child leaves the temporary name to its parent.
  std::filesystem::path temporary_;  ///< Empty while the file has no name.
  File file_;
};

/// Makes it outlive a power cut that `name` leads to the file.
void sync_name(const File& file, const std::filesystem::path& name);

/// A hidden name, chosen at random, in the folder of `target`.
[[nodiscard]] std::filesystem::path temporary_beside(const std::filesystem::path& target);

}  // namespace bitsieve::os
