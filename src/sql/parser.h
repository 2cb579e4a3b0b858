#pragma once

#include <functional>

#include "sql/statement.h"
#include "types/conventions.h"

// Parses text into a syntax tree. Each function takes the whole text and throws firn::Error; its result points into the
// text.
namespace firn::sql {

/// Returns the text of a session or bind variable, for `IDENTIFIER($name)` and option values. Throws if there is none.
using VariableText = std::function<std::string(const Identifier&)>;

/// The settings and context that affect how a statement is parsed.
struct Reading {
  Conventions conventions;
  /// How many statements come before it in a `->>` pipe.
  std::size_t piped = 0;
  Location start;
  /// How many bind variables come before it in its request.
  std::size_t binds_before = 0;
  /// Whether to refuse the spellings that Firn takes and Snowflake does not.
  bool strict = false;
};

struct PipeStep {
  std::string_view text;
  Location start;
};
/// Returns the statements between `->>` signs: one, unless the text is a pipe.
std::vector<PipeStep> pipe_steps(std::string_view text, Location start = {});

/// Parses one statement, with or without its `;`.
Statement parse_statement(std::string_view text, const VariableText& variables = {}, const Reading& reading = {});
/// Throws if a statement that is to run later has a syntax error, whatever the values of its variables.
void check_syntax(std::string_view text, Reading reading);
/// Parses a stored query, whose first token stands at `start`.
QueryPtr parse_query(std::string_view text, Location start = {}, const Conventions& conventions = {});
/// Does the same for the stored statement of REFRESH USING.
Statement::Node parse_refresh_statement(std::string_view text, Location start, const Conventions& conventions);
ExprPtr parse_expression(std::string_view text, const Conventions& conventions = {});
ExprPtr parse_expression(std::string_view text, const VariableText& variables, const Reading& reading);
/// Parses the body of a SQL function. That is an expression, or a query, which is returned as a scalar subquery.
ExprPtr parse_function_body(std::string_view text, const Conventions& conventions);
/// Parses a dotted name given as text. Reserved words need no quotes here.
Name parse_name(std::string_view text);
Type parse_type(std::string_view text);
StageLocation parse_stage_location(std::string_view text, Location location = {});

}  // namespace firn::sql
