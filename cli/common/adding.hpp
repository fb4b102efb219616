#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "bitsieve/writer.hpp"
#include "input/pipeline.hpp"
#include "usage/arguments.hpp"

namespace bitsieve::cli {

[[nodiscard]] std::vector<Flag> adding_flags();
[[nodiscard]] std::string adding_hint(const Error& error, const Arguments& arguments);

/// Says so if the filter holds more keys than it was made for, and returns whether it does.
bool warn_if_overfull(const std::string& file, const Info& info);

/// A run of `add` or `dedup`: the open file, a watch on its rate, and its timed syncs.
class Adding {
 public:
  /// Makes the file if it is missing and the flags give a shape.
  explicit Adding(const Arguments& arguments);

  [[nodiscard]] const Parameters& parameters() const { return parameters_; }

  /// Threads may call both at once.
  void add_each(std::span<const Key> keys, Answers was_new);
  /// Lets a bitmap take ranges, and renews keys that expire. `scratch` is left meaning nothing.
  void add_all(std::span<const Key> keys, Answers scratch);

  /// Runs the steps, which add through this object, then closes the file.
  void run(Pipeline& pipeline, Steps steps);

 private:
  using Clock = std::chrono::steady_clock;

  void on_progress(const InputTotals& totals);
  /// Warns once past the capacity, and throws past --max-fpp.
  void look_at_rate();

  std::string file_;
  std::optional<double> max_fpp_;
  std::optional<std::chrono::milliseconds> sync_every_;
  Writer writer_;
  Parameters parameters_;
  bool expires_;

  std::atomic<bool> watching_;
  std::atomic<std::uint64_t> keys_between_looks_;
  std::atomic<std::uint64_t> new_since_look_ = 0;
  std::mutex look_mutex_;
  bool warned_ = false;

  Clock::time_point last_timed_look_ = Clock::now();
  Clock::time_point last_sync_ = Clock::now();
  std::uint64_t keys_at_sync_ = 0;
};

}  // namespace bitsieve::cli
