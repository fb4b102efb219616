#include "series/folder.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "os/folder.hpp"
#include "os/staged_file.hpp"

namespace bitsieve::series {
namespace {

constexpr std::string_view layer_prefix = "layer-";
constexpr std::size_t fewest_digits = 6;

std::string layer_name(std::uint64_t number) {
  std::string digits = std::to_string(number);
  digits.insert(0, fewest_digits - std::min(digits.size(), fewest_digits), '0');
  return std::string(layer_prefix) + digits + ".bloom";
}

std::optional<std::uint64_t> layer_number(const std::string& name) {
  if (!name.starts_with(layer_prefix)) return std::nullopt;
  std::uint64_t number = 0;
  std::from_chars(name.data() + layer_prefix.size(), name.data() + name.size(), number);
  return name == layer_name(number) ? std::optional(number) : std::nullopt;
}

}  // namespace

std::filesystem::path Folder::layer(std::uint64_t number) const {
  return path_ / layer_name(number);
}

bool Folder::holds_series() const {
  // Other programs have files named "manifest" too, so only a layer tells. One is always there, but
  // a listing may miss it while a writer swaps it for another.
  if (!os::is_folder(path_)) return false;
  if (os::identity_at(manifest()) && os::identity_at(counters())) return true;
  return std::ranges::any_of(
      os::names_in(path_), [](const std::string& name) { return layer_number(name).has_value(); });
}

void Folder::require_series() const {
  if (!holds_series()) {
    throw Error(Errc::foreign, path_, "is a folder, but not a growing or expiring filter");
  }
}

bool Folder::owns(const std::string& name) const {
  return path_ / name == manifest() || path_ / name == counters() || layer_number(name) ||
         (name.starts_with(".bitsieve-") && name.ends_with(".tmp"));
}

Manifest Folder::read() const {
  if (!os::identity_at(manifest())) throw Error(Errc::damaged, manifest(), "is missing");
  const os::File file = os::File::open(manifest(), os::Mode::read);
  std::vector<std::byte> bytes(std::min<std::uint64_t>(file.size(), largest_manifest));
  file.read(0, bytes);
  return decode(bytes, manifest());
}

void Folder::write(const Manifest& listed) const {
  os::StagedFile staged(manifest());
  if (os::identity_at(manifest())) {
    staged.inherit_permissions(os::File::open(manifest(), os::Mode::read));
  }
  staged.file().write(0, encode(listed));
  staged.file().sync();
  staged.publish_replacing();
}

void Folder::sweep(const Manifest& listed) const {
  for (const std::string& name : os::names_in(path_)) {
    const std::optional<std::uint64_t> number = layer_number(name);
    if (number && std::ranges::count(listed.layers, *number, &Entry::number) == 0) {
      os::remove_file(path_ / name);
    }
  }
}

bool Folder::has_unlisted(const Manifest& earlier) const {
  return !earlier.layers.empty() && read().layers.front().number > earlier.layers.front().number;
}

}  // namespace bitsieve::series
