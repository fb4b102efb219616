#include "bitmap/values.hpp"

#include <string>

#include "bitsieve/error.hpp"

namespace bitsieve::bitmap {
namespace {

std::string shown(Key key) {
  constexpr std::size_t most_shown = 64;
  if (key.type() == Key::Type::natural) return std::to_string(key.integer());
  if (key.is_integer()) return std::to_string(static_cast<std::int64_t>(key.integer()));
  return std::string(keys::trimmed(key.bytes()).substr(0, most_shown));
}

}  // namespace

std::uint64_t Values::one(Key key) const {
  return parsed(key,
                [&] {
                  const std::uint64_t value = to_look_up(key);
                  return Interval{value, value};
                })
      .first;
}

Interval Values::one_or_range(Key key) const {
  return parsed(key, [&] { return keys::interval_of(key, form_); });
}

Interval Values::checked(Interval interval) const {
  if (interval.first > interval.last) {
    throw Error(Errc::invalid_argument, {},
                "the range " + std::to_string(interval.first) + "-" +
                    std::to_string(interval.last) + " runs backwards");
  }
  if (interval.last >= bits_) refuse(std::to_string(interval.last) + " is out of range");
  return interval;
}

template <class Parse>
Interval Values::parsed(Key key, Parse parse) const {
  Interval interval{};
  try {
    interval = parse();
  } catch (const Error& error) {
    refuse(error.cause());
  }
  if (interval.first >= bits_ || interval.last >= bits_) refuse(shown(key) + " is out of range");
  return interval;
}

void Values::refuse(const std::string& cause) const {
  throw Error(Errc::bad_key, {},
              cause + "; this bitmap of " + std::to_string(bits_) + " bits holds " +
                  (form_ == KeyForm::ipv4 ? "the addresses numbered " : "the integers ") + "0 to " +
                  std::to_string(bits_ - 1));
}

}  // namespace bitsieve::bitmap
