#pragma once

#include <filesystem>

#include "bitsieve/files.hpp"
#include "store/image.hpp"

namespace bitsieve::store {

/// Checks both headers, the sums and every page.
[[nodiscard]] Verification verify(const Image& image, const ScanOptions& options);

/// Describes a file that is ours, but that `Image` refused as damaged or cut short.
[[nodiscard]] Verification describe_wreck(const std::filesystem::path& path);

}  // namespace bitsieve::store
