#include "os/staged_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <random>
#include <string>
#include <system_error>

#include "bitsieve/error.hpp"

namespace bitsieve::os {
namespace {

namespace fs = std::filesystem;

constexpr mode_t default_permissions = 0666;
constexpr int most_links = 40;  // As the kernel.
constexpr const char* own_descriptors = "/proc/self/fd/";

/// `canonical` would do, but it cannot follow a link to a file that does not exist yet.
fs::path follow_links(const fs::path& given) {
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  if (error) fail({Op::link, given}, error.value());
  for (int links = 0; links < most_links; ++links) {
    const fs::path destination = fs::read_symlink(path, error);
    if (error) return path;
    path = path.parent_path() / destination;
  }
  fail({Op::link, given}, ELOOP);
}

}  // namespace

StagedFile::StagedFile(const fs::path& target)
    : target_(follow_links(target)), file_(create(target)) {}

StagedFile::~StagedFile() {
  if (!maker_.is_ancestor()) drop_temporary_name();
}

File StagedFile::create(const fs::path& shown_as) {
  const auto open = [&](const fs::path& path, int flags) {
    return static_cast<int>(attempt({Op::open, shown_as}, [&] {
      return ::open(path.c_str(), flags | O_RDWR | O_CLOEXEC, default_permissions);
    }));
  };
  // A nameless file can be named only through /proc.
  const bool may_be_nameless = ::access(own_descriptors, X_OK) == 0;
  int descriptor = may_be_nameless ? open(target_.parent_path(), O_TMPFILE) : -1;
  if (descriptor == -1 && (!may_be_nameless || errno == EOPNOTSUPP)) {
    temporary_ = temporary_beside(target_);
    descriptor = open(temporary_, O_CREAT | O_EXCL);
  }
  if (descriptor != -1) return {descriptor, shown_as};
  if (errno != ENOENT) fail({Op::link, shown_as});
  const fs::path folder = (shown_as.has_parent_path() ? shown_as : target_).parent_path();
  throw Error(Errc::not_found, shown_as, "the folder " + folder.string() + " does not exist",
              ENOENT);
}

void StagedFile::inherit_permissions(const File& old) const {
  struct stat status {};
  require(old.call(Op::stat), [&] { return ::fstat(old.descriptor(), &status); });
  if (::fchown(file_.descriptor(), status.st_uid, status.st_gid) == -1) {
    std::ignore = ::fchown(file_.descriptor(), static_cast<uid_t>(-1), status.st_gid);
  }
  require(file_.call(Op::chmod),
          [&] { return ::fchmod(file_.descriptor(), status.st_mode & ACCESSPERMS); });
}

bool StagedFile::publish_if_absent() {
  if (!link_as(target_)) return false;
  drop_temporary_name();
  sync_name(file_, target_);
  return true;
}

void StagedFile::publish_replacing() {
  while (temporary_.empty()) {
    if (const fs::path name = temporary_beside(target_); link_as(name)) temporary_ = name;
  }
  require(file_.call(Op::rename), [&] { return std::rename(temporary_.c_str(), target_.c_str()); });
  temporary_.clear();
  sync_name(file_, target_);
}

bool StagedFile::link_as(const fs::path& name) const {
  const std::string source = temporary_.empty()
                                 ? own_descriptors + std::to_string(file_.descriptor())
                                 : temporary_.string();
  const auto result = attempt(file_.call(Op::link), [&] {
    return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
  });
  if (result == -1 && errno != EEXIST) fail(file_.call(Op::link));
  return result == 0;
}

void StagedFile::drop_temporary_name() noexcept {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  temporary_.clear();
}

fs::path temporary_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() /
         (".bitsieve-" + std::to_string(random()) + std::to_string(random()) + ".tmp");
}

void sync_name(const File& file, const fs::path& name) {
  const fs::path path = follow_links(name).parent_path();
  const Call opening{Op::open, path};
  const auto descriptor =
      attempt(opening, [&] { return ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); });
  if (descriptor == -1) {
    if (errno != EACCES) fail(opening);
    // A folder that may be entered but not listed can be synced only with all else.
    require(file.call(Op::sync_folder), [&] { return ::syncfs(file.descriptor()); });
    return;
  }
  const File folder(static_cast<int>(descriptor), path);
  require(folder.call(Op::sync_folder), [&] { return ::fsync(folder.descriptor()); });
}

}  // namespace bitsieve::os
