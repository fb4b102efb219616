#include "os/mapping.hpp"

#include <sys/mman.h>

#include <boost/interprocess/mapped_region.hpp>
#include <system_error>

#include "bitsieve/error.hpp"

namespace bitsieve::os {
namespace {

namespace ipc = boost::interprocess;

/// Lets Boost map a descriptor of ours: its own `file_mapping` would leak across `exec`.
struct Mappable {
  int descriptor;

  [[nodiscard]] ipc::mapping_handle_t get_mapping_handle() const {
    return ipc::ipcdetail::mapping_handle_from_file_handle(descriptor);
  }
};

std::unique_ptr<ipc::mapped_region> map(const File& file, Mode mode, std::uint64_t length) {
  std::unique_ptr<ipc::mapped_region> region;
  require(file.call(Op::map, {0, length}), [&] {
    try {
      region = std::make_unique<ipc::mapped_region>(
          Mappable{file.descriptor()}, mode == Mode::read ? ipc::read_only : ipc::read_write, 0,
          length);
      return 0;
    } catch (const ipc::interprocess_exception& error) {
      errno = error.get_native_error();
      return -1;
    }
  });
  return region;
}

/// The system's pages may be larger than the file's.
Extent from_system_page(Extent extent) {
  const std::uint64_t slack = extent.offset % ipc::mapped_region::get_page_size();
  return {extent.offset - slack, extent.length + slack};
}

}  // namespace

Mapping::Mapping(const File& file, Mode mode, std::uint64_t length)
    : file_(file),
      region_(map(file, mode, length)),
      data_(static_cast<std::byte*>(region_->get_address())),
      length_(length) {}

Mapping::~Mapping() = default;

void Mapping::sync(Extent extent) const {
  const Extent pages = from_system_page(extent);
  require(file_.call(Op::sync, extent),
          [&] { return ::msync(data_ + pages.offset, pages.length, MS_SYNC); });
}

void Mapping::lock_in_memory() const {
  if (attempt(file_.call(Op::map, {0, length_}), [&] { return ::mlock(data_, length_); }) == 0) {
    return;
  }
  const int error_number = errno;
  throw Error(
      Errc::io, file_.path(),
      "cannot lock in memory (see ulimit -l): " + std::generic_category().message(error_number),
      error_number);
}

void Mapping::expect_random() const { advise({0, length_}, MADV_RANDOM); }

void Mapping::expect_dense() const {
  advise({0, length_}, MADV_NORMAL);
  advise({0, length_}, MADV_HUGEPAGE);
}

void Mapping::will_need(Extent extent) const { advise(extent, MADV_WILLNEED); }

void Mapping::populate(Extent extent) const { advise(extent, MADV_POPULATE_READ); }

void Mapping::advise(Extent extent, int advice) const {
  const Extent pages = from_system_page(extent);
  ::madvise(data_ + pages.offset, pages.length, advice);
}

}  // namespace bitsieve::os
