#pragma once

#include <filesystem>
#include <utility>

#include "bitsieve/error.hpp"
#include "bitsieve/options.hpp"
#include "os/locks.hpp"

namespace bitsieve::api {

/// Keeps a build from publishing a file that lacks its keys.
class BuildGuard {
 public:
  BuildGuard(std::filesystem::path path, Replace replace)
      : path_(std::move(path)), replace_(replace) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// A forked child has its own copy of the keys in memory, but its parent's scratch files.
  void require_own_process() const {
    if (!maker_.is_ancestor()) return;
    throw Error(Errc::unsupported, path_,
                "a build cannot be used in a forked child; let each process add to a writer");
  }

  /// No keys at all is more often a failed download than a wish.
  void require_leave_to_be_empty() const {
    if (replace_ == Replace::anything || !os::identity_at(path_)) return;
    throw Error(Errc::too_few_keys, path_, "the input has no keys, so the file is left as it was");
  }

 private:
  std::filesystem::path path_;
  Replace replace_;
  os::Maker maker_;
};

}  // namespace bitsieve::api
