#include "kind/kind.hpp"

#include <cmath>

namespace bitsieve {
namespace {

/// A full filter's estimate has a standard error of about 0.3 sqrt(n), and sampling adds 0.1%.
/// Five of each keep a filter that is just at its capacity from raising the alarm.
bool is_over(std::optional<std::uint64_t> count, std::uint64_t capacity) {
  if (capacity == 0) return false;
  const auto limit = static_cast<double>(capacity);
  return !count || static_cast<double>(*count) > limit * 1.005 + 1.5 * std::sqrt(limit);
}

}  // namespace

Info FileSieve::info(Counting counting) const {
  const store::Image& image = store_->image();
  const auto [status, state] = image.health();
  const store::Census census =
      store::take_census(*store_, image.traits().rising ? counting : Counting::exact);
  const Estimate estimate = rules_.estimate(image.parameters(), census);

  Info info{image.parameters()};
  info.state = state;
  info.recoveries = status.recoveries;
  info.format_version = store::format_version;
  info.file_bytes = image.geometry().file_bytes();
  info.set_bits = census.set_bits;
  info.count = estimate.count;
  info.current_fpp = estimate.fpp;
  info.over_capacity = is_over(estimate.count, info.capacity);
  info.saturated = estimate.fpp > std::max(0.5, info.fpp);
  if (state == State::sealed) info.fingerprint = store::fingerprint(info, status.content);
  return info;
}

}  // namespace bitsieve
