#include "keys/hasher.hpp"

#include <string>

#include "keys/forms.hpp"

namespace bitsieve::keys {

Hasher::Hasher(const Parameters& parameters)
    : seed_(parameters.seed),
      hash_(parameters.hash),
      form_(parameters.keys),
      has_defaults_(hash_ == Hash::xxh3_64 && seed_ == 0 &&
                    (form_ == KeyForm::bytes || form_ == KeyForm::text)) {}

Digest Hasher::digest_any(Key key) const {
  if (form_ == KeyForm::integer && key.is_integer()) {
    const std::uint64_t value = key.integer();
    return hash({reinterpret_cast<const char*>(&value), sizeof value});
  }
  std::string scratch;
  return hash(normalised(key, form_, scratch));
}

Digest Hasher::hash(std::string_view bytes) const {
  if (hash_ == Hash::xxh3_128) {
    const XXH128_hash_t wide = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed_);
    return {wide.high64, wide.low64};
  }
  const std::uint64_t narrow = XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed_);
  return {narrow, narrow};
}

}  // namespace bitsieve::keys
