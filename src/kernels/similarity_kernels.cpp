// How alike two texts are, in spelling or in sound.

#include <utf8proc.h>

#include <numeric>
#include <utility>

#include "base/strings.h"
#include "kernels/kernel.h"

namespace firn::kernels {
namespace {

using plan::Function;
using Text = std::string_view;

/// A comparison's cost is the product of the lengths, and a kernel cannot be cancelled.
void require_comparable(std::size_t left, std::size_t right) {
  constexpr std::size_t kLargestProduct = 10'000'000'000;
  if (left * right > kLargestProduct) {
    throw Error(errc::kTooLong,
                "Strings are too long to compare: the product of their lengths can be at most 10 billion");
  }
}

std::int64_t edit_distance(Text left, Text right) {
  const std::u32string target = utf8::decode(right);
  require_comparable(utf8::length(left), target.size());
  std::vector<std::int64_t> costs(target.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char32_t c : utf8::decode(left)) {
    std::int64_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i) {
      const std::int64_t substituted = diagonal + (c == target[i - 1] ? 0 : 1);
      diagonal = std::exchange(costs[i], std::min({substituted, costs[i] + 1, costs[i - 1] + 1}));
    }
  }
  return costs.back();
}

std::u32string folded(Text text) {
  std::u32string characters = utf8::decode(text);
  for (char32_t& c : characters) c = static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(c)));
  return characters;
}

double jaro(const std::u32string& a, const std::u32string& b) {
  require_comparable(a.size(), b.size());
  const std::size_t reach = std::max<std::size_t>(std::max(a.size(), b.size()) / 2, 1) - 1;
  std::vector<bool> taken(b.size());
  std::u32string matched;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = i - std::min(i, reach); j < std::min(i + reach + 1, b.size()); ++j) {
      if (taken[j] || a[i] != b[j]) continue;
      taken[j] = true;
      matched += a[i];
      break;
    }
  }
  if (matched.empty()) return 0;
  std::size_t displaced = 0;
  for (std::size_t j = 0, next = 0; j < b.size(); ++j) {
    if (taken[j] && b[j] != matched[next++]) ++displaced;
  }
  const auto share = [](std::size_t part, std::size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  const std::size_t count = matched.size();
  return (share(count, a.size()) + share(count, b.size()) + share(count - (displaced / 2), count)) / 3;
}

std::int64_t jaro_winkler(Text left, Text right) {
  constexpr double kBoostAbove = 0.7;
  constexpr double kRoundingSlack = 1e-9;
  const std::u32string a = folded(left);
  const std::u32string b = folded(right);
  double score = jaro(a, b);
  const auto prefix = std::min<std::ptrdiff_t>(std::ranges::mismatch(a, b).in1 - a.begin(), 4);
  if (score > kBoostAbove) score += static_cast<double>(prefix) * (1 - score) / 10;
  return static_cast<std::int64_t>((score * 100) + kRoundingSlack);
}

/// With `keep_second`, a second letter that has the code of the first is not dropped.
std::string soundex(Text text, bool keep_second) {
  constexpr Text kCodes = "0123012-02245501262301-202";  // From A to Z. H and W do not part two equal codes.
  const auto code_of = [&](char c) {
    return is_ascii_letter(c) ? kCodes[static_cast<std::size_t>(ascii_upper(c) - 'A')] : '0';
  };
  if (text.empty()) return "0000";
  const Text first = utf8::prefix(text, 1);
  std::string digits;
  char previous = keep_second ? '0' : code_of(text.front());
  for (const char c : text.substr(first.size())) {
    const char code = code_of(c);
    if (code == '-') continue;
    if (code != '0' && code != previous) digits += code;
    previous = code;
  }
  digits.resize(3, '0');
  return ascii_upper(first) + digits;
}

}  // namespace

Kernels similarity_kernels() {
  return {kernel(Function::EditDistance, edit_distance), kernel(Function::JaroWinkler, jaro_winkler),
          kernel(Function::Soundex, soundex)};
}

}  // namespace firn::kernels
