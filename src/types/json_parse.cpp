// Snowflake reads more than JSON: single quotes, bare keys, keywords in any case, gaps in arrays. It also keeps 38
// digits of a number exactly. No JSON library does both, so this parser is Firn's own.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/join.h"
#include "base/strings.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/value_limits.h"

namespace firn::json {
namespace {

/// Each step appends canonical JSON to `out`, or returns false after noting the problem.
class Parser {
 public:
  Parser(std::string_view text, bool allow_duplicates) : text_(text), allow_duplicates_(allow_duplicates) {}

  bool document(std::string& out) {
    if (!value(out, 0)) return false;
    skip_spaces();
    return at_end() || fail("more than one document in the input");
  }
  [[nodiscard]] std::string problem() const { return fmt::format("{}, pos {}", problem_, position_ + 1); }

 private:
  bool fail(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }
  [[nodiscard]] bool at_end() const { return position_ >= text_.size(); }
  [[nodiscard]] char peek() const { return at_end() ? '\0' : text_[position_]; }
  [[nodiscard]] bool at_quote() const { return peek() == '"' || peek() == '\''; }
  void skip_spaces() {
    while (is_ascii_space(peek())) ++position_;
  }
  bool accept(char c) {
    skip_spaces();
    if (peek() != c) return false;
    ++position_;
    return true;
  }
  std::string_view word() {
    const std::size_t start = position_;
    while (is_ascii_letter(peek()) || is_ascii_digit(peek()) ||
           std::string_view("_$+-.").find(peek()) != std::string_view::npos) {
      ++position_;
    }
    return text_.substr(start, position_ - start);
  }

  bool value(std::string& out, int depth) {
    if (depth == kDeepestJson && (accept('{') || accept('['))) {
      return fail(fmt::format("document is nested too deeply: the most is {} levels", kDeepestJson));
    }
    if (accept('{')) return object_body(out, depth);
    if (accept('[')) return array_body(out, depth);
    if (!at_quote()) return scalar(out);
    std::string text;
    if (!quoted(text)) return false;
    out += string(text);
    return true;
  }

  bool scalar(std::string& out) {
    const std::string_view text = word();
    if (text.empty() && std::string_view("}]:,").find(peek()) != std::string_view::npos)
      return fail(fmt::format("misplaced {}", peek()));
    if (text.empty()) return fail(at_end() ? "unexpected end of input" : "invalid character outside of a string");
    if (text.find_first_of("eE") == std::string_view::npos) {
      if (const std::optional<Decimal> exact = parse_decimal(text)) {
        out += number(exact->digits, exact->scale);
        return true;
      }
    }
    for (const std::string_view keyword : {std::string_view("true"), std::string_view("false"), kNull, kUndefined}) {
      if (!same_ignoring_case(text, keyword)) continue;
      out += keyword;
      return true;
    }
    const std::optional<double> approximate = parse_float(text);
    if (!approximate) return fail(fmt::format("unknown keyword \"{}\"", text));
    out += floating(*approximate);
    return true;
  }

  bool array_body(std::string& out, int depth) {
    out += '[';
    for (bool first = true; !(first && accept(']')); first = false) {
      skip_spaces();
      if (peek() == ',' || peek() == ']') {
        out += kUndefined;
      } else if (!value(out, depth + 1)) {
        return false;
      }
      if (accept(']')) break;
      if (!accept(',')) return fail(at_end() ? "incomplete array value" : "missing comma");
      out += ',';
    }
    out += ']';
    return true;
  }

  bool object_body(std::string& out, int depth) {
    Members members;
    while (!accept('}')) {
      auto& [key, json] = members.emplace_back();
      if (!member_key(key) || !value(json, depth + 1)) return false;
      if (json == kUndefined) members.pop_back();
      if (!accept(',') && peek() != '}') return fail(at_end() ? "incomplete object value" : "missing comma");
    }
    const auto key = &Members::value_type::first;
    if (allow_duplicates_) {
      std::ranges::reverse(members);
      std::ranges::stable_sort(members, {}, key);
      members.erase(std::ranges::unique(members, {}, key).begin(), members.end());
    }
    std::ranges::sort(members, {}, key);
    if (const auto twice = std::ranges::adjacent_find(members, {}, key); twice != members.end()) {
      return fail(fmt::format("duplicate object attribute \"{}\"", twice->first));
    }
    out += '{' + join_text(members, ",", [](const auto& m) { return string(m.first) + ':' + m.second; }) + '}';
    return true;
  }

  bool member_key(std::string& key) {
    if (at_quote()) {
      if (!quoted(key)) return false;
    } else {
      key = word();
      if (key.empty()) return fail(at_end() ? "incomplete object value" : "missing attribute name");
    }
    return accept(':') || fail("missing colon");
  }

  bool quoted(std::string& text) {
    const char quote = text_[position_++];
    while (!at_end()) {
      const char c = text_[position_++];
      if (c == quote) return true;
      if (c != '\\') {
        text += c;
      } else if (!escape(text)) {
        return false;
      }
    }
    return fail("unterminated string");
  }

  bool escape(std::string& text) {
    const char c = peek();
    ++position_;
    if (c != 'u') {
      const std::size_t known = std::string_view("bfnrt").find(c);
      text += known == std::string_view::npos ? c : "\b\f\n\r\t"[known];
      return true;
    }
    const std::optional<char32_t> unit = code_unit(position_);
    if (!unit) return fail("hex digit is expected in \\u escape sequence");
    position_ += 4;
    char32_t character = *unit;
    if (character >= 0xD800 && character < 0xE000) {
      const char32_t low = text_.substr(position_).starts_with("\\u") ? code_unit(position_ + 2).value_or(0) : 0;
      const bool paired = character < 0xDC00 && low >= 0xDC00 && low < 0xE000;
      character = paired ? 0x10000 + ((character - 0xD800) << 10U) + (low - 0xDC00) : U'\uFFFD';
      if (paired) position_ += 6;
    }
    utf8::append(text, character);
    return true;
  }

  [[nodiscard]] std::optional<char32_t> code_unit(std::size_t start) const {
    const std::string_view digits = text_.substr(start, 4);
    unsigned unit = 0;
    if (digits.size() < 4 || std::from_chars(digits.begin(), digits.end(), unit, 16).ptr != digits.end()) {
      return std::nullopt;
    }
    return unit;
  }

  std::string_view text_;
  bool allow_duplicates_;
  std::size_t position_ = 0;
  std::string problem_;
};

}  // namespace

std::optional<std::string> parse(std::string_view text, std::string* problem, bool allow_duplicates) {
  Parser parser(text, allow_duplicates);
  std::string json;
  json.reserve(text.size());
  if (parser.document(json)) return json;
  if (problem != nullptr) *problem = parser.problem();
  return std::nullopt;
}

}  // namespace firn::json
