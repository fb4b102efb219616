#pragma once

// Processes and shared memory. Nothing here reports to Catch2, so all of it works in a forked
// child.

#include <sys/mman.h>
#include <sys/types.h>

#include <functional>
#include <new>
#include <string>

namespace bitsieve::test {

/// An assertion for children and threads: it throws.
void ensure(bool condition, const std::string& claim);
/// Throws after a minute, so that a broken test ends.
void wait_until(const std::function<bool()>& condition);

enum class Exit { success, failure, killed };

/// A forked process. It fails if its body throws, and never returns into the test.
class Child {
 public:
  explicit Child(const std::function<void()>& body);
  Child(Child&& other) noexcept;
  ~Child();

  Exit wait();
  Exit kill();

 private:
  pid_t id_;
};

/// Ends this process with SIGKILL.
[[noreturn]] void die();

/// Runs `body(0)`, `body(1)` and so on, each in a process, from one starting line.
[[nodiscard]] bool all_succeed(unsigned processes, const std::function<void(unsigned)>& body);

/// A value that children forked later share with their parent.
template <class T>
class Shared {
 public:
  Shared()
      : value_(new (::mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                           -1, 0)) T{}) {}
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { ::munmap(value_, sizeof(T)); }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_; }

 private:
  T* value_;
};

}  // namespace bitsieve::test
