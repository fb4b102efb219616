#pragma once

// For the Redis module. Not part of the API.
//
// Takes a filter over from the dump that RedisBloom's BF.SCANDUMP gives: a header, and a body that
// is the layers' bits, oldest first.

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "bitsieve/error.hpp"

namespace bitsieve::detail {

struct RedisBloomHeader {
  struct Layer {
    std::uint64_t bytes = 0;  ///< In the body.
    std::uint64_t bits = 0;   ///< In use, from the first of those bytes on.
    std::uint32_t hashes = 0;
    std::uint64_t capacity = 0;
    double fpp = 0;
  };

  std::uint64_t items = 0;
  bool grows = false;
  std::uint32_t expansion = 0;
  std::vector<Layer> layers{};

  /// Throws `Errc::foreign`, or `Errc::unsupported` for a filter that no file can stand for.
  [[nodiscard]] static RedisBloomHeader parse(std::string_view bytes);
  [[nodiscard]] std::uint64_t body_bytes() const;
};

/// Makes a filter of the layout `redis` that gives the dump's answer for every key: a growing
/// filter if the dump's grows, and otherwise a single file. The destination must not exist.
void import_redis_bloom(const RedisBloomHeader& header, const std::filesystem::path& body,
                        const std::filesystem::path& destination);

}  // namespace bitsieve::detail
