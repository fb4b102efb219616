#pragma once

// One copy of the header, to and from its page.

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "bitsieve/shape.hpp"
#include "store/checksums.hpp"

namespace bitsieve::store {

inline constexpr std::uint32_t format_version = 1;
inline constexpr std::size_t generation_offset = 80;

using HeaderPage = std::array<std::byte, page_bytes>;

/// The part that writers change. It shares the first 512 bytes with the checksum, so a write that
/// tears between sectors leaves a valid copy, old or new.
struct Status {
  bool open = false;
  std::uint64_t generation = 1;
  std::uint64_t recoveries = 0;
  std::uint64_t content = 0;  ///< The checksum of the chunk sums; it holds only when sealed.
};

struct Header {
  Parameters parameters;
  Traits traits;
  Status status;
};

/// Whether these first bytes of a page could begin a header.
[[nodiscard]] bool has_magic(std::span<const std::byte> bytes);
/// Whether the magic and the checksum hold.
[[nodiscard]] bool is_intact(const HeaderPage& page);

/// Throws `Errc::invalid_argument` if the labels do not fit.
[[nodiscard]] HeaderPage encode(const Header& header);
/// Takes an intact page. Refuses by name what this release does not know.
[[nodiscard]] Header decode(const HeaderPage& page, const std::filesystem::path& path);

[[nodiscard]] Status status_in(const HeaderPage& page);
/// Keeps every other byte, so optional fields of later releases survive.
[[nodiscard]] HeaderPage with_status(HeaderPage page, const Status& status);

/// Names the content: the parameters that decide answers, and the checksum of the sums.
[[nodiscard]] std::string fingerprint(const Parameters& parameters, std::uint64_t content);

}  // namespace bitsieve::store
