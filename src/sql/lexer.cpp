#include "sql/lexer.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "base/words.h"
#include "sql/limits.h"

namespace firn::sql {
namespace {

constexpr std::size_t kMaxNameLength = 255;

bool starts_word(char c) { return is_ascii_letter(c) || c == '_'; }
bool continues_word(char c) { return starts_word(c) || is_ascii_digit(c) || c == '$'; }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

int digit_value(char c) {
  if (is_ascii_digit(c)) return c - '0';
  const char lower = ascii_lower(c);
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

class Lexer {
 public:
  Lexer(std::string_view text, Location start) : text_(text), location_(start) {}

  std::vector<Token> run() {
    if (text_.size() > kMostStatementBytes) throw past_limit("A statement", kMostStatementBytes, "bytes");
    const Location start = location_;
    skip_blanks();
    location_ = start;
    std::vector<Token> tokens;
    Location end = start;
    while (!at_end()) {
      if (tokens.size() == kMostTokens) throw past_limit("A statement", kMostTokens, "tokens", location_);
      const std::size_t begin = offset_;
      Token token{.location = location_};
      token.kind = read(token.value);
      token.text = text_.substr(begin, offset_ - begin);
      check(token);
      tokens.push_back(std::move(token));
      end = location_;
      skip_blanks();
    }
    tokens.push_back({.text = text_.substr(text_.size()), .location = end});
    return tokens;
  }

 private:
  using Kind = Token::Kind;

  [[nodiscard]] bool at_end() const { return offset_ >= text_.size(); }
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0';
  }
  [[nodiscard]] bool at(std::string_view prefix) const { return text_.substr(offset_).starts_with(prefix); }

  std::string_view take(std::size_t count) {
    const std::string_view taken = text_.substr(offset_, count);
    for (const char c : taken) {
      if (c == '\n') {
        location_ = {location_.line + 1, 0};
      } else if (!continues_character(c)) {
        ++location_.position;
      }
    }
    offset_ += taken.size();
    return taken;
  }

  std::string_view take_while(bool (*test)(char)) {
    std::size_t count = 0;
    while (test(peek(count))) ++count;
    return take(count);
  }

  /// Consumes and returns the text between a two-character opening and `closing`.
  std::string_view take_enclosed(std::string_view closing, std::string_view what) {
    const std::size_t end = text_.find(closing, offset_ + 2);
    if (end == std::string_view::npos) throw unclosed(location_, what);
    const std::string_view whole = take(end + closing.size() - offset_);
    return whole.substr(2, whole.size() - 2 - closing.size());
  }

  static Error unclosed(Location start, std::string_view what) {
    return syntax_error(start, "<EOF>", fmt::format("The {} that begins here is never closed.", what));
  }

  static void check(const Token& token) {
    if (!utf8::is_valid(token.text))
      throw compilation_error(errc::kSyntax, "The text is not valid UTF-8.", token.location);
    if (token.kind != Kind::Word && token.kind != Kind::QuotedName) return;
    if (utf8::length(token.value) > kMaxNameLength) {
      throw compilation_error(errc::kSyntax, "A name can have at most 255 characters.", token.location);
    }
  }

  void skip_blanks() {
    while (!at_end()) {
      if (is_ascii_space(peek())) {
        take(1);
      } else if (at("--") || at("//")) {
        take(text_.find('\n', offset_) - offset_);
      } else if (at("/*")) {
        take_enclosed("*/", "comment");
      } else if (at("\xC2\xA0")) {  // A no-break space, as text copied from a web page has.
        take(2);
      } else if (at("\xEF\xBB\xBF")) {
        take(3);
      } else {
        break;
      }
    }
  }

  Kind read(std::string& value) {
    const char c = peek();
    if ((c == 'x' || c == 'X') && peek(1) == '\'') {
      value = take_enclosed("'", "binary literal");
      return Kind::Binary;
    }
    if (c == '@' || at_url()) {
      value = take(location_length());
      return Kind::Location;
    }
    if (starts_word(c)) {
      value = ascii_upper(take_while(continues_word));
      return Kind::Word;
    }
    if (is_ascii_digit(c) || (c == '.' && is_ascii_digit(peek(1)))) {
      value = read_number();
      return Kind::Number;
    }
    if (c == '\'' || c == '"') {
      value = read_quoted(c);
      return c == '"' ? Kind::QuotedName : Kind::String;
    }
    if (at("$$")) {
      value = take_enclosed("$$", "string");
      return Kind::String;
    }
    if (c == '$' && continues_word(peek(1))) {
      take(1);
      const bool position = is_ascii_digit(peek());
      value = ascii_upper(take_while(position ? is_ascii_digit : continues_word));
      return position ? Kind::Position : Kind::Variable;
    }
    value = take(symbol_length());
    return Kind::Symbol;
  }

  [[nodiscard]] bool at_url() const {
    std::size_t length = 0;
    while (continues_word(peek(length))) ++length;
    return text_.substr(offset_ + length).starts_with("://") && is_url_scheme(text_.substr(offset_, length));
  }

  [[nodiscard]] std::size_t location_length() const {
    const std::string_view ends = starts_ignoring_case(text_.substr(offset_), "file:") ? ";'" : ";',()";
    std::size_t length = 1;
    for (bool quoted = false; peek(length) != '\0'; ++length) {
      const char c = peek(length);
      if (c == '"') quoted = !quoted;
      if (!quoted && (is_ascii_space(c) || ends.find(c) != std::string_view::npos)) break;
    }
    return length;
  }

  [[nodiscard]] std::size_t symbol_length() const {
    if (at("->>")) return 3;
    if (offset_ + 1 < text_.size() && is_one_of(text_.substr(offset_, 2), ":: || <= >= <> != => -> :=")) return 2;
    std::size_t length = 1;
    while (continues_character(peek(length))) ++length;
    return length;
  }

  std::string read_number() {
    std::string number(take_while(is_ascii_digit));
    if (peek() == '.') {
      number += take(1);
      number += take_while(is_ascii_digit);
    }
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_ascii_digit(peek(1 + sign))) {
      number += take(1 + sign);
      number += take_while(is_ascii_digit);
    }
    return number;
  }

  std::string read_quoted(char quote) {
    const Location start = location_;
    take(1);
    std::string value;
    while (!at_end()) {
      const char c = take(1).front();
      if (c == quote && peek() != quote) return value;
      if (c == '\\' && quote == '\'' && !at_end()) {
        read_escape(value);
        continue;
      }
      if (c == quote) take(1);
      value += c;
    }
    throw unclosed(start, quote == '"' ? "quoted name" : "string");
  }

  /// Returns the number written by `count` digits after a prefix. They are consumed only if all are there.
  std::optional<unsigned> take_code(std::size_t prefix, std::size_t count, int base) {
    int code = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const int digit = digit_value(peek(prefix + i));
      if (digit >= base) return std::nullopt;
      code = (code * base) + digit;
    }
    take(prefix + count);
    return static_cast<unsigned>(code);
  }

  unsigned complete_surrogate(unsigned high) {
    const Location place = location_;
    const unsigned low = at("\\u") ? take_code(2, 4, 16).value_or(0) : 0;
    if (high >= 0xDC00 || low < 0xDC00 || low >= 0xE000) {
      throw compilation_error(errc::kSyntax, "Invalid Unicode escape: half of a surrogate pair.", place);
    }
    return 0x10000 + ((high - 0xD800) << 10U) + (low - 0xDC00);
  }

  void read_escape(std::string& value) {
    std::optional<unsigned> code = take_code(0, 3, 8);
    if (!code && peek() == 'x') code = take_code(1, 2, 16);
    if (!code && peek() == 'u') code = take_code(1, 4, 16);
    if (code) {
      utf8::append(value, *code >= 0xD800 && *code < 0xE000 ? complete_surrogate(*code) : *code);
      return;
    }
    constexpr std::string_view kLetters = "bfnrt0";
    constexpr std::string_view kMeanings{"\b\f\n\r\t\0", kLetters.size()};
    const char c = take(1).front();
    const std::size_t known = kLetters.find(c);
    value += known == std::string_view::npos ? c : kMeanings[known];
  }

  std::string_view text_;
  std::size_t offset_ = 0;
  Location location_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text, Location start) { return Lexer(text, start).run(); }

bool is_url_scheme(std::string_view word) {
  return is_one_of(ascii_lower(word), "file s3 s3china s3compat s3gov gcs azure");
}

Error syntax_error(Location location, std::string_view unexpected, std::string_view advice) {
  return {errc::kSyntax,
          fmt::format("SQL compilation error:\nsyntax error line {} at position {} unexpected '{}'.{}{}", location.line,
                      location.position, unexpected, advice.empty() ? "" : " ", advice),
          location};
}

Error unsupported(std::string_view feature, std::optional<Location> location) {
  return compilation_error(errc::kUnsupported, fmt::format("Unsupported feature '{}'.", feature), location);
}

}  // namespace firn::sql
