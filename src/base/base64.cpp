#include "base/base64.h"

#include <openssl/evp.h>

#include <algorithm>

#include "base/strings.h"

namespace firn {
namespace {

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* writable_bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string base64_encode(std::string_view bytes) {
  std::string text((((bytes.size() + 2) / 3) * 4) + 1, '\0');
  text.resize(
      static_cast<std::size_t>(EVP_EncodeBlock(writable_bytes(text), bytes_of(bytes), static_cast<int>(bytes.size()))));
  return text;
}

std::optional<std::string> base64_decode(std::string_view input) {
  std::string text(input);
  std::erase_if(text, is_ascii_space);
  const std::size_t padding = text.size() - std::min(text.find('='), text.size());
  if (text.size() % 4 != 0 || padding > 2 || (padding != 0 && text.back() != '=')) return std::nullopt;
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(writable_bytes(bytes), bytes_of(text), static_cast<int>(text.size()));
  if (size < 0) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size) - padding);
  return bytes;
}

}  // namespace firn
