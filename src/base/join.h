#pragma once

// Joins the items of a range into one string.

#include <functional>
#include <string>
#include <string_view>

namespace firn {

/// Returns the text of each item, with `separator` between them.
template <class Range, class ToText = std::identity>
std::string join_text(const Range& items, std::string_view separator, ToText to_text = {}) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += std::invoke(to_text, item);
    first = false;
  }
  return text;
}

}  // namespace firn
