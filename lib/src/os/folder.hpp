#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "os/file.hpp"
#include "os/locks.hpp"

namespace bitsieve::os {

/// False also if the path cannot be examined: opening it as a file will then say why.
[[nodiscard]] bool is_folder(const std::filesystem::path& path);
/// Good only for its identity, which no other folder can take while this is open.
[[nodiscard]] File open_folder(const std::filesystem::path& path);
[[nodiscard]] std::vector<std::string> names_in(const std::filesystem::path& folder);
/// Makes the folder's names durable.
void sync_names(const std::filesystem::path& folder);
/// Makes the name of the folder itself durable.
void sync_folder_name(const std::filesystem::path& folder);
/// A file that is already gone is fine.
void remove_file(const std::filesystem::path& path);
/// Gives a file or folder the model's permissions and, where this process may, owner and group.
void copy_permissions(const std::filesystem::path& model, const std::filesystem::path& path);

/// A folder that gets its name only when it is whole, and is removed if it never does.
class StagedFolder {
 public:
  /// Made beside the target. If that is a symbolic link, the link stays.
  explicit StagedFolder(const std::filesystem::path& target);
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  ~StagedFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return temporary_; }

  // The content must have been synced. Both make the name durable.
  /// False if anything but an empty folder has the name: of racing creators, one wins.
  [[nodiscard]] bool publish_if_vacant();
  /// What had the name is removed with this object.
  void publish_replacing();

 private:
  std::filesystem::path shown_as_;
  std::filesystem::path target_;
  Maker maker_;  ///< A forked child leaves the temporary name to its parent.
  std::filesystem::path temporary_;
};

}  // namespace bitsieve::os
