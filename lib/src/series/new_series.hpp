#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "bitsieve/info.hpp"
#include "bitsieve/options.hpp"
#include "os/staged_file.hpp"
#include "series/folder.hpp"
#include "series/occupant.hpp"
#include "store/tie.hpp"

namespace bitsieve::series {

/// A series that nobody else can see yet. It refuses to replace anything that has live writers.
/// Its layers have no names until `commit`, so a build or copy that is killed leaves nothing.
class NewSeries {
 public:
  /// Throws now if the name could not be taken now, to save the work of making the layers.
  NewSeries(os::Target target, Replace replace);

  [[nodiscard]] const os::Target& target() const { return target_; }

  /// If the name is also the source's, keeps writers out from now on: their adds would be lost.
  void hold_if_same_as(const Folder& source);

  /// Takes a whole layer that was staged beside the target, in place of any with that number.
  void add(const Entry& entry, std::optional<store::Tie> tie, os::StagedFile layer);

  /// Publishes the manifest with the layers that it lists, and describes the result.
  Info commit(const Manifest& manifest);

 private:
  void fill(const Folder& folder, const Manifest& manifest);

  os::Target target_;
  Replace replace_;
  std::map<std::uint64_t, os::StagedFile> layers_;
  std::unique_ptr<Occupant> held_;
};

}  // namespace bitsieve::series
