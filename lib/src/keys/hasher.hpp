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
    return of_plain(key);
  }

  /// The usual case, which needs no call: the default hash and seed, and a short key with nothing
  /// to normalise.
  [[nodiscard]] bool is_plain(Key key) const { return is_short_and_normal(key, plain_form_); }
  [[nodiscard]] static Digest of_plain(Key key) {
    const std::uint64_t hash = XXH3_64bits(key.bytes().data(), key.bytes().size());
    return {hash, hash};
  }

 private:
  [[nodiscard]] static bool is_short_and_normal(Key key, KeyForm form) {
    if (key.type() != Key::Type::bytes) return false;
    const std::string_view text = key.bytes();
    if (text.empty() || text.size() > longest_plain) return false;
    return form == KeyForm::bytes ||
           (form == KeyForm::text && static_cast<unsigned char>(text.front()) > ' ' &&
            static_cast<unsigned char>(text.back()) > ' ');
  }

  /// XXH3 needs a loop past this.
  static constexpr std::size_t longest_plain = 128;

  [[nodiscard]] Digest digest_any(Key key) const;
  [[nodiscard]] Digest digest_normalised(Key key) const;
  [[nodiscard]] Digest hash(std::string_view bytes) const;

  std::uint64_t seed_;
  Hash hash_;
  KeyForm form_;
  KeyForm plain_form_;  ///< `form_`, or no form at all with another hash or a seed.
};

}  // namespace bitsieve::keys
