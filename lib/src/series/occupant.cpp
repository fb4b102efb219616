#include "series/occupant.hpp"

#include <cerrno>
#include <cstdint>
#include <string>
#include <vector>

#include "bitsieve/error.hpp"
#include "series/writer_lock.hpp"

namespace bitsieve::series {

std::unique_ptr<Occupant> Occupant::lock(const os::Target& target, Replace replace) {
  while (target.exists()) {
    if (!target.is_folder()) {
      auto occupant = std::make_unique<Occupant>();
      occupant->hold(target, replace);
      occupant->model_ = target;
      return occupant;
    }
    const Folder folder(target);
    try {
      std::unique_ptr<Occupant> occupant = lock_series(folder, replace);
      if (folder.is_in_place()) return occupant;
    } catch (const Error&) {
      if (folder.is_in_place()) throw;
    }
  }
  return nullptr;
}

std::unique_ptr<Occupant> Occupant::lock_series(const Folder& folder, Replace replace) {
  const std::vector<std::string> names = folder.home().names();
  if (names.empty()) return nullptr;
  if (replace == Replace::nothing) {
    throw Error(Errc::exists, folder.path(), "already exists", EEXIST);
  }
  // Not even `Replace::anything` deletes a folder of somebody's files.
  for (const std::string& name : names) {
    if (!Folder::owns(name) || !folder.holds_series() ||
        os::Target(folder.home(), name).is_folder()) {
      throw Error(Errc::exists, folder.path(),
                  "is a folder that holds " + name + ", which would be lost", EEXIST);
    }
  }
  // Writers join under the lock. Those of release 0.1.0 show only by the layer that they hold open.
  auto occupant = std::make_unique<Occupant>();
  occupant->lock_.emplace(folder, OpenOptions{}.lock_timeout);
  if (WriterLock::has_writers(folder)) {
    throw Error(Errc::busy, folder.path(),
                "has live writers, whose adds a replacement would strand");
  }
  for (const std::uint64_t number : folder.layers_present()) {
    occupant->hold(folder.layer(number), Replace::anything);
  }
  if (folder.manifest().exists()) occupant->model_ = folder.manifest();
  return occupant;
}

void Occupant::hold(const os::Target& file, Replace replace) {
  files_.emplace_back(file, replace).hold_if_same_as(file);
}

}  // namespace bitsieve::series
