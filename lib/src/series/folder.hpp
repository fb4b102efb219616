#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "bitsieve/error.hpp"
#include "os/file.hpp"
#include "series/manifest.hpp"

namespace bitsieve::series {

/// The files of a series, by name.
class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path manifest() const { return path_ / "manifest"; }
  [[nodiscard]] std::filesystem::path counters() const { return path_ / "counters"; }
  [[nodiscard]] std::filesystem::path layer(std::uint64_t number) const;

  /// Whether the path is a folder with a series in it, sound or not.
  [[nodiscard]] bool holds_series() const;
  /// Throws `Errc::foreign` if it does not.
  void require_series() const;
  /// Whether a series could have made a file of this name.
  [[nodiscard]] bool owns(const std::string& name) const;

  [[nodiscard]] Manifest read() const;
  /// Atomic and durable. The layers that it lists must be durable already.
  void write(const Manifest& listed) const;
  /// Deletes layers that have expired, or whose maker died. Needs the lock.
  void sweep(const Manifest& listed) const;

  /// Calls `use(manifest)` without the lock, and again if it may have failed only because a writer
  /// deleted a layer, or the whole folder was replaced.
  template <class Use>
  auto with_manifest(Use use) const {
    for (;;) {
      const auto identity = os::identity_at(path_);
      Manifest listed;
      try {
        listed = read();
        auto result = use(std::as_const(listed));
        if (os::identity_at(path_) == identity) return result;
      } catch (const Error&) {
        if (os::identity_at(path_) == identity && !has_unlisted(listed)) throw;
      }
    }
  }

  /// Whether a layer that an earlier manifest lists has expired since.
  [[nodiscard]] bool has_unlisted(const Manifest& earlier) const;

 private:
  std::filesystem::path path_;
};

/// Calls `use`, which opens a listed layer. One that is missing, or is another file, is damage.
template <class Use>
auto as_listed(const std::filesystem::path& layer, Use use) {
  try {
    return use();
  } catch (const Error& error) {
    if (error.path() != layer) throw;
    if (error.code() == Errc::not_found) {
      throw Error(Errc::damaged, layer, "is missing, but the manifest lists it");
    }
    if (error.code() != Errc::mismatch && error.code() != Errc::foreign) throw;
    throw Error(Errc::damaged, layer, "is not the layer that the manifest lists: " + error.cause());
  }
}

}  // namespace bitsieve::series
