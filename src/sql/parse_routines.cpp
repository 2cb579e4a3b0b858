// Parses sequences, AUTOINCREMENT, functions and procedures.

#include <fmt/format.h>

#include "sql/grammar.h"
#include "sql/script.h"

namespace firn::sql::grammar {
namespace {

Option signed_number(Cursor& in, std::string name) {
  Option option{.name = std::move(name), .location = in.location()};
  if (in.at(Token::Kind::Variable)) {
    option.value = in.string();
  } else {
    const bool negative = !in.accept("+") && in.accept("-");
    option.value = (negative ? "-" : "") + in.expect(Token::Kind::Number).value;
  }
  return option;
}

bool numbering_option(Cursor& in, Options& options) {
  if (in.at_any("START INCREMENT")) {
    std::string name = in.next().value;
    in.accept_any("WITH BY");
    in.accept("=");
    options.push_back(signed_number(in, std::move(name)));
  } else if (in.accept_any("ORDER NOORDER")) {
    options.push_back({"ORDER", in.previous().value == "ORDER" ? "TRUE" : "FALSE", false, in.previous().location});
  } else {
    return false;
  }
  return true;
}

template <class Parse>
auto possibly_empty_list(Cursor& in, const Parse& parse) {
  return in.accept("( )") ? decltype(in.list(parse)){} : in.parenthesized_list(parse);
}

ColumnDefinition typed_name(Cursor& in) { return {.name = in.identifier(), .type = type(in)}; }

void add_parameter(Cursor& in, ObjectKind kind, RoutineDefinition& routine) {
  ColumnDefinition parameter{.name = in.identifier()};
  if (kind == ObjectKind::Procedure && !in.accept_any("IN INPUT") && in.accept_any("OUT OUTPUT"))
    routine.outputs.push_back(routine.parameters.size());
  parameter.type = type(in);
  if (in.accept("DEFAULT")) parameter.default_value = expression_with_text(in);
  routine.parameters.push_back(std::move(parameter));
}

/// This check runs before the rest is parsed, since these have types and clauses of their own.
void refuse_other_languages(const Cursor& in, ObjectKind kind) {
  for (std::size_t ahead = 0; !in.at(Token::Kind::End, ahead) && !in.at_any("BEGIN DECLARE", ahead); ++ahead) {
    if (in.at("LANGUAGE", ahead) && in.at_any("JAVA SCALA", ahead + 1)) {
      throw unsupported(fmt::format("CREATE {} ... LANGUAGE {}", keyword_of(kind), in.peek(ahead + 1).value),
                        in.peek(ahead).location);
    }
    if (in.at("SERVICE =", ahead)) throw unsupported("service functions", in.peek(ahead).location);
  }
}

bool routine_property(Cursor& in, RoutineDefinition& routine) {
  if (in.accept("RETURNS NULL ON NULL INPUT") || in.accept("STRICT")) {
    routine.strict = true;
  } else if (in.accept("IMMUTABLE")) {
    routine.immutable = true;
  } else if (in.accept("NOT NULL")) {
    routine.not_null = true;
  } else if (in.accept("MEMOIZABLE")) {
    routine.memoizable = true;
  } else if (in.accept("LANGUAGE PYTHON")) {
    routine.language = Language::Python;
  } else if (in.accept("LANGUAGE JAVASCRIPT")) {
    routine.language = Language::JavaScript;
  } else {
    return in.accept("LANGUAGE SQL") || in.accept("CALLED ON NULL INPUT") || in.accept_any("VOLATILE NULL");
  }
  return true;
}

/// Reads the body after AS. One in SQL is parsed now, so that a mistake in it does not wait for the first call.
std::string routine_body(Cursor& in, ObjectKind kind, const RoutineDefinition& routine) {
  const bool is_script = kind == ObjectKind::Procedure && routine.language == Language::Sql;
  if (at_block(in) && !is_script) throw unsupported("Snowflake Scripting in a function", in.location());
  std::string body = at_block(in) ? std::string(skip_statement(in)) : in.expect(Token::Kind::String).value;
  const Reading reading{.conventions = in.reading().conventions, .strict = in.reading().strict};
  if (is_script) {
    std::vector<std::string> parameters;
    for (const ColumnDefinition& parameter : routine.parameters) parameters.push_back(parameter.name.name);
    parse_script(body, reading, parameters);
  } else if (routine.language == Language::Sql && reading.strict) {
    // The binder reads a body as leniently as any stored text, so this is the one chance to be strict.
    Cursor text(body, reading, {});
    function_body(text);
  }
  return body;
}

}  // namespace

void sequence_options(Cursor& in, Options& options) {
  in.accept("WITH");
  for (bool more = true; more; in.accept(",")) {
    more = numbering_option(in, options);
    if (!in.at("COMMENT")) continue;
    const Location location = in.next().location;
    in.accept("=");
    options.push_back({"COMMENT", in.string(), true, location});
    more = true;
  }
}

Options identity_options(Cursor& in) {
  Options options;
  if (in.accept("(")) {
    options.push_back(signed_number(in, "START"));
    in.expect(",");
    options.push_back(signed_number(in, "INCREMENT"));
    in.expect(")");
  }
  while (numbering_option(in, options)) {
  }
  return options;
}

std::vector<ColumnDefinition> typed_names(Cursor& in) { return in.parenthesized_list(typed_name); }

bool execute_as(Cursor& in, Options& options) {
  in.refuse({"EXECUTE AS RESTRICTED CALLER"});
  if (!in.accept("EXECUTE AS")) return false;
  if (!in.accept_any("OWNER CALLER")) throw in.unexpected("Expected OWNER or CALLER.");
  options.push_back({"EXECUTE_AS", in.previous().value, false, in.previous().location});
  return true;
}

RoutineDefinition routine_definition(Cursor& in, ObjectKind kind, Options& options) {
  refuse_other_languages(in, kind);
  RoutineDefinition routine;
  in.expect("(");
  for (bool more = !in.at(")"); more; more = in.accept(",")) add_parameter(in, kind, routine);
  in.expect(")");
  if (in.accept("COPY GRANTS")) options.push_back({"COPY_GRANTS", "TRUE"});
  in.expect("RETURNS");
  routine.returns_table = in.accept("TABLE");
  if (!routine.returns_table) {
    routine.result = type(in);
  } else if (kind == ObjectKind::Function || !in.accept("( )")) {
    routine.columns = typed_names(in);
  }
  for (bool more = true; more; more = routine_property(in, routine) || execute_as(in, options))
    create_options(in, options);
  // A Python handler may be in an imported file.
  if (routine.language == Language::Python && !in.at("AS")) return routine;
  in.expect("AS");
  routine.body = routine_body(in, kind, routine);
  return routine;
}

std::optional<CallProcedure> anonymous_procedure(Cursor& in) {
  if (!in.at("WITH") || !in.at("AS PROCEDURE", 2)) return std::nullopt;
  in.next();
  Create create{.kind = ObjectKind::Procedure, .name = in.name()};
  in.expect("AS PROCEDURE");
  create.definition = routine_definition(in, create.kind, create.options);
  if (in.at(",")) throw unsupported("common tables beside WITH ... AS PROCEDURE", in.location());
  in.expect("CALL");
  CallProcedure statement{call(in, in.name())};
  if (statement.call.name.parts != create.name.parts) {
    throw syntax_error(statement.call.name.location, statement.call.name.last(),
                       fmt::format("Expected {}, which WITH defines.", create.name.last()));
  }
  statement.anonymous = std::make_shared<const Create>(std::move(create));
  return statement;
}

ExprPtr function_body(Cursor& in) {
  const Token& first = in.peek();
  if (in.at_any("BEGIN DECLARE") && in.at(Token::Kind::Word, 1)) throw unsupported("Snowflake Scripting in a function");
  ExprPtr body = in.at_query() ? make_expr(in, first, Subquery{Subquery::Kind::Scalar, query(in)}) : expression(in);
  in.accept(";");
  return body;
}

Signature signature(Cursor& in, ObjectKind kind) {
  if (!is_routine(kind)) return {};
  if (!in.at("(")) {
    throw in.unexpected(
        fmt::format("A {} is named with the types of its parameters, as in f(NUMBER).", ascii_lower(keyword_of(kind))));
  }
  return possibly_empty_list(in, type);
}

}  // namespace firn::sql::grammar
