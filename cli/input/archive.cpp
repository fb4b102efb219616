#include "archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstring>
#include <utility>
#include <vector>

#include "failure.hpp"

namespace bitsieve::cli {
namespace {

/// libarchive gives a member no name at all if the thread's locale cannot spell it.
class Utf8Names {
 public:
  Utf8Names() {
    static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = ::uselocale(utf8);
  }
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;
  ~Utf8Names() { ::uselocale(before_); }

 private:
  locale_t before_;
};

class Archive final : public Source {
 public:
  /// Without `has_members`, it only decompresses.
  Archive(std::string path, std::uint64_t size, bool has_members)
      : path_(std::move(path)), size_(size) {
    constexpr std::size_t read_bytes = 64 << 10;
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_zstd,
          archive_read_support_filter_xz, archive_read_support_filter_bzip2,
          archive_read_support_format_raw, archive_read_support_format_empty}) {
      support(archive_.get());
    }
    if (has_members) {
      archive_read_support_format_zip(archive_.get());
      archive_read_support_format_7zip(archive_.get());
    }
    const Utf8Names names;
    check(archive_read_open_filename(archive_.get(), path_.c_str(), read_bytes));
    read_header();
  }

  /// How it is packed, in libarchive's codes.
  [[nodiscard]] std::vector<int> filters() const {
    std::vector<int> codes;
    for (int i = 0; i < archive_filter_count(archive_.get()); ++i) {
      const int code = archive_filter_code(archive_.get(), i);
      if (code != ARCHIVE_FILTER_NONE) codes.push_back(code);
    }
    return codes;
  }

  /// Whether it starts as a zip or 7z file. libarchive's own test takes "PK00417" for one.
  [[nodiscard]] bool read_signature() {
    std::array<char, 8> bytes{};
    if (entry_ != nullptr) archive_read_data(archive_.get(), bytes.data(), bytes.size());
    const std::string_view start(bytes.data(), bytes.size());
    return std::ranges::any_of(
        std::array{"PK\3\4", "PK\5\6", "PK\7\10", "PK00PK\3\4", "7z\xBC\xAF\x27\x1C"},
        [&](const char* signature) { return start.starts_with(signature); });
  }

  [[nodiscard]] bool is_one_stream() const {
    const int format = archive_format(archive_.get());
    return format == ARCHIVE_FORMAT_RAW || format == ARCHIVE_FORMAT_EMPTY;
  }

  std::optional<std::string> next_stream() override {
    const Utf8Names names;
    const bool is_first = !std::exchange(begun_, true);
    if (is_first && entry_ == nullptr) return path_;  // An empty archive reads as an empty file.
    if (!is_first && entry_ != nullptr) read_header();
    for (; entry_ != nullptr; read_header()) {
      if (is_one_stream()) return path_;
      const char* const stored_name = archive_entry_pathname(entry_);
      const std::string name = stored_name != nullptr ? stored_name : "a member";
      // The Finder adds binary files of its own to each archive that it makes.
      if (name.starts_with("__MACOSX/") || name.ends_with(".DS_Store")) continue;
      if (archive_entry_filetype(entry_) == AE_IFREG) return path_ + "(" + name + ")";
    }
    // libarchive passes over what follows a whole stream, even the start of another.
    if (is_one_stream() && position() < size_)
      refuse_archive(path_, "bytes are left over at its end");
    return std::nullopt;
  }

  std::optional<std::size_t> read(std::span<char> room) override {
    if (entry_ == nullptr) return 0;
    const la_ssize_t count = archive_read_data(archive_.get(), room.data(), room.size());
    check(count);
    return count;
  }

  [[nodiscard]] std::uint64_t position() const override {
    return archive_filter_bytes(archive_.get(), -1);
  }

 private:
  void read_header() {
    const int result = archive_read_next_header(archive_.get(), &entry_);
    if (result == ARCHIVE_EOF) entry_ = nullptr;
    if (result != ARCHIVE_WARN) check(result);  // A warning is about the member's name.
  }

  void check(la_ssize_t result) const {
    if (result >= 0) return;
    if (archive_read_has_encrypted_entries(archive_.get()) > 0) {
      throw Failure(path_ + ": is encrypted", "unpack it first, with its password");
    }
    const char* const cause = archive_error_string(archive_.get());
    if (cause != nullptr && std::strstr(cause, "requires too much memory") != nullptr) {
      throw Failure(path_ + ": was packed with a window of over 128 MiB, by 'zstd --long'",
                    "pipe it in with 'zstd -dc --long=31 " + path_ + "'");
    }
    refuse_archive(path_, cause);
  }

  std::string path_;
  std::uint64_t size_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
  bool begun_ = false;
};

}  // namespace

void refuse_archive(const std::string& path, const char* cause) {
  throw Failure(path + ": cannot unpack it: " + (cause != nullptr ? cause : "it ends too soon"),
                "the archive may be cut off or damaged; fetch it again");
}

std::unique_ptr<Source> open_unpacked(const std::string& path, std::uint64_t size,
                                      const StopRequest& stop) {
  // A zip file may start with a program that unpacks it.
  const bool has_members = Archive(path, size, false).read_signature() || path.ends_with(".zip");
  auto archive = std::make_unique<Archive>(path, size, has_members);
  const std::vector<int> filters = archive->filters();
  if (archive->is_one_stream() && filters.empty()) return open_plain(path, stop);
  if (archive->is_one_stream() && filters == std::vector{ARCHIVE_FILTER_GZIP}) {
    return open_gzip(path, open_plain(path, stop));
  }
  if (std::ranges::count(filters, ARCHIVE_FILTER_GZIP) != 0) {
    throw Failure(path + ": is packed twice, once by gzip, whose checksum would go unread",
                  "unpack the outer layer first");
  }
  return archive;
}

}  // namespace bitsieve::cli
