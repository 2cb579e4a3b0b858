#pragma once

#include <type_traits>

#include "sql/lexer.h"
#include "sql/parser.h"

namespace firn::sql {

/// The parser's place among the tokens. A `phrase` is keywords and symbols with spaces between them.
class Cursor {
 public:
  Cursor(std::string_view text, Reading reading, VariableText variables);

  [[nodiscard]] const Reading& reading() const { return reading_; }

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] const Token& previous() const { return tokens_[index_ == 0 ? 0 : index_ - 1]; }
  [[nodiscard]] Location location() const { return peek().location; }
  [[nodiscard]] const std::vector<Token>& tokens() const { return tokens_; }
  [[nodiscard]] std::size_t bind_count() const { return bind_count_; }
  const Token& next();

  [[nodiscard]] bool at(std::string_view phrase, std::size_t ahead = 0) const;
  [[nodiscard]] bool at(Token::Kind kind, std::size_t ahead = 0) const { return peek(ahead).kind == kind; }
  /// Returns whether the token is one of these keywords or symbols.
  [[nodiscard]] bool at_any(std::string_view words, std::size_t ahead = 0) const;
  [[nodiscard]] bool at_identifier(std::size_t ahead = 0) const;
  /// Returns whether a name comes next that can be an alias without AS. ROLLBACK at the start of a line is a statement.
  [[nodiscard]] bool at_alias() const;
  /// Returns whether a query begins here, and fills the parentheses around it if it begins with some.
  [[nodiscard]] bool at_query(std::size_t ahead = 0) const;
  [[nodiscard]] bool at_end() const { return at(Token::Kind::End) || at(";"); }
  bool accept(std::string_view phrase);
  bool accept_any(std::string_view words);
  void expect(std::string_view phrase);
  const Token& expect(Token::Kind kind);
  /// Returns the number of tokens from the `(` that is `ahead` tokens away through its `)`.
  [[nodiscard]] std::size_t length_of_parentheses(std::size_t ahead = 0) const {
    return closers_[index_ + ahead] + 1 - index_ - ahead;
  }
  /// Skips `( ... )`.
  void skip_parentheses();

  Identifier identifier();
  /// Reads `(a, b, ...)`.
  Identifiers identifier_list();
  /// Reads a dotted name, or IDENTIFIER(...).
  Name name();
  std::size_t whole_number();
  /// Reads a string, or a session variable's text.
  std::string string();

  /// Reads one or more items, with commas between them.
  template <class Parse>
  auto list(const Parse& parse) {
    std::vector<std::invoke_result_t<Parse, Cursor&>> items;
    items.push_back(std::invoke(parse, *this));
    while (accept(",")) items.push_back(std::invoke(parse, *this));
    return items;
  }
  template <class Parse>
  auto parenthesized_list(const Parse& parse) {
    expect("(");
    auto items = list(parse);
    expect(")");
    return items;
  }

  /// Returns the text from `first` to the last token taken.
  [[nodiscard]] std::string_view text_from(const Token& first) const;
  /// Returns a syntax error at the next token.
  [[nodiscard]] Error unexpected(std::string_view advice = {}) const;
  /// Throws `unsupported` if one of these phrases comes next.
  void refuse(std::initializer_list<std::string_view> phrases) const;
  /// In strict mode, throws a syntax error at the next token. `advice` says what Snowflake takes in its place.
  void refuse_if_strict(std::string_view advice) const {
    if (reading_.strict) throw unexpected(advice);
  }
  /// Throws if a tree of this height is too tall to walk by recursion.
  void check_height(std::size_t height) const;

  /// Counts one level of recursion in the parser for as long as it lives. The constructor throws beyond the limit.
  class Nesting {
   public:
    explicit Nesting(Cursor& cursor);
    ~Nesting() { --cursor_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    Cursor& cursor_;
  };

 private:
  std::vector<Token> tokens_;
  std::vector<std::size_t> closers_;  ///< For each `(`, the index of its `)`, or of End.
  VariableText variables_;
  Reading reading_;
  std::size_t bind_count_ = 0;
  std::size_t index_ = 0;
  int depth_ = 0;
};

}  // namespace firn::sql
