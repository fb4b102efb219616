#pragma once

#include <filesystem>

#include "bitsieve/reader.hpp"
#include "bitsieve/writer.hpp"

namespace bitsieve {

/// A `Reader` that refuses any file but a Bloom filter, with `Errc::mismatch`.
class BloomReader : public Reader {
 public:
  [[nodiscard]] static BloomReader open(const std::filesystem::path& path,
                                        const OpenOptions& options = {});

 private:
  using Reader::follow;
  using Reader::Reader;
};

/// A `Writer` that refuses any file but a Bloom filter, with `Errc::mismatch`.
class BloomWriter : public Writer {
 public:
  [[nodiscard]] static BloomWriter open(const std::filesystem::path& path,
                                        const OpenOptions& options = {});
  [[nodiscard]] static BloomWriter open_or_create(const std::filesystem::path& path,
                                                  const Shape& shape,
                                                  const OpenOptions& options = {});

 private:
  using Writer::open_matching;
  using Writer::Writer;
};

}  // namespace bitsieve
