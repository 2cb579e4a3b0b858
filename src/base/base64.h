#pragma once

// Base64 encoding and decoding.

#include <optional>
#include <string>
#include <string_view>

namespace firn {

std::string base64_encode(std::string_view bytes);
/// Decodes Base64, skipping white space. Returns nothing if the text is not Base64.
std::optional<std::string> base64_decode(std::string_view input);

}  // namespace firn
