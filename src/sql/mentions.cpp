#include "sql/mentions.h"

#include <algorithm>

#include "base/words.h"
#include "sql/lexer.h"

namespace firn::sql {
namespace {

bool is_word(const Token& token, std::string_view words) {
  return token.kind == Token::Kind::Word && is_one_of(token.value, words);
}

bool is_symbol(const Token& token, std::string_view symbol) {
  return token.kind == Token::Kind::Symbol && token.value == symbol;
}

/// Returns the name that begins at `first`, which has no parts if there is none. The last token is End.
Name name_at(const std::vector<Token>& tokens, std::size_t first) {
  Name name;
  for (std::size_t i = first; tokens[i].kind == Token::Kind::Word || tokens[i].kind == Token::Kind::QuotedName;
       i += 2) {
    name.parts.push_back(tokens[i].value);
    if (!is_symbol(tokens[i + 1], ".")) break;
  }
  return name;
}

void add_mentions(const std::vector<Token>& tokens, Mentions& found) {
  std::vector<std::string> common_tables;
  // For each open bracket, whether a comma there separates the tables of a FROM.
  std::vector<bool> in_from{false};
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (is_word(token, "CREATE")) found.creates_tables = true;
    if (i > 0 && is_word(token, "AS") && is_symbol(tokens[i + 1], "(")) common_tables.push_back(tokens[i - 1].value);
    if (is_symbol(token, "(")) in_from.push_back(false);
    if (is_symbol(token, ")") && in_from.size() > 1) in_from.pop_back();
    if (is_word(token, "FROM SELECT WHERE GROUP ORDER QUALIFY SET WHEN") || is_symbol(token, ";"))
      in_from.back() = token.value == "FROM";
    const bool writes = is_word(token, "INTO UPDATE TRUNCATE TABLE") || (i > 0 && is_word(tokens[i - 1], "DELETE"));
    const bool reads = is_word(token, "FROM JOIN USING") || (in_from.back() && is_symbol(token, ","));
    if (Name name = name_at(tokens, i + 1); (writes || reads) && !name.parts.empty())
      (writes ? found.written : found.read).push_back(std::move(name));
  }
  std::erase_if(found.read, [&](const Name& name) {
    return name.parts.size() == 1 && std::ranges::count(common_tables, name.last()) > 0;
  });
}

}  // namespace

Mentions mentions_in(std::string_view script) {
  Mentions found;
  try {
    const std::vector<Token> tokens = tokenize(script);
    add_mentions(tokens, found);
    for (std::size_t i = 2; i < tokens.size(); ++i) {
      if (tokens[i].kind != Token::Kind::String) continue;
      if (is_word(tokens[i - 1], "IMMEDIATE")) add_mentions(tokenize(tokens[i].value), found);
      if (!is_word(tokens[i - 2], "SYSTEM$STREAM_HAS_DATA")) continue;
      if (Name name = name_at(tokenize(tokens[i].value), 0); !name.parts.empty()) found.read.push_back(std::move(name));
    }
  } catch (const Error&) {
    // A text that cannot be cut into tokens names nothing more.
    return found;
  }
  return found;
}

}  // namespace firn::sql
