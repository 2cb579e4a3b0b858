// The escapes of URLs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/strings.h"

namespace firn {

/// Resolves each `%XX`, and puts `plus` for each plus sign. The result need not be valid UTF-8.
inline std::string percent_decoded(std::string_view text, char plus = ' ') {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' && i + 2 < text.size() ? hex_decode(text.substr(i + 1, 2)) : std::nullopt;
    plain += byte ? byte->front() : (text[i] == '+' ? plus : text[i]);
    if (byte) i += 2;
  }
  return plain;
}

}  // namespace firn
