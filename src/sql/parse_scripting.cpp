// Finds where blocks of Snowflake Scripting begin and end, and parses EXECUTE IMMEDIATE.

#include "sql/block_tracker.h"
#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

std::pair<std::string, ExprPtr> template_variable(Cursor& in) {
  // A template's names keep their case.
  std::string name(in.at(Token::Kind::QuotedName) ? in.next().value : in.expect(Token::Kind::Word).text);
  in.expect("=>");
  return {std::move(name), expression(in)};
}

ExecuteFile execute_file(Cursor& in) {
  ExecuteFile statement{.location = in.location()};
  statement.path = in.at(Token::Kind::Location) ? in.next().value : in.string();
  if (in.accept("USING")) statement.variables = in.parenthesized_list(template_variable);
  if (in.accept("DRY_RUN =") && !in.accept("FALSE")) {
    in.expect("TRUE");
    statement.dry_run = true;
  }
  return statement;
}

}  // namespace

bool at_block(const Cursor& in) {
  if (in.at("DECLARE")) return true;
  const bool is_named_transaction = in.at("NAME", 1) && !in.at(":=", 2);
  return in.at("BEGIN") && !in.at_any("; ->> TRANSACTION WORK", 1) && !in.at(Token::Kind::End, 1) &&
         !is_named_transaction;
}

std::string_view skip_statement(Cursor& in) {
  const Token& first = in.peek();
  const bool is_block = at_block(in);
  BlockTracker blocks;
  for (std::size_t taken = 0; !in.at(Token::Kind::End); ++taken) {
    blocks.take(in.peek());
    // The tracker knows that a block has begun or ended only at the token after.
    if (!blocks.is_inside() && (in.at(";") || (is_block && taken > 1))) break;
    in.next();
  }
  if (&in.peek() == &first) throw in.unexpected();
  return in.text_from(first);
}

Statement::Node execute_immediate(Cursor& in) {
  if (in.accept("FROM")) return execute_file(in);
  ExecuteImmediate statement{expression(in)};
  if (in.accept("USING")) statement.arguments = in.parenthesized_list(expression);
  return statement;
}

}  // namespace firn::sql::grammar
