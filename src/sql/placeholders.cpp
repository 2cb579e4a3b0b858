#include "sql/placeholders.h"

#include <set>

#include "base/words.h"
#include "sql/keywords.h"

namespace firn::sql {
namespace {

using Kind = Token::Kind;

bool is_symbol(const Token& token, std::string_view symbols) {
  return token.kind == Kind::Symbol && is_one_of(token.value, symbols);
}

/// Returns whether a value may begin after these tokens. If not, a colon there is a step of a path, or follows an
/// object's key.
bool expects_value(const std::vector<Token>& before, const Token& after_colon) {
  if (before.empty()) return true;
  const Token& last = before.back();
  const Token* earlier = before.size() > 1 ? &before[before.size() - 2] : nullptr;
  if (last.kind == Kind::Symbol) return !is_symbol(last, ") ] }");
  if (last.kind == Kind::Location) return true;
  if (last.kind == Kind::String)
    return after_colon.kind == Kind::Number && earlier != nullptr && !is_symbol(*earlier, "{ ,");
  if (after_colon.kind == Kind::Number) return true;
  if (last.kind != Kind::Word || (earlier != nullptr && is_symbol(*earlier, ". :"))) return false;
  // A word that is not reserved may be a column, whose path has no space before it.
  const bool spaced = last.text.data() + last.text.size() + 1 != after_colon.text.data();
  return is_reserved(last.value) ||
         (spaced &&
          is_one_of(
              last.value,
              "CASE WHEN LIMIT OFFSET ESCAPE TOP FIRST NEXT RETURN IMMEDIATE DEFAULT REVERSE IF ELSEIF WHILE UNTIL"));
}

}  // namespace

std::size_t mark_placeholders(std::vector<Token>& tokens, std::size_t before) {
  std::vector<Token> marked;
  marked.reserve(tokens.size());
  std::set<std::string> keys;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    Token& token = tokens[i];
    std::string key;
    if (is_symbol(token, "?")) {
      key = std::to_string(++before);
    } else if (is_symbol(token, ":")) {
      const Token& next = tokens[i + 1];
      const bool adjacent = next.text.data() == token.text.data() + 1;
      if (adjacent && (next.kind == Kind::Number || next.kind == Kind::Word) && expects_value(marked, next)) {
        key = next.text;
        token.text = {token.text.data(), next.text.size() + 1};
        ++i;
      }
    }
    if (!key.empty()) {
      token.kind = Kind::Variable;
      token.value = '?' + key;
      keys.insert(std::move(key));
    }
    marked.push_back(std::move(token));
  }
  tokens = std::move(marked);
  return keys.size();
}

std::optional<std::string> placeholder_of(std::string_view variable) {
  return variable.starts_with('?') ? std::optional(std::string(variable.substr(1))) : std::nullopt;
}

}  // namespace firn::sql
