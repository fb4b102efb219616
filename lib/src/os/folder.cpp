#include "os/folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "bitsieve/error.hpp"
#include "os/staged_file.hpp"

namespace bitsieve::os {
namespace {

namespace fs = std::filesystem;

/// Absolute, without links, and without a final slash.
fs::path resolved(const fs::path& given) {
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  if (!error) path = fs::weakly_canonical(path, error);
  if (error) fail({Op::link, given}, error.value());
  return path.has_filename() ? path : path.parent_path();
}

}  // namespace

bool is_folder(const fs::path& path) {
  std::error_code unknown;
  return fs::is_directory(path, unknown);
}

File open_folder(const fs::path& path) {
  const auto descriptor = require(
      {Op::open, path}, [&] { return ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); });
  return {static_cast<int>(descriptor), path};
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  if (error) fail({Op::read, folder}, error.value());
  return names;
}

void sync_names(const fs::path& folder) {
  const File opened = open_folder(folder);
  require(opened.call(Op::sync_folder), [&] { return ::fsync(opened.descriptor()); });
}

void sync_folder_name(const fs::path& folder) { sync_name(open_folder(folder), resolved(folder)); }

void remove_file(const fs::path& path) {
  const Call call{Op::rename, path};
  if (attempt(call, [&] { return ::unlink(path.c_str()); }) == -1 && errno != ENOENT) fail(call);
}

void copy_permissions(const fs::path& model, const fs::path& path) {
  struct stat status {};
  require({Op::stat, model}, [&] { return ::stat(model.c_str(), &status); });
  if (::chown(path.c_str(), status.st_uid, status.st_gid) == -1) {
    std::ignore = ::chown(path.c_str(), static_cast<uid_t>(-1), status.st_gid);
  }
  require({Op::chmod, path}, [&] { return ::chmod(path.c_str(), status.st_mode & ALLPERMS); });
}

StagedFolder::StagedFolder(const fs::path& target) : shown_as_(target), target_(resolved(target)) {
  temporary_ = temporary_beside(target_);
  const Call call{Op::link, shown_as_};
  if (attempt(call, [&] { return ::mkdir(temporary_.c_str(), ACCESSPERMS); }) == 0) return;
  if (errno != ENOENT) fail(call);
  throw Error(Errc::not_found, shown_as_,
              "the folder " + target_.parent_path().string() + " does not exist", ENOENT);
}

StagedFolder::~StagedFolder() {
  std::error_code left_behind;
  if (!maker_.is_ancestor()) fs::remove_all(temporary_, left_behind);
}

bool StagedFolder::publish_if_vacant() {
  const Call call{Op::rename, shown_as_};
  if (attempt(call, [&] { return std::rename(temporary_.c_str(), target_.c_str()); }) == -1) {
    if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR) fail(call);
    return false;
  }
  sync_folder_name(target_);
  return true;
}

void StagedFolder::publish_replacing() {
  require({Op::rename, shown_as_}, [&] {
    return ::renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE);
  });
  sync_folder_name(target_);
}

}  // namespace bitsieve::os
