#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

#include "bitsieve/shape.hpp"
#include "keys/digest.hpp"

namespace bitsieve::keys {

/// Applies a file's key form, then its hash.
class Hasher {
 public:
  explicit Hasher(const Parameters& parameters);

  /// Throws `Errc::bad_key`.
  [[nodiscard]] Digest operator()(Key key) const {
    if (!is_plain(key)) [[unlikely]] {
      return digest_any(key);
    }
    const std::uint64_t hash = XXH3_64bits(key.bytes().data(), key.bytes().size());
    return {hash, hash};
  }

 private:
  /// The usual case, worth having inline: the default hash and seed, and nothing to normalise.
  [[nodiscard]] bool is_plain(Key key) const {
    if (!has_defaults_ || key.type() != Key::Type::bytes) return false;
    if (form_ == KeyForm::bytes) return true;
    const std::string_view text = key.bytes();
    return !text.empty() && static_cast<unsigned char>(text.front()) > ' ' &&
           static_cast<unsigned char>(text.back()) > ' ';
  }

  [[nodiscard]] Digest digest_any(Key key) const;
  [[nodiscard]] Digest hash(std::string_view bytes) const;

  std::uint64_t seed_;
  Hash hash_;
  KeyForm form_;
  bool has_defaults_;
};

}  // namespace bitsieve::keys
