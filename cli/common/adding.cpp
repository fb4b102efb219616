#include "common/adding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "common/flags.hpp"
#include "common/reading.hpp"
#include "common/shape_flags.hpp"
#include "console/messages.hpp"
#include "console/text.hpp"
#include "failure.hpp"
#include "process.hpp"

namespace bitsieve::cli {
namespace {

constexpr Flag sync_every_flag{.name = "sync-every",
                               .value = "DURATION",
                               .help = "Make the keys so far outlive a power cut, this often"};
constexpr Flag max_fpp_flag{
    .name = "max-fpp", .value = "P", .help = "Stop with status 2 once the filter's rate passes P"};

/// Other writers fill the file too, so the rate is also looked at by the clock.
constexpr auto between_timed_looks = std::chrono::seconds(2);

/// A look costs a few milliseconds. Adding this share of a filter's keys lifts its rate by a tenth.
std::uint64_t keys_between_looks(const Parameters& parameters, std::uint64_t count) {
  const std::uint64_t room = parameters.capacity != 0
                                 ? parameters.capacity
                                 : parameters.bits / std::max(parameters.hashes, 1U) / 2;
  return std::max<std::uint64_t>(std::max(room, count) / 64, 16);
}

/// A growing or expiring filter may take the place of an empty folder.
bool is_vacant(const std::filesystem::path& path) {
  std::error_code reported_by_open;
  return std::filesystem::is_directory(path, reported_by_open)
             ? std::filesystem::is_empty(path, reported_by_open)
             : !std::filesystem::exists(path, reported_by_open);
}

Writer open_writer(const Arguments& arguments) {
  const std::string& file = arguments.operands().front();
  const OpenOptions options = open_options_from(arguments);
  if (arguments.has_any(shape_flags) && is_vacant(file)) {
    return Writer::open_or_create(file_to_make(file), shape_for_new_file(arguments), options);
  }
  return Writer::open_matching(file, given_shape(arguments), options);
}

}  // namespace

std::vector<Flag> adding_flags() { return {sync_every_flag, max_fpp_flag, access_flag}; }

std::string adding_hint(const Error& error, const Arguments& arguments) {
  const bool could_be_made = error.code() == Errc::not_found && !arguments.has_any(shape_flags);
  return could_be_made ? "give a shape, such as -n 1M, to make it" : "";
}

bool warn_if_overfull(const std::string& file, const Info& info) {
  if (!info.over_capacity && !info.saturated) return false;
  const std::string state =
      info.over_capacity ? "over its capacity of " + count_text(info.capacity, "key") : "saturated";
  warn(fmt::format("{}: is {}; its false-positive rate is now {}", file, state,
                   rate_text(info.current_fpp.value_or(1))),
       "rebuild it with a larger -n; a filter made with --grow never fills");
  return true;
}

Adding::Adding(const Arguments& arguments)
    : file_(arguments.operands().front()),
      max_fpp_(arguments.rate(max_fpp_flag)),
      sync_every_(arguments.duration(sync_every_flag)),
      writer_(open_writer(arguments)),
      parameters_(writer_.parameters()),
      expires_(std::filesystem::is_directory(file_) && writer_.info().window),
      watching_(parameters_.kind != Kind::bitmap),
      keys_between_looks_(keys_between_looks(parameters_, 0)) {
  if (max_fpp_) look_at_rate();
}

void Adding::add_each(std::span<const Key> keys, Answers was_new) {
  for (std::size_t first = 0, count = 0; first < keys.size(); first += count) {
    // Only a limit needs a look in the middle of a batch.
    count = std::min<std::size_t>(keys.size() - first,
                                  max_fpp_ ? keys_between_looks_.load() : SIZE_MAX);
    const Answers answers = was_new.subspan(first, count);
    try {
      writer_.add_each(keys.subspan(first, count), answers);
    } catch (Error& error) {
      error.set_key_index(first + error.key_index());
      throw;
    }
    if ((new_since_look_ += std::ranges::count(answers, 1)) >= keys_between_looks_) look_at_rate();
  }
}

void Adding::add_all(std::span<const Key> keys, Answers scratch) {
  if (parameters_.kind == Kind::bitmap || expires_) return writer_.add_all(keys);
  add_each(keys, scratch);
}

void Adding::run(Pipeline& pipeline, Steps steps) {
  const StopOnSignal stop_on_signal(pipeline);
  pipeline.set_form(parameters_.keys);
  steps.progress = [this](const InputTotals& totals) { on_progress(totals); };
  const bool prints_records = static_cast<bool>(steps.deliver);
  if (run_steps(pipeline, std::move(steps), prints_records).keys > 0) look_at_rate();
  if (sync_every_) writer_.sync();
  writer_.close();
}

void Adding::on_progress(const InputTotals& totals) {
  const Clock::time_point now = Clock::now();
  if (sync_every_ && now - last_sync_ >= *sync_every_ && totals.keys != keys_at_sync_) {
    writer_.sync();
    last_sync_ = Clock::now();
    keys_at_sync_ = totals.keys;
  }
  if (now - last_timed_look_ >= between_timed_looks && totals.keys > 0) {
    look_at_rate();
    last_timed_look_ = Clock::now();
  }
}

void Adding::look_at_rate() {
  if (!watching_) return;
  const std::scoped_lock guard(look_mutex_);
  new_since_look_ = 0;
  const Info info = writer_.info();
  const std::uint64_t count = info.count.value_or(info.capacity);
  // With no limit to keep, there is nothing to see until the capacity is near.
  const std::uint64_t spare = max_fpp_ ? 0 : info.capacity - std::min(count, info.capacity);
  keys_between_looks_ = std::max(keys_between_looks(info, count), spare / 2);
  if (max_fpp_ && info.current_fpp > max_fpp_) {
    throw Failure(fmt::format("{}: the false-positive rate is {}, past --max-fpp {}", file_,
                              rate_text(*info.current_fpp), *max_fpp_),
                  "rebuild it with a larger -n, or with --grow");
  }
  warned_ = warned_ || warn_if_overfull(file_, info);
  watching_ = !warned_ || max_fpp_;
}

}  // namespace bitsieve::cli
