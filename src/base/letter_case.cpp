#include "base/letter_case.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace firn {

// utf8proc has only the simple mapping. A letter whose capital is several letters also folds to several, and their
// capitals are the ones wanted.
std::string full_upper(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; })) return ascii_upper(text);
  std::string result;
  for (const char32_t character : utf8::decode(text)) {
    const auto code = static_cast<utf8proc_int32_t>(character);
    std::array<utf8proc_int32_t, 3> folded{};
    const utf8proc_ssize_t count =
        utf8proc_decompose_char(code, folded.data(), std::ssize(folded), UTF8PROC_CASEFOLD, nullptr);
    if (count < 2 || utf8proc_category(code) == UTF8PROC_CATEGORY_LU) {
      utf8::append(result, static_cast<char32_t>(utf8proc_toupper(code)));
      continue;
    }
    std::for_each_n(folded.begin(), std::min(count, std::ssize(folded)), [&](utf8proc_int32_t letter) {
      utf8::append(result, static_cast<char32_t>(utf8proc_toupper(letter)));
    });
  }
  return result;
}

}  // namespace firn
