#include "store/destination.hpp"

#include <utility>

#include "store/gate.hpp"
#include "store/header_pair.hpp"

namespace bitsieve::store {

/// The file at the path, with its gate held so that no writer can open it.
struct Destination::Occupant {
  Occupant(const std::filesystem::path& path, os::Mode mode)
      : locks(path, mode),
        gate(locks, OpenOptions{}.lock_timeout,
             mode == os::Mode::write ? os::Sharing::exclusive : os::Sharing::shared) {}

  /// A read-only file can be replaced too, and a shared lock still keeps writers out of it.
  static std::unique_ptr<Occupant> at(const std::filesystem::path& path) {
    try {
      return std::make_unique<Occupant>(path, os::Mode::write);
    } catch (const Error& error) {
      if (error.code() != Errc::permission) throw;
      return std::make_unique<Occupant>(path, os::Mode::read);
    }
  }

  os::Locks locks;
  Gate gate;
};

Destination::Destination(std::filesystem::path path, Replace replace)
    : path_(std::move(path)), replace_(replace) {
  std::ignore = seize();
}

Destination::Destination(Destination&& other) noexcept = default;
Destination::~Destination() = default;

void Destination::hold_if_same_as(const std::filesystem::path& source) {
  if (held_) return;
  // Seized first, or a replacement between two looks would make one file seem to be two.
  std::unique_ptr<Occupant> occupant = seize();
  if (occupant && os::identity_at(source) == occupant->locks.file().identity()) {
    held_ = std::move(occupant);
  }
}

void Destination::publish(os::StagedFile& staged) {
  staged.file().sync();
  for (;;) {
    const std::unique_ptr<Occupant> occupant = held_ ? std::move(held_) : seize();
    if (occupant) {
      staged.inherit_permissions(occupant->locks.file());
      return staged.publish_replacing();
    }
    if (staged.publish_if_absent()) return;
  }
}

std::unique_ptr<Destination::Occupant> Destination::seize() const {
  while (os::identity_at(path_)) {
    if (replace_ == Replace::nothing) throw Error(Errc::exists, path_, "already exists", EEXIST);
    auto occupant = Occupant::at(path_);
    const os::File& file = occupant->locks.file();
    if (os::identity_at(path_) != file.identity()) continue;
    if (replace_ == Replace::ours && !is_ours_or_empty(file)) {
      throw Error(Errc::exists, path_, "exists and is not a bitsieve file", EEXIST);
    }
    if (occupant->gate.others_are_writing()) {
      throw Error(Errc::busy, path_, "has live writers, whose adds a replacement would strand");
    }
    return occupant;
  }
  return nullptr;
}

}  // namespace bitsieve::store
