#include "bitsieve/detail/relocate.hpp"

#include "os/rename.hpp"
#include "series/occupant.hpp"

namespace bitsieve::detail {

// Writers are kept out as for a replacement. One who waits for the filter meanwhile finds it gone.
void relocate(const std::filesystem::path& from, const std::filesystem::path& to) {
  const os::Target source(from);
  const os::Target destination = os::Target::to_make(to);
  const auto held = series::Occupant::lock(source, Replace::anything);
  os::rename_if_absent(source, destination);
}

}  // namespace bitsieve::detail
