#pragma once

#include <memory>
#include <mutex>

namespace bitsieve::os {

/// One of a few mutexes that a fork waits for, so that no child inherits it locked.
[[nodiscard]] std::mutex& next_fork_safe_mutex();

/// A `shared_ptr` that threads may read and replace at once, even while another forks.
template <class T>
class SharedSlot {
 public:
  [[nodiscard]] std::shared_ptr<T> load() const {
    const std::scoped_lock guard(mutex_);
    return value_;
  }

  std::shared_ptr<T> exchange(std::shared_ptr<T> value) {
    const std::scoped_lock guard(mutex_);
    value_.swap(value);
    return value;
  }

 private:
  std::mutex& mutex_ = next_fork_safe_mutex();
  std::shared_ptr<T> value_;
};

}  // namespace bitsieve::os
