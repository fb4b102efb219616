#include "series/new_series.hpp"

#include <optional>
#include <string>
#include <utility>

#include "os/staged_folder.hpp"
#include "series/counters.hpp"
#include "series/series.hpp"

namespace bitsieve::series {

NewSeries::NewSeries(os::Target target, Replace replace)
    : target_(std::move(target)), replace_(replace) {
  const bool occupied = Occupant::lock(target_, replace_) != nullptr;
  if (target_.path().lexically_normal() == ".") {
    throw Error(Errc::invalid_argument, target_.path(),
                "is the working folder, which a new filter would replace; name a folder inside it");
  }
  const os::StagedFolder trial(target_);
  if (occupied) trial.require_exchange();
}

void NewSeries::hold_if_same_as(const Folder& source) {
  // Locked first, or a replacement between two looks would make one series seem to be two.
  std::unique_ptr<Occupant> occupant = Occupant::lock(target_, replace_);
  if (source.home().identity() == target_.identity()) held_ = std::move(occupant);
  source.require_in_place();
}

void NewSeries::add(const Entry& entry, std::optional<store::Tie> tie, os::StagedFile layer) {
  if (tie) store::write_tie(layer.file(), *tie);
  layer.file().sync();
  layers_.erase(entry.number);
  layers_.emplace(entry.number, std::move(layer));
}

Info NewSeries::commit(const Manifest& manifest) {
  // Before the folder is staged, since this may wait long.
  if (!held_) held_ = Occupant::lock(target_, replace_);
  // Outlives the staged folder, so that no writer gets into the old layers before they are deleted.
  std::unique_ptr<Occupant> occupant = std::move(held_);
  os::StagedFolder staged(target_);
  // Now, so that the files get a shared folder's group.
  if (target_.is_folder()) staged.temporary().inherit_permissions(target_);
  const Folder folder(staged.temporary());
  fill(folder, manifest);
  Info described = open_to_read(folder, {.access = Access::random})->info(Counting::sampled);

  while (!occupant) {
    if (staged.publish_if_vacant()) return described;
    occupant = Occupant::lock(target_, replace_);
  }
  if (occupant->model()) {
    for (const std::string& name : folder.home().names()) {
      os::Target(folder.home(), name).inherit_permissions(*occupant->model());
    }
  }
  staged.publish_replacing();
  return described;
}

void NewSeries::fill(const Folder& folder, const Manifest& manifest) {
  for (const Entry& entry : manifest.layers) {
    layers_.at(entry.number).rename_to(folder.layer(entry.number));
  }
  folder.write(manifest);
  for (const Entry& entry : manifest.layers) {
    folder.layer(entry.number).inherit_permissions(folder.manifest());
  }
  Counters::provide(folder);
  Counters(folder, os::Mode::write).publish(manifest.newest().number);
}

}  // namespace bitsieve::series
