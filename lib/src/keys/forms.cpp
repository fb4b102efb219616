#include "keys/forms.hpp"

#include <charconv>

#include "bitsieve/detail/excerpt.hpp"
#include "bitsieve/error.hpp"
#include "keys/fields.hpp"
#include "keys/url.hpp"

namespace bitsieve::keys {
namespace {

void decode_hex(Key key, std::string& bytes) {
  const std::string_view digits = trimmed(key.bytes());
  if (digits.size() % 2 != 0) {
    const bool is_hex =
        digits.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
    refuse(key, is_hex ? "has an odd number of hex digits" : "is not hex digits");
  }
  bytes.resize(digits.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* const pair = &digits[2 * i];
    unsigned char byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) refuse(key, "is not hex digits");
    bytes[i] = static_cast<char>(byte);
  }
}

/// Each field follows its length, so that no two lists of fields give the same bytes.
void frame_fields(Key key, KeyForm form, std::string& framed) {
  std::string scratch;
  for (std::string_view packed = key.bytes(); !packed.empty();) {
    const std::string_view field = normalised(unpack_field(packed), form, scratch);
    append_number<std::uint64_t>(framed, field.size());
    framed.append(field);
  }
}

}  // namespace

std::string_view normalised(Key key, KeyForm form, std::string& scratch) {
  scratch.clear();
  if (key.type() == Key::Type::fields) {
    frame_fields(key, form, scratch);
  } else if (form == KeyForm::integer || form == KeyForm::ipv4) {
    append_number(scratch, integer_of(key, form));
  } else if (form == KeyForm::int32) {
    append_number(scratch, static_cast<std::uint32_t>(integer_of(key, form)));
  } else if (key.is_integer()) {
    if (form > KeyForm::lower) refuse(key, "is an integer, but this key form takes text");
    scratch = text_of(key);
  } else if (form == KeyForm::lower) {
    lower_ascii(scratch = trimmed(key.bytes()));
  } else if (form == KeyForm::domain) {
    return domain_of(key.bytes(), scratch);
  } else if (form == KeyForm::url) {
    if (is_normal_url(key.bytes())) return key.bytes();
    spell_url(key.bytes(), scratch);
  } else if (form == KeyForm::hex) {
    decode_hex(key, scratch);
  } else if (form == KeyForm::utf16) {
    encode_utf16(key, scratch);
  } else {
    return form == KeyForm::text ? trimmed(key.bytes()) : key.bytes();
  }
  return scratch;
}

std::string text_of(Key key) {
  if (key.type() == Key::Type::natural) return std::to_string(key.integer());
  if (key.is_integer()) return std::to_string(static_cast<std::int64_t>(key.integer()));
  return std::string(key.bytes());
}

void refuse(Key key, std::string_view reason) {
  std::string quoted = "a key of several fields";
  if (key.is_integer()) {
    quoted = text_of(key);
  } else if (key.type() == Key::Type::bytes) {
    quoted = detail::excerpt(key.bytes());
  }
  throw Error(Errc::bad_key, {}, quoted + " " + std::string(reason));
}

}  // namespace bitsieve::keys
