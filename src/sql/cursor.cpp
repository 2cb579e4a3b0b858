#include "sql/cursor.h"

#include <fmt/core.h>

#include <charconv>

#include "base/nearest_name.h"
#include "base/strings.h"
#include "base/words.h"
#include "sql/keywords.h"
#include "sql/placeholders.h"

namespace firn::sql {
namespace {

constexpr int kMaxNesting = 200;
constexpr std::size_t kMaxHeight = 500;
constexpr std::size_t kLongestQuote = 100;

bool is_keyword_or_symbol(const Token& token) {
  return token.kind == Token::Kind::Word || token.kind == Token::Kind::Symbol;
}

Error too_deep(std::size_t limit, Location location) {
  return compilation_error(errc::kSyntax, fmt::format("The statement is nested more than {} levels deep.", limit),
                           location);
}

/// Returns advice if the token is nearly a keyword that begins a statement or a clause.
std::string misspelt_keyword(const Token& token) {
  if (token.kind != Token::Kind::Word || std::ranges::binary_search(keywords(), token.value)) return "";
  const std::string meant =
      nearest_name(token.value, {"SELECT",   "FROM",    "WHERE",  "GROUP",     "HAVING",  "QUALIFY", "ORDER",
                                 "LIMIT",    "UNION",   "JOIN",   "PARTITION", "INSERT",  "VALUES",  "UPDATE",
                                 "DELETE",   "MERGE",   "CREATE", "REPLACE",   "ALTER",   "DROP",    "SHOW",
                                 "DESCRIBE", "DYNAMIC", "TABLE",  "WAREHOUSE", "REFRESH", "SUSPEND", "RESUME"});
  // ORDERS is far more likely a name.
  if (meant.empty() || token.value == meant + 'S') return "";
  return fmt::format("Did you mean {} for '{}'?", meant, token.text);
}

}  // namespace

Cursor::Cursor(std::string_view text, Reading reading, VariableText variables)
    : tokens_(tokenize(text, reading.start)),

      variables_(std::move(variables)),
      reading_(std::move(reading)) {
  if (variables_) bind_count_ = mark_placeholders(tokens_, reading_.binds_before);
  closers_.assign(tokens_.size(), tokens_.size() - 1);
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (at("(", i)) open.push_back(i);
    if (at(")", i) && !open.empty()) {
      closers_[open.back()] = i;
      open.pop_back();
    }
  }
}

const Token& Cursor::peek(std::size_t ahead) const { return tokens_[std::min(index_ + ahead, tokens_.size() - 1)]; }

const Token& Cursor::next() {
  if (at(Token::Kind::End)) throw unexpected();
  return tokens_[index_++];
}

bool Cursor::at(std::string_view phrase, std::size_t ahead) const {
  const Token& token = peek(ahead);
  if (!is_keyword_or_symbol(token) || token.value.front() != phrase.front()) return false;
  const std::size_t space = phrase.find(' ');
  if (phrase.substr(0, space) != token.value) return false;
  return space == std::string_view::npos || at(phrase.substr(space + 1), ahead + 1);
}

bool Cursor::at_any(std::string_view words, std::size_t ahead) const {
  return is_keyword_or_symbol(peek(ahead)) && is_one_of(peek(ahead).value, words);
}

bool Cursor::at_identifier(std::size_t ahead) const {
  return at(Token::Kind::QuotedName, ahead) || (at(Token::Kind::Word, ahead) && !is_reserved(peek(ahead).value));
}

bool Cursor::at_alias() const {
  const bool starts_line = location().line > previous().location.line;
  return at_identifier() && (!starts_line || !at_any("BEGIN COMMIT ROLLBACK"));
}

bool Cursor::at_query(std::size_t ahead) const {
  for (; at("(", ahead); ++ahead) {
    const std::size_t after = closers_[index_ + ahead] + 1 - index_;
    if (!at_any(") ; UNION EXCEPT MINUS INTERSECT ORDER LIMIT OFFSET FETCH", after) && !at(Token::Kind::End, after)) {
      return false;
    }
  }
  return at_any("SELECT WITH VALUES", ahead);
}

bool Cursor::accept(std::string_view phrase) {
  if (!at(phrase)) return false;
  index_ += 1 + std::ranges::count(phrase, ' ');
  return true;
}

bool Cursor::accept_any(std::string_view words) {
  if (!at_any(words)) return false;
  ++index_;
  return true;
}

void Cursor::expect(std::string_view phrase) {
  if (accept(phrase)) return;
  for (const std::string_view word : split_words(phrase)) {
    if (!accept(word)) throw unexpected(fmt::format("Expected '{}'.", word));
  }
}

const Token& Cursor::expect(Token::Kind kind) {
  if (!at(kind)) throw unexpected();
  return next();
}

void Cursor::skip_parentheses() {
  if (!at("(")) throw unexpected();
  index_ = closers_[index_];
  expect(")");
}

Identifier Cursor::identifier() {
  if (!at_identifier()) {
    throw unexpected(at(Token::Kind::Word) ? "It is a reserved word: as a name it needs double quotes." : "");
  }
  const Token& token = next();
  return {reading_.conventions.fold_quoted_names ? utf8::upper(token.value) : token.value, token.location};
}

Identifiers Cursor::identifier_list() { return parenthesized_list(&Cursor::identifier); }

Name Cursor::name() {
  Name name{.location = location()};
  if (accept("IDENTIFIER (")) {
    name.parts = parse_name(string()).parts;
    for (std::string& part : name.parts) part = reading_.conventions.fold_quoted_names ? utf8::upper(part) : part;
    expect(")");
    return name;
  }
  name.parts.push_back(identifier().name);
  while (at(".") && !at("*", 1) && !at(Token::Kind::Position, 1)) {
    next();
    if (name.parts.size() == 1 && accept(".")) name.parts.emplace_back("PUBLIC");
    name.parts.push_back(at(Token::Kind::Word) ? next().value : identifier().name);
  }
  if (at("!") && at(Token::Kind::Word, 1))
    throw unsupported(fmt::format("{}!{}", name.last(), peek(1).value), name.location);
  return name;
}

std::size_t Cursor::whole_number() {
  const std::string& digits = peek().value;
  std::size_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number);
  const bool numeric = at(Token::Kind::Number) || at(Token::Kind::Position);
  if (!numeric || result.ec != std::errc{} || result.ptr != end) throw unexpected("Expected a whole number.");
  next();
  return number;
}

std::string Cursor::string() {
  if (!at(Token::Kind::Variable)) return expect(Token::Kind::String).value;
  if (!variables_) throw unsupported("session variables in the definition of a view or dynamic table", location());
  const Token& token = next();
  return variables_({token.value, token.location});
}

std::string_view Cursor::text_from(const Token& first) const { return {first.text.begin(), previous().text.end()}; }

Error Cursor::unexpected(std::string_view advice) const {
  const std::string_view text = at(Token::Kind::End) ? "<EOF>" : peek().text;
  // A misspelt keyword often passes for an alias, and then the next token is the unexpected one.
  std::string spelling = misspelt_keyword(peek());
  if (spelling.empty() && index_ > 0) spelling = misspelt_keyword(tokens_[index_ - 1]);
  return syntax_error(location(), utf8::prefix(text, kLongestQuote), advice.empty() ? spelling : advice);
}

void Cursor::refuse(std::initializer_list<std::string_view> phrases) const {
  for (std::string_view phrase : phrases) {
    if (!at(phrase)) continue;
    if (phrase.ends_with(" (")) phrase.remove_suffix(2);
    throw unsupported(phrase, location());
  }
}

void Cursor::check_height(std::size_t height) const {
  if (height > kMaxHeight) throw too_deep(kMaxHeight, location());
}

Cursor::Nesting::Nesting(Cursor& cursor) : cursor_(cursor) {
  if (cursor_.depth_ >= kMaxNesting) throw too_deep(kMaxNesting, cursor_.location());
  ++cursor_.depth_;
}

}  // namespace firn::sql
