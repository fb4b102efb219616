#pragma once

// Records what a disk could hold at each moment of a run. A kill keeps the page cache, so this is
// the only test of the syncs.

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "proof/harness.hpp"
#include "proof/subject.hpp"

namespace bitsieve::test {

/// What the calls that have returned so far guarantee after a power cut.
struct Promise {
  bool exists = false;
  bool sealed = false;
  bool both_headers = true;        ///< False while a copy that the test spoiled awaits its repair.
  bool first_chunk_clean = false;  ///< No writer has it, so any damage there must show.
  Keys keys;
};

/// A page's content at its last sync, then each later one.
using Versions = std::vector<const std::string*>;

/// An instant at which the power may fail.
struct Moment {
  std::string name;
  Promise promise;
  bool may_lack_file = false;
  /// The pages of each file that the path could lead to.
  std::vector<std::vector<Versions>> files;
};

/// Watches one path through the seam. It looks for changes at every system call and after every
/// step, so a step should store to a page only once.
class Recorder {
 public:
  /// The sync named `ignored` is taken to have done nothing.
  Recorder(Path path, const store::Geometry& geometry, std::string ignored);

  /// Its syncs are named after it, as "close: file" and "close: file again".
  void step(const std::string& name, const std::function<void()>& body);
  /// As `step`, but as if killed just before that sync: no later call of the step has any effect.
  void step_killed_at(const std::string& sync, const std::function<void()>& body);
  /// For use after each change of `promise`.
  void note_moment(const std::string& name);
  /// Takes all that is in the page cache to be on the disk.
  void settle();

  [[nodiscard]] const std::vector<Moment>& moments() const { return moments_; }
  [[nodiscard]] const std::set<std::string>& syncs() const { return syncs_; }

  Promise promise;

 private:
  struct Tracked {
    os::File file;
    std::vector<Versions> pages;
  };

  void see(const os::Call& call);
  [[nodiscard]] std::string name_of(const os::Call& sync);
  Tracked& track(const Path& path);
  void look();

  Path path_;
  store::Geometry geometry_;
  std::string ignored_;
  std::string step_;
  std::string fatal_sync_;
  bool dead_ = false;
  bool looking_ = false;
  std::set<std::string> syncs_of_step_;
  std::set<std::string> syncs_;
  std::set<std::string> contents_;  ///< Of every page that was ever seen.
  std::map<std::uint64_t, Tracked> by_inode_;
  /// What the path led to at the folder's last sync, then each later inode; 0 is none.
  std::vector<std::uint64_t> named_{0};
  std::vector<Moment> moments_;
};

}  // namespace bitsieve::test
