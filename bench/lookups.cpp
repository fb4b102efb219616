#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "bitsieve/shape.hpp"
#include "contender.hpp"
#include "measure.hpp"
#include "sections.hpp"

namespace bench {
namespace {

/// Contenders take turns at this many keys, so that all meet the same noise.
constexpr std::size_t turn_keys = 1'000'000;
constexpr int rounds = 7;
constexpr std::uint64_t headline_capacity = 100'000'000;
constexpr std::array<double, 3> hit_shares{1, 0, 0.5};

/// Nanoseconds a key.
struct Result {
  double add = 0;
  std::array<double, hit_shares.size()> batch{};
  double single = 0;
  double rate = 0;
};

class Race {
 public:
  Race(Contenders contenders, std::uint64_t capacity)
      : contenders_(std::move(contenders)), results_(contenders_.size()), capacity_(capacity) {}

  void fill() {
    for (std::uint64_t first = 0; first < capacity_; first += turn_keys) {
      const Keys keys =
          urls_.in_order(first, std::min<std::uint64_t>(turn_keys, capacity_ - first));
      for (std::size_t i = 0; i < contenders_.size(); ++i) {
        results_[i].add += nanoseconds_each(capacity_, [&] { contenders_[i]->add(keys); });
      }
    }
    for (const auto& contender : contenders_) contender->finish();
  }

  /// Also warms every filter, which for ours includes the first read's check of each page.
  void measure_rates(double fpp) {
    const auto turns = static_cast<int>(std::clamp(30 / fpp / turn_keys, 3.0, 30.0));
    for (int turn = 0; turn < turns; ++turn) {
      const Keys keys = urls_.at_random(capacity_, 0, turn_keys);
      for (std::size_t i = 0; i < contenders_.size(); ++i) {
        results_[i].rate +=
            static_cast<double>(contenders_[i]->look_up_batch(keys)) / turns / turn_keys;
      }
    }
  }

  void measure_lookups() {
    for (std::size_t share = 0; share < hit_shares.size(); ++share) {
      const auto times = median_times(hit_shares.at(share), &Contender::look_up_batch);
      for (std::size_t i = 0; i < times.size(); ++i) results_[i].batch.at(share) = times[i];
    }
    const auto times = median_times(0.5, &Contender::look_up_singly);
    for (std::size_t i = 0; i < times.size(); ++i) results_[i].single = times[i];
  }

  /// The last contender is the floor, which has no rate.
  void print() const {
    fmt::print(
        "| Nanoseconds a key | Bits a key | Rate | Add | Hits | Misses | Mix | Mix, singly |\n"
        "| --- | --: | --: | --: | --: | --: | --: | --: |\n");
    for (std::size_t i = 0; i < contenders_.size(); ++i) {
      const Result& result = results_[i];
      const bool is_filter = i + 1 < contenders_.size();
      fmt::print("| {} | {:.1f} | {} | {:.1f} | {:.1f} | {:.1f} | {:.1f} | {:.1f} |\n",
                 contenders_[i]->name(),
                 static_cast<double>(contenders_[i]->bits()) / static_cast<double>(capacity_),
                 is_filter ? fmt::format("{:.1e}", result.rate) : "", result.add, result.batch[0],
                 result.batch[1], result.batch[2], result.single);
    }
  }

  [[nodiscard]] const std::vector<Result>& results() const { return results_; }

 private:
  std::vector<double> median_times(double hit_share, std::uint64_t (Contender::*look_up)(Keys)) {
    std::vector<std::vector<double>> samples(contenders_.size());
    for (int round = 0; round < rounds; ++round) {
      const Keys keys = urls_.at_random(capacity_, hit_share, turn_keys);
      for (std::size_t turn = 0; turn < contenders_.size(); ++turn) {
        // Whoever goes first finds the keys in the cache, so the order rotates.
        const std::size_t i = (turn + round) % contenders_.size();
        std::uint64_t found = 0;
        samples[i].push_back(
            nanoseconds_each(keys.size(), [&] { found = (*contenders_[i].*look_up)(keys); }));
        require(hit_share < 1 || found == keys.size(), "every added key is found");
      }
    }
    std::vector<double> medians(samples.size());
    std::ranges::transform(samples, medians.begin(), median);
    return medians;
  }

  Contenders contenders_;
  std::vector<Result> results_;
  std::uint64_t capacity_;
  Urls urls_;
};

void report_targets(const Result& built, const Result& shared, std::span<const Result> boosts) {
  const auto fastest = [&](auto time) { return time(std::ranges::min(boosts, {}, time)); };
  const double add = fastest([](const Result& result) { return result.add; });
  const double batch = fastest([](const Result& result) { return result.batch[2]; });
  const double single = fastest([](const Result& result) { return result.single; });
  const char* const unit = "× Boost's fastest";
  report_target("Batch lookup", built.batch[2] / batch, Bound::at_most, 0.9, unit);
  report_target("Batch add, private file", built.add / add, Bound::at_most, 1.0, unit);
  report_target("Batch add-if-new, shared", shared.add / add, Bound::at_most, 2.0, unit);
  report_target("Single lookup", built.single / single, Bound::at_most, 1.1, unit);
}

}  // namespace

void lookups(std::uint64_t capacity, double fpp, bool lean) {
  const bitsieve::Shape shape{.capacity = capacity, .fpp = fpp};
  const std::uint64_t bits = bitsieve::plan(shape).bits;
  Contenders contenders;
  contenders.push_back(bitsieve_built("bitsieve, built", "built.bloom", shape));
  if (!lean) contenders.push_back(bitsieve_shared("bitsieve, shared", "shared.bloom", shape));
  Contenders boosts = boost_blooms(bits, fpp);
  const std::size_t boost_count = lean ? 1 : boosts.size();
  std::move(boosts.begin(), boosts.begin() + static_cast<std::ptrdiff_t>(boost_count),
            std::back_inserter(contenders));
  boosts.clear();
  if (auto peer = lean ? nullptr : libbloom(capacity, fpp)) contenders.push_back(std::move(peer));
  contenders.push_back(floor(bits));

  Race race(std::move(contenders), capacity);
  race.fill();
  race.measure_rates(fpp);
  race.measure_lookups();
  fmt::print("### {} MB: {} keys at {:g}\n\n", (bits / 8 + 500'000) / 1'000'000, capacity, fpp);
  race.print();
  if (capacity == headline_capacity && !lean) {
    const std::span results(race.results());
    report_targets(results[0], results[1], results.subspan(2, boost_count));
  }
}

}  // namespace bench
