#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>
#include <utility>

#include "bitsieve/error.hpp"
#include "gil.hpp"

namespace bitsieve::python {

/// An object that one thread may close while others are in calls on it. The GIL guards the pointer;
/// calls that give up the GIL are counted, and `take` waits for them. No Python code may run while
/// a reference to the object is held.
template <class T>
class Guarded {
 public:
  explicit Guarded(std::unique_ptr<T> object = nullptr) : object_(std::move(object)) {}

  void reset(std::unique_ptr<T> object) { object_ = std::move(object); }
  [[nodiscard]] bool is_closed() const { return !object_; }

  /// For a short call that keeps the GIL.
  [[nodiscard]] T& get() const {
    if (!object_) [[unlikely]] {
      throw Error(Errc::closed, {}, "the handle is closed");
    }
    return *object_;
  }

  template <class Call>
  auto without_gil(Call call) {
    T& object = get();
    ++running();
    const GilReleased released;
    const Leave leave{running_};
    return call(object);
  }

  /// Null if it is closed already. Calls that start from now on throw.
  [[nodiscard]] std::unique_ptr<T> take() {
    std::unique_ptr<T> object = std::move(object_);
    std::atomic<int>& calls = running();
    const GilReleased released;
    for (int seen = calls; seen != 0; seen = calls) calls.wait(seen);
    return object;
  }

 private:
  struct Leave {
    std::atomic<int>& calls;
    ~Leave() {
      if (--calls == 0) calls.notify_all();
    }
  };

  /// A forked child has the count of its parent's calls, but not the threads that would end them.
  std::atomic<int>& running() {
    const pid_t now = ::getpid();
    if (std::exchange(process_, now) != now) running_ = 0;
    return running_;
  }

  std::unique_ptr<T> object_;
  std::atomic<int> running_ = 0;
  pid_t process_ = 0;
};

}  // namespace bitsieve::python
