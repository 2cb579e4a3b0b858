// Digests, and conversions between bytes and text.

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <map>

#include "base/base64.h"
#include "base/strings.h"
#include "kernels/kernel.h"

namespace firn::kernels {
namespace {

using plan::Function;
using Text = std::string_view;

unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

/// Each algorithm is fetched once, since OpenSSL would otherwise look it up for each row.
const EVP_MD* algorithm_named(Text name) {
  using Algorithm = std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)>;
  thread_local std::map<std::string, Algorithm, std::less<>> known;
  auto found = known.find(name);
  if (found == known.end()) {
    found =
        known.emplace(name, Algorithm(EVP_MD_fetch(nullptr, std::string(name).c_str(), nullptr), EVP_MD_free)).first;
  }
  return found->second.get();
}

Bytes digest(Text data, Text algorithm) {
  std::string result(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  const EVP_MD* method = algorithm_named(algorithm);
  if (method == nullptr || EVP_Digest(data.data(), data.size(), room_in(result), &size, method, nullptr) != 1) {
    throw Error(errc::kUnsupported, fmt::format("This system's OpenSSL does not offer {}.", algorithm));
  }
  result.resize(size);
  return {std::move(result)};
}

Error unknown_encoding(Text name) {
  return {errc::kInvalidValue, fmt::format("Invalid binary format '{}': it must be HEX, BASE64 or UTF-8", name)};
}

bool is_utf8_name(Text name) { return same_ignoring_case(name, "UTF-8") || same_ignoring_case(name, "UTF8"); }

std::optional<Text> utf8_text(Text bytes, bool lenient) {
  if (utf8::is_valid(bytes)) return bytes;
  if (lenient) return std::nullopt;
  throw Error(errc::kBadEncoding,
              fmt::format("Invalid UTF8 detected in the bytes {}", hex_encode(bytes.substr(0, 100))));
}

std::string encode(Text bytes, Text encoding) {
  if (same_ignoring_case(encoding, "HEX")) return hex_encode(bytes);
  if (same_ignoring_case(encoding, "BASE64")) return base64_encode(bytes);
  if (!is_utf8_name(encoding)) throw unknown_encoding(encoding);
  return std::string(utf8_text(bytes, false).value_or(""));
}

std::optional<Bytes> decode(Text text, Text encoding, bool lenient) {
  if (is_utf8_name(encoding)) return Bytes{std::string(text)};
  const bool hex = same_ignoring_case(encoding, "HEX");
  if (!hex && !same_ignoring_case(encoding, "BASE64")) {
    if (lenient) return std::nullopt;
    throw unknown_encoding(encoding);
  }
  if (std::optional<std::string> bytes = hex ? hex_decode(text) : base64_decode(text)) return Bytes{std::move(*bytes)};
  if (lenient) return std::nullopt;
  throw Error(errc::kBadEncoding,
              fmt::format("The following string is not a legal {}-encoded value: '{}'", ascii_lower(encoding), text));
}

std::string bytes_as_text(Text bytes) {
  std::string text;
  for (const char byte : bytes) utf8::append(text, static_cast<unsigned char>(byte));
  return text;
}

Bytes text_as_bytes(Text text) {
  Bytes result;
  for (const char32_t character : utf8::decode(text)) result.bytes += static_cast<char>(character);
  return result;
}

/// Version 5 of RFC 4122.
std::string name_uuid(Text space, Text name) {
  constexpr std::size_t kSize = 16;
  std::string digits(space);
  std::erase(digits, '-');
  const std::optional<std::string> prefix = hex_decode(digits);
  if (!prefix || prefix->size() != kSize) throw Error(errc::kBadEncoding, fmt::format("Badly formed UUID '{}'", space));
  std::string bytes = digest(*prefix + std::string(name), "SHA1").bytes.substr(0, kSize);
  bytes[6] = static_cast<char>((static_cast<unsigned char>(bytes[6]) & 0x0FU) | 0x50U);
  bytes[8] = static_cast<char>((static_cast<unsigned char>(bytes[8]) & 0x3FU) | 0x80U);
  std::string text = ascii_lower(hex_encode(bytes));
  for (const std::size_t dash : {8U, 13U, 18U, 23U}) text.insert(dash, 1, '-');
  return text;
}

}  // namespace

Kernels encoding_kernels() {
  return {kernel(Function::Digest, digest),
          kernel(Function::Encode, encode),
          kernel(Function::Decode, decode),
          kernel(Function::Utf8Text, utf8_text),
          kernel(Function::BytesAsText, bytes_as_text),
          kernel(Function::TextAsBytes, text_as_bytes),
          kernel(Function::NameUuid, name_uuid)};
}

}  // namespace firn::kernels
