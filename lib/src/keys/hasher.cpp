#include "keys/hasher.hpp"

#include <murmurhash.h>

#include <array>
#include <string>

#include "bitsieve/error.hpp"
#include "keys/forms.hpp"

namespace bitsieve::keys {
namespace {

Digest murmur3_128(std::string_view bytes) {
  if (bytes.size() > INT32_MAX) {
    throw Error(Errc::bad_key, {}, "a key of a Guava filter must be shorter than 2 GiB");
  }
  std::array<std::uint64_t, 2> words{};
  lmmh_x64_128(bytes.data(), static_cast<unsigned>(bytes.size()), 0, words.data());
  return {.high = words[1], .low = words[0]};
}

Digest fnv1_64(std::string_view bytes) {
  std::uint64_t hash = 14695981039346656037U;
  for (const char byte : bytes) hash = (hash * 1099511628211U) ^ static_cast<unsigned char>(byte);
  // Builds share digests out by their top bits, which FNV leaves alike for short keys.
  return {.high = draw({hash, hash}, 0), .low = hash};
}

}  // namespace

Hasher::Hasher(const Parameters& parameters)
    : seed_(parameters.seed),
      hash_(parameters.hash),
      form_(parameters.keys),
      plain_form_(hash_ == Hash::xxh3_64 && seed_ == 0 ? form_ : KeyForm{}) {}

[[gnu::flatten]] Digest Hasher::digest_any(Key key) const {
  if (hash_ != Hash::xxh3_128 || seed_ != 0 || !is_short_and_normal(key, form_))
    return digest_normalised(key);
  const XXH128_hash_t wide = XXH3_128bits(key.bytes().data(), key.bytes().size());
  return {wide.high64, wide.low64};
}

[[gnu::noinline]] Digest Hasher::digest_normalised(Key key) const {
  if (form_ == KeyForm::integer && key.is_integer()) {
    const std::uint64_t value = key.integer();
    return hash({reinterpret_cast<const char*>(&value), sizeof value});
  }
  std::string scratch;
  return hash(normalised(key, form_, scratch));
}

Digest Hasher::hash(std::string_view bytes) const {
  if (hash_ == Hash::murmur3_128) return murmur3_128(bytes);
  if (hash_ == Hash::fnv1_64) return fnv1_64(bytes);
  if (hash_ == Hash::xxh3_128) {
    const XXH128_hash_t wide = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed_);
    return {wide.high64, wide.low64};
  }
  const std::uint64_t narrow = XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed_);
  return {narrow, narrow};
}

}  // namespace bitsieve::keys
