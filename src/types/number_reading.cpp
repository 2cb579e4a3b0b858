#include "types/number_reading.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>

#include "base/strings.h"
#include "types/number_writing.h"
#include "types/value_text.h"

namespace firn {
namespace {

constexpr std::string_view kExponentPattern = "(e[+-]?[0-9]{1,5})";

std::string literal_pattern(std::string_view literal) {
  std::string pattern = " *";
  for (const char32_t c : utf8::decode(literal))
    pattern += c == U' ' ? " *" : fmt::format("\\x{{{:X}}}", static_cast<std::uint32_t>(c));
  return pattern + " *";
}

std::string inner_pattern(const NumberFormat& format, std::size_t offset) {
  const auto found = format.inner.find(offset);
  return found == format.inner.end() ? "" : literal_pattern(found->second);
}

/// Leading digits may be missing, up to the first `0` or literal. So may separators.
std::string whole_pattern(const NumberFormat& format) {
  if (format.whole.empty()) return "(0?)";
  std::string closed;
  std::string open;
  bool is_required = false;
  for (std::size_t i = 0; i < format.whole.size(); ++i) {
    const auto inner = format.inner.find(i);
    if (inner != format.inner.end() && inner->second.empty()) {
      open += " *";
    } else if (inner != format.inner.end()) {
      closed += '(' + open + (is_required ? ")" : ")?") + literal_pattern(inner->second);
      open.clear();
      is_required = true;
    }
    if (format.whole[i] == ',') {
      open += ",?";
      continue;
    }
    if (!is_required && !open.empty()) open.insert(0, "(?:").append(")?");
    open += format.hex ? "[0-9a-f]" : "[0-9]";
    is_required = is_required || format.whole[i] == '0';
  }
  return closed + '(' + open + (format.blank_zero && !is_required ? ")?" : ")");
}

/// Digits may be missing after the last `0`, and the point too if there is no `0`.
std::string fraction_pattern(const NumberFormat& format) {
  if (!format.point) return "";
  const std::size_t required = format.fraction.find_last_of('0') + 1;
  std::string pattern = inner_pattern(format, format.whole.size()) + "(?:(\\.)";
  for (std::size_t i = 0; i < format.fraction.size(); ++i)
    pattern += inner_pattern(format, format.whole.size() + 1 + i) + (i < required ? "([0-9])" : "([0-9]?)");
  return pattern + (required > 0 ? ")" : ")?");
}

std::string magnitude_pattern(const NumberFormat& format) {
  using enum NumberFormat::Notation;
  if (format.notation == Fixed) {
    return whole_pattern(format) + fraction_pattern(format) + inner_pattern(format, format.places().size()) +
           (format.exponent_letters > 0 ? " *" + std::string(kExponentPattern) : "");
  }
  std::string digits = R"(([0-9]+\.?[0-9]*|\.[0-9]+))";
  if (format.notation == Positional) return digits;
  return digits + std::string(kExponentPattern) + (format.notation == Shorter ? "?" : "");
}

std::optional<std::string> hex_as_decimal(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  Int128 number = 0;
  for (const char c : text) {
    const int digit = is_ascii_digit(c) ? c - '0' : ascii_lower(c) - 'a' + 10;
    if (__builtin_mul_overflow(number, 16, &number)) return std::nullopt;
    number += digit;
  }
  return text.empty() ? std::nullopt : std::optional(number_text(negative ? -number : number));
}

/// Reads one alternative of a format.
class NumberReader {
 public:
  explicit NumberReader(std::string_view format) : written_(format), is_automatic_(same_ignoring_case(format, "AUTO")) {
    if (is_automatic_) return;
    format_ = parse_number_format(format);
    pattern_ = std::make_unique<RE2>(number_pattern(format_), RE2::Quiet);
  }

  [[nodiscard]] std::optional<std::string> read(std::string_view text) const {
    if (is_automatic_) return parse_float(trimmed(text)) ? std::optional<std::string>(trimmed(text)) : std::nullopt;
    std::optional<std::string> plain = read_lax(trimmed(text));
    if (!plain || !format_.exact || format_.is_minimal()) return plain;
    // FX takes only what the format would write.
    const std::optional<Decimal> number = parse_decimal(*plain);
    return number && same_ignoring_case(format_number(*number, written_), text) ? plain : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<std::string> read_lax(std::string_view text) const {
    std::vector<re2::StringPiece> groups(static_cast<std::size_t>(pattern_->NumberOfCapturingGroups() + 1));
    if (!pattern_->Match(text, 0, text.size(), RE2::ANCHOR_BOTH, groups.data(), static_cast<int>(groups.size())))
      return std::nullopt;
    std::string plain;
    for (std::size_t i = 1; i < groups.size(); ++i) plain.append(groups[i].begin(), groups[i].end());
    std::erase_if(plain, [](char c) { return c == ',' || c == ' '; });
    if (plain.ends_with('-') || plain.ends_with('+')) std::rotate(plain.begin(), plain.end() - 1, plain.end());
    if (format_.hex) return hex_as_decimal(plain);
    if (!is_number_text(plain)) return std::nullopt;
    if (!format_.percent) return plain;
    const std::size_t mark = std::min(plain.find_first_of("eE"), plain.size());
    return fmt::format("{}e{}", plain.substr(0, mark),
                       (mark < plain.size() ? std::stoi(plain.substr(mark + 1)) : 0) - 2);
  }

  std::string written_;
  bool is_automatic_;
  NumberFormat format_;
  std::unique_ptr<RE2> pattern_;
};

/// Compiling costs far more than reading, and a query has few formats.
const std::vector<NumberReader>& readers_of(std::string_view format) {
  constexpr std::size_t kMostKept = 32;
  thread_local std::map<std::string, std::vector<NumberReader>, std::less<>> known;
  if (const auto found = known.find(format); found != known.end()) return found->second;
  if (known.size() >= kMostKept) known.clear();
  std::vector<NumberReader> readers;
  for (const std::string_view alternative : format_alternatives(format)) readers.emplace_back(alternative);
  return known.emplace(format, std::move(readers)).first->second;
}

}  // namespace

std::string number_pattern(const NumberFormat& format) {
  const bool trails = format.sign == NumberFormat::Sign::Trailing;
  std::string lead = format.dollar ? R"(\$? *)" : "";
  if (!trails) lead = format.dollar ? R"((?:([+-]?) *\$?|\$ *([+-])) *)" : "([+-]?) *";
  return fmt::format(R"((?i)\A{}{}{}{}{}\z)", literal_pattern(format.before), lead, magnitude_pattern(format),
                     trails ? " *([+-]?)" : "", literal_pattern(format.after));
}

std::optional<std::string> plain_number_text(std::string_view text, std::string_view format) {
  for (const NumberReader& reader : readers_of(format)) {
    if (std::optional<std::string> plain = reader.read(text)) return plain;
  }
  return std::nullopt;
}

}  // namespace firn
