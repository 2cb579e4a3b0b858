#include "types/number_format.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace firn {
namespace {

class NumberFormatParser {
 public:
  explicit NumberFormatParser(std::string_view text) : text_(text), rest_(text) {}

  NumberFormat parse() {
    while (!rest_.empty()) {
      if (!take_modifier() && !take_minimal() && !take_sign() && !take_place() && !take_exponent()) take_literal();
    }
    format_.after = pending_.value_or("");
    if (format_.is_minimal() && (!format_.places().empty() || format_.exponent_letters > 0))
      throw bad("TM cannot be mixed with digit places");
    if (format_.hex && format_.point) throw bad("hexadecimal digits cannot have a fraction");
    return format_;
  }

 private:
  using Notation = NumberFormat::Notation;
  using Sign = NumberFormat::Sign;

  [[nodiscard]] Error bad(std::string_view reason) const {
    return {errc::kFormatMismatch, fmt::format("Bad numeric format '{}': {}", text_, reason)};
  }

  bool take(std::string_view element) {
    const bool found = starts_ignoring_case(rest_, element);
    if (found) rest_.remove_prefix(element.size());
    return found;
  }

  void add_literal(std::string_view literal) {
    if (format_.has_digits()) {
      pending_ = pending_.value_or("").append(literal);
    } else {
      format_.before += literal;
    }
  }

  /// The number goes on, so the text since its last element lies within it.
  void continue_number() {
    if (pending_) format_.inner[format_.places().size()] += *std::exchange(pending_, std::nullopt);
  }

  /// FM and FX each switch a mode for what follows them.
  bool take_modifier() {
    if (take("FM")) {
      if (!format_.has_digits()) format_.compact = !format_.compact;
    } else if (take("FX")) {
      if (!format_.has_digits()) format_.exact = !format_.exact;
    } else if (take("$")) {
      format_.dollar = true;
    } else if (take("B")) {
      format_.blank_zero = true;
    } else {
      return false;
    }
    return true;
  }

  bool take_minimal() {
    const bool lower_case = rest_.starts_with('t');
    if (!take("TM")) return false;
    if (format_.is_minimal()) throw bad("TM can be given only once");
    format_.lower_case = lower_case;
    format_.notation = take("E") ? Notation::Scientific : Notation::Shorter;
    if (format_.notation == Notation::Shorter && take("9")) {
      format_.notation = Notation::Positional;
      if (rest_.starts_with('(')) take_parameters();
    }
    return true;
  }

  void take_parameters() {
    static const RE2 kParameters(R"((?i)\((all|\d{1,2})(?:,(\d{1,2}))?\))");
    const std::string_view written = rest_.substr(0, rest_.find(')') + 1);
    std::string decimals;
    std::string group;
    if (!RE2::FullMatch(written, kParameters, &decimals, &group))
      throw bad("the parameters of TM9 must be like (6,3) or (ALL,3), without spaces");
    if (is_ascii_digit(decimals.front())) format_.most_decimals = std::stoi(decimals);
    if (!group.empty()) format_.group_size = std::stoul(group);
    rest_.remove_prefix(written.size());
  }

  bool take_sign() {
    const bool always = take("S");
    if (!always && !take("MI")) return false;
    if (format_.sign != Sign::Implied) throw bad("it has two signs");
    format_.plus = always ? '+' : ' ';
    format_.sign = always ? Sign::Floating : Sign::Leading;
    if (format_.has_digits()) format_.sign = Sign::Trailing;
    if (!format_.places().empty() && format_.exponent_letters == 0) continue_number();
    return true;
  }

  bool take_place() {
    const char c = ascii_upper(rest_.front());
    const bool follows_digit = !format_.whole.empty() && !format_.point && !pending_;
    const bool starts_fraction = !format_.point && rest_.size() > 1 && is_ascii_digit(rest_[1]);
    if (c == '0' || c == '9' || c == 'X') {
      continue_number();
      (format_.point ? format_.fraction : format_.whole) += c == '0' ? '0' : '9';
      format_.hex = format_.hex || c == 'X';
      format_.lower_case = format_.lower_case || rest_.front() == 'x';
    } else if ((c == ',' || c == 'G') && follows_digit) {
      format_.whole += ',';
    } else if ((c == 'D' && !format_.point) || (c == '.' && (follows_digit || starts_fraction))) {
      continue_number();
      format_.point = true;
    } else {
      return false;
    }
    rest_.remove_prefix(1);
    return true;
  }

  bool take_exponent() {
    constexpr std::size_t kMostLetters = 7;
    if (!format_.has_digits() || format_.exponent_letters > 0 || !starts_ignoring_case(rest_, "EE")) return false;
    continue_number();
    format_.lower_case = rest_.front() == 'e';
    while (format_.exponent_letters < kMostLetters && take("E")) ++format_.exponent_letters;
    return true;
  }

  void take_literal() {
    const char c = rest_.front();
    if (is_ascii_letter(c) || is_ascii_digit(c)) throw bad(fmt::format("unsupported element '{}'", ascii_upper(c)));
    rest_.remove_prefix(1);
    format_.percent = format_.percent || c == '%';
    if (c == '"') {
      take_quoted();
    } else {
      add_literal(c == '_' ? "" : std::string_view(&c, 1));
    }
  }

  /// Takes what follows an opening quote. Two quotes stand for one.
  void take_quoted() {
    while (true) {
      const std::string_view quoted = rest_.substr(0, rest_.find('"'));
      add_literal(quoted);
      rest_.remove_prefix(quoted.size());
      if (!take("\"") || !take("\"")) return;
      add_literal("\"");
    }
  }

  std::string_view text_;
  std::string_view rest_;
  NumberFormat format_;
  /// The text since the last element of the number.
  std::optional<std::string> pending_;
};

}  // namespace

NumberFormat parse_number_format(std::string_view text) { return NumberFormatParser(text).parse(); }

std::vector<std::string_view> format_alternatives(std::string_view text) {
  std::vector<std::string_view> formats;
  bool is_quoted = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    is_quoted = is_quoted != (text[i] == '"');
    if (text[i] != '|' || is_quoted) continue;
    formats.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  formats.push_back(text.substr(start));
  return formats;
}

}  // namespace firn
