#pragma once

#include <cstdint>
#include <vector>

#include "store/store.hpp"

namespace bitsieve {

/// The pages that a block of keys is the first to read. Checking them together overlaps their
/// waits for the disk.
class PagesToCheck {
 public:
  explicit PagesToCheck(const store::Store& store) : store_(store) {}

  void note(std::uint64_t page) {
    if (!store_.is_checked(page)) [[unlikely]] {
      append(page);
    }
  }
  void settle() {
    if (!pages_.empty()) store_.check(pages_);
    pages_.clear();
  }

 private:
  [[gnu::noinline]] void append(std::uint64_t page) { pages_.push_back(page); }

  const store::Store& store_;
  std::vector<std::uint64_t> pages_;
};

/// The pages that a block of keys is the first to write. Claiming them together takes one sync.
class PagesToClaim {
 public:
  explicit PagesToClaim(store::Store& store) : session_(store.session()) {}

  void note(std::uint64_t page) {
    if (!session_.is_claimed(page)) [[unlikely]] {
      append(page);
    }
  }
  void settle() {
    if (!pages_.empty()) session_.claim(pages_);
    pages_.clear();
  }

 private:
  [[gnu::noinline]] void append(std::uint64_t page) { pages_.push_back(page); }

  store::Session& session_;
  std::vector<std::uint64_t> pages_;
};

}  // namespace bitsieve
