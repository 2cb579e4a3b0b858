#pragma once

#include <string>
#include <string_view>

#include "sql/lexer.h"

namespace firn::sql {

/// Follows one statement's tokens, to tell whether a `;` stands inside a block of Snowflake Scripting. A block is
/// [DECLARE ...] BEGIN ... END, as a statement or as the body of a task, procedure, function or alert.
class BlockTracker {
 public:
  /// Takes the next token: a word in upper case, or the first character of any other token.
  void take(std::string_view token);
  void take(const Token& token) {
    take(token.kind == Token::Kind::Word ? std::string_view(token.value)
                                         : token.text.substr(token.text == "->>" ? 2 : 0, 1));
  }
  [[nodiscard]] bool is_inside() const { return !open_.empty(); }

 private:
  void settle(std::string_view next);
  [[nodiscard]] bool may_begin_block() const;

  std::string open_;  ///< The first letter of each DECLARE, BEGIN and CASE that is open.
  std::string first_, previous_;
  bool has_body_ = false;
  bool is_alert_ = false;
  /// Whether the last token was a BEGIN or END, whose meaning depends on the token after it.
  bool unsettled_ = false;
  bool starts_statement_ = false;
};

}  // namespace firn::sql
