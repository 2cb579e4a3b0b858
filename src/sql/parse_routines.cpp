// Parses sequences, AUTOINCREMENT and SQL functions.

#include "sql/grammar.h"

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

ColumnDefinition parameter(Cursor& in) {
  ColumnDefinition parameter = typed_name(in);
  if (in.accept("DEFAULT")) {
    const Token& first = in.peek();
    Expr value = *expression(in);
    value.text = in.text_from(first);
    parameter.default_value = std::make_shared<const Expr>(std::move(value));
  }
  return parameter;
}

/// This check runs before the rest is parsed, since other languages have types and clauses of their own.
void refuse_other_languages(const Cursor& in) {
  for (std::size_t ahead = 0; !in.at(Token::Kind::End, ahead); ++ahead) {
    if (in.at("LANGUAGE", ahead) && in.at_any("PYTHON JAVASCRIPT JAVA SCALA", ahead + 1)) {
      throw unsupported("CREATE FUNCTION ... LANGUAGE " + in.peek(ahead + 1).value, in.peek(ahead).location);
    }
    if (in.at("SERVICE =", ahead)) throw unsupported("service functions", in.peek(ahead).location);
  }
}

bool function_property(Cursor& in, FunctionDefinition& function) {
  if (in.accept("RETURNS NULL ON NULL INPUT") || in.accept("STRICT")) {
    function.strict = true;
  } else if (in.accept("IMMUTABLE")) {
    function.immutable = true;
  } else if (in.accept("MEMOIZABLE")) {
    function.memoizable = true;
  } else {
    return in.accept("LANGUAGE SQL") || in.accept("CALLED ON NULL INPUT") || in.accept("NOT NULL") ||
           in.accept_any("VOLATILE NULL");
  }
  return true;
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

FunctionDefinition function_definition(Cursor& in, Options& options) {
  refuse_other_languages(in);
  FunctionDefinition function;
  function.parameters = possibly_empty_list(in, parameter);
  in.accept("COPY GRANTS");
  in.expect("RETURNS");
  if (in.accept("TABLE")) {
    function.columns = in.parenthesized_list(typed_name);
  } else {
    function.result = type(in);
  }
  for (bool more = true; more; more = function_property(in, function)) create_options(in, options);
  in.expect("AS");
  if (in.at_any("BEGIN DECLARE")) throw unsupported("Snowflake Scripting", in.location());
  function.body = in.expect(Token::Kind::String).value;
  // The binder reads a body as leniently as any stored text, so this is the one chance to be strict.
  if (in.reading().strict) {
    Cursor body(function.body, {.conventions = in.reading().conventions, .strict = true}, {});
    function_body(body);
  }
  return function;
}

ExprPtr function_body(Cursor& in) {
  const Token& first = in.peek();
  if (in.at_any("BEGIN DECLARE") && in.at(Token::Kind::Word, 1)) throw unsupported("Snowflake Scripting");
  ExprPtr body = in.at_query() ? make_expr(in, first, Subquery{Subquery::Kind::Scalar, query(in)}) : expression(in);
  in.accept(";");
  return body;
}

Signature signature(Cursor& in, ObjectKind kind) {
  if (kind != ObjectKind::Function) return {};
  if (!in.at("(")) throw in.unexpected("A function is named with the types of its parameters, as in f(NUMBER).");
  return possibly_empty_list(in, type);
}

}  // namespace firn::sql::grammar
