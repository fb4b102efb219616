#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <functional>
#include <memory>
#include <vector>

#include "bitsieve/bitsieve.hpp"
#include "support/hook.hpp"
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

/// A `Hook` that does not see the system calls that it makes itself.
inline Hook watching(std::function<int(const os::Call&)> see) {
  return Hook(
      [see = std::move(see), inside = std::make_shared<std::atomic<bool>>()](const os::Call& call) {
        if (inside->exchange(true)) return 0;
        const int error = see(call);
        *inside = false;
        return error;
      });
}

}  // namespace bitsieve::test
