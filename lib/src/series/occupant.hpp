#pragma once

#include <list>
#include <memory>
#include <optional>

#include "bitsieve/options.hpp"
#include "os/target.hpp"
#include "series/folder.hpp"
#include "series/series_lock.hpp"
#include "store/destination.hpp"

namespace bitsieve::series {

/// The file or series that has a name. Writers are kept out of it while this lives.
class Occupant {
 public:
  /// Null if the name is free, or an empty folder's. Throws if what has it has live writers, or is
  /// something that `replace` protects.
  [[nodiscard]] static std::unique_ptr<Occupant> lock(const os::Target& target, Replace replace);

  /// The file whose permissions a replacement's files take.
  [[nodiscard]] const std::optional<os::Target>& model() const { return model_; }

 private:
  [[nodiscard]] static std::unique_ptr<Occupant> lock_series(const Folder& folder, Replace replace);
  void hold(const os::Target& file, Replace replace);

  std::optional<SeriesLock> lock_;
  std::list<store::NamedDestination> files_;
  std::optional<os::Target> model_;
};

}  // namespace bitsieve::series
