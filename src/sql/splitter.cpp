#include "sql/splitter.h"

#include <utility>

#include "base/strings.h"
#include "sql/lexer.h"
#include "sql/limits.h"

namespace firn::sql {

namespace {

constexpr std::size_t kTail = 4096;

bool continues_name(char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || c == '$'; }

bool ends_in_url_scheme(std::string_view text) {
  if (!text.ends_with("://")) return false;
  text.remove_suffix(3);
  std::size_t start = text.size();
  while (start > 0 && continues_name(text[start - 1])) --start;
  return is_url_scheme(text.substr(start));
}

}  // namespace

std::vector<StatementText> Splitter::feed(std::string_view text) {
  std::vector<StatementText> statements;
  for (const char c : text) {
    if (step(c) && !current_.text.empty()) statements.push_back(std::exchange(current_, {}));
    if (c == '\n') ++line_;
    // The parser will refuse a statement this long, so only its end is kept, to find where the next begins.
    if (current_.text.size() > kMostStatementBytes + (2 * kTail)) current_.text.erase(kMostStatementBytes, kTail);
  }
  return statements;
}

std::optional<StatementText> Splitter::finish() {
  StatementText last = std::move(current_);
  // An open comment may have swallowed statements, so the parser gets to report it.
  if (last.text.empty() && mode_ == Mode::BlockComment) last = {"/*", line_};
  *this = {};
  if (last.text.empty()) return std::nullopt;
  return last;
}

void Splitter::keep(char c) {
  if (!current_.text.empty()) current_.text += c;
}

void Splitter::track(char c) {
  if (in_word_) {
    if (word_.size() < kTail) word_ += ascii_upper(c);
    return;
  }
  if (!word_.empty()) blocks_.take(std::exchange(word_, {}));
  // The tracker is not given what may begin a comment, nor a byte-order mark or a no-break space.
  const bool counts = c > ' ' && c <= '~' && c != '-' && c != '/' && c != '*';
  if (counts) blocks_.take({&c, 1});
}

bool Splitter::step(char c) {
  const char previous = std::exchange(previous_, c);
  bool closes = false;
  switch (mode_) {
    case Mode::Code:
      return step_code(c, previous);
    case Mode::String:
      closes = c == '\'' && previous != '\\';
      if (previous == '\\') previous_ = 0;
      break;
    case Mode::QuotedName:
      closes = c == '"';
      break;
    case Mode::Dollars:
      closes = c == '$' && previous == '$';
      break;
    case Mode::LineComment:
      closes = c == '\n';
      break;
    case Mode::BlockComment:
      closes = c == '/' && previous == '*';
      break;
  }
  keep(c);
  if (closes) {
    mode_ = Mode::Code;
    previous_ = 0;
  }
  return false;
}

bool Splitter::step_code(char c, char previous) {
  in_word_ = is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || (c == '$' && in_word_);
  if (is_ascii_space(c) || c == ';' || c == ')') in_location_ = false;
  track(c);
  if (c == ';' && !blocks_.is_inside()) {
    blocks_ = {};
    return true;
  }
  if (current_.text.empty()) {
    if (is_ascii_space(c)) return false;
    current_.line = line_;
  }
  current_.text += c;
  in_location_ = in_location_ || c == '@' || (c == '/' && ends_in_url_scheme(current_.text));
  if (in_location_) previous = 0;
  if (c == '\'') {
    mode_ = Mode::String;
  } else if (c == '"') {
    mode_ = Mode::QuotedName;
  } else if (c == '$' && previous == '$' && !in_word_) {
    mode_ = Mode::Dollars;
  } else if (c == '*' && previous == '/') {
    mode_ = Mode::BlockComment;
  } else if ((c == '-' || c == '/') && previous == c) {
    mode_ = Mode::LineComment;
  }
  if (mode_ != Mode::Code) previous_ = 0;

  const bool leading_comment = (mode_ == Mode::BlockComment || mode_ == Mode::LineComment) && current_.text.size() == 2;
  if (leading_comment || current_.text == "\xEF\xBB\xBF") current_.text.clear();
  return false;
}

std::vector<StatementText> split_script(std::string_view text) {
  Splitter splitter;
  std::vector<StatementText> statements = splitter.feed(text);
  if (std::optional<StatementText> last = splitter.finish()) statements.push_back(*std::move(last));
  return statements;
}

}  // namespace firn::sql
