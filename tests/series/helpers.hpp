#pragma once

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <functional>
#include <new>
#include <vector>

#include "bitsieve/bitsieve.hpp"
#include "os/seam.hpp"
#include "support/support.hpp"

namespace bitsieve::test {

using namespace std::chrono_literals;
namespace fs = std::filesystem;
using Time = std::chrono::system_clock::time_point;

inline const Shape growing{.capacity = 1000, .fpp = 0.01, .grow = true};
/// So tight that no test meets a false positive, and every count is exact.
inline const Shape exact_growing{.capacity = 1000, .fpp = 1e-12, .grow = true};
inline const Shape exact_hourly{.capacity = 4000, .fpp = 1e-12, .window = 1h};

/// A clock that moves only when told to. It starts where a slice of an hour's window does.
struct Clock {
  std::atomic<Time> now{Time(500'000h)};

  void move(std::chrono::nanoseconds by) { now = now.load() + by; }
  [[nodiscard]] OpenOptions options() const {
    return {.clock = [this] { return now.load(); }};
  }
};

inline std::uint64_t count_present(const Reader& reader, std::uint64_t first, std::uint64_t count) {
  std::vector<std::uint8_t> answers(count);
  reader.may_contain_each(integers(first, count), answers);
  return std::ranges::count(answers, 1);
}

inline std::uint64_t count_new(Writer& writer, std::uint64_t first, std::uint64_t count) {
  std::vector<std::uint8_t> answers(count);
  writer.add_each(integers(first, count), answers);
  return std::ranges::count(answers, 1);
}

inline double measured_fpp(const Reader& reader, std::uint64_t trials = 200'000) {
  return static_cast<double>(count_present(reader, 1ULL << 40, trials)) /
         static_cast<double>(trials);
}

inline std::vector<fs::path> layers_in(const fs::path& folder) {
  std::vector<fs::path> layers;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".bloom") layers.push_back(entry.path());
  }
  std::ranges::sort(layers);
  return layers;
}

inline bool has_overfull_layer(const fs::path& folder) {
  return std::ranges::any_of(layers_in(folder),
                             [](const fs::path& layer) { return info(layer).over_capacity; });
}

/// Calls `hook` before each system call of the library, but for those that the hook itself makes.
class Watch final : public os::Seam {
 public:
  explicit Watch(std::function<int(const os::Call&)> hook) : hook_(std::move(hook)) {
    os::install(this);
  }
  ~Watch() override { os::install(nullptr); }

  int before(const os::Call& call) override {
    if (inside_.exchange(true)) return 0;
    const int error = hook_(call);
    inside_ = false;
    return error;
  }

 private:
  std::function<int(const os::Call&)> hook_;
  std::atomic<bool> inside_ = false;
};

/// Zeroed memory that forked children share.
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

 private:
  T* value_;
};

inline pid_t spawn(const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  try {
    work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "child: %s\n", error.what());
    ::_exit(1);
  }
  ::_exit(0);
}

/// 0 for success, and SIGKILL for a child that was killed.
inline int status_of(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

inline void in_processes(unsigned count, const std::function<void(unsigned)>& work) {
  std::vector<pid_t> children;
  children.reserve(count);
  for (unsigned i = 0; i < count; ++i) children.push_back(spawn([&] { work(i); }));
  for (const pid_t child : children) CHECK(status_of(child) == 0);
}

}  // namespace bitsieve::test
