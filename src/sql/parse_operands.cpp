// Parses operands: literals, names, calls, CASE, casts and paths.

#include <algorithm>

#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

using Kind = Token::Kind;

ExprPtr literal(const Cursor& in, const Token& first, Literal::Kind kind, std::string value = {}) {
  return make_expr(in, first, Literal{kind, std::move(value)});
}

template <class Parse>
auto one_or_list(Cursor& in, const Parse& parse) {
  using Items = decltype(in.list(parse));
  return in.at("(") ? in.parenthesized_list(parse) : Items{std::invoke(parse, in)};
}

Star star_options(Cursor& in, Name table) {
  Star star{.table = std::move(table)};
  if (in.accept("ILIKE")) star.ilike = in.string();
  if (star.ilike && in.at("EXCLUDE")) in.refuse_if_strict("Snowflake takes ILIKE or EXCLUDE, but not both.");
  if (in.accept("EXCLUDE")) star.exclude = one_or_list(in, &Cursor::identifier);
  if (in.accept("REPLACE")) {
    star.replace = in.parenthesized_list([](Cursor& item) {
      ExprPtr value = expression(item);
      item.expect("AS");
      return std::pair{item.identifier(), std::move(value)};
    });
  }
  if (in.accept("RENAME")) {
    star.rename = one_or_list(in, [](Cursor& item) {
      Identifier column = item.identifier();
      item.accept("AS");
      return std::pair{std::move(column), item.identifier().name};
    });
  }
  return star;
}

FrameBound frame_bound(Cursor& in) {
  using Edge = FrameBound::Edge;
  if (in.accept("UNBOUNDED PRECEDING")) return {Edge::UnboundedPreceding};
  if (in.accept("UNBOUNDED FOLLOWING")) return {Edge::UnboundedFollowing};
  if (in.accept("CURRENT ROW")) return {Edge::CurrentRow};
  ExprPtr offset = arithmetic(in);
  if (in.accept("PRECEDING")) return {Edge::Preceding, std::move(offset)};
  in.expect("FOLLOWING");
  return {Edge::Following, std::move(offset)};
}

std::shared_ptr<const Over> over(Cursor& in) {
  const Cursor::Nesting nesting(in);
  Over window;
  in.expect("(");
  if (in.accept("PARTITION BY")) {
    for (const ExprPtr& key : in.list(expression))
      std::ranges::move(members_of(key), std::back_inserter(window.partition));
  }
  if (in.accept("ORDER BY")) window.order = order_items(in);
  if (in.at_any("ROWS RANGE")) {
    Frame frame{.rows = in.next().value == "ROWS"};
    const bool between = in.accept("BETWEEN");
    frame.start = frame_bound(in);
    if (between) {
      in.expect("AND");
      frame.end = frame_bound(in);
    }
    window.frame = std::move(frame);
  }
  in.expect(")");
  return std::make_shared<const Over>(std::move(window));
}

void null_treatment(Cursor& in, Call& call) {
  if (in.accept("IGNORE NULLS")) call.ignore_nulls = true;
  in.accept("RESPECT NULLS");
}

bool at_lambda(const Cursor& in) {
  if (in.at("(")) return in.at("->", in.length_of_parentheses());
  if (!in.at_identifier()) return false;
  // A type follows the name, or the arrow does.
  const std::size_t type = in.at_identifier(1) ? 1 : 0;
  return in.at("->", 1 + type + (type == 1 && in.at("(", 2) ? in.length_of_parentheses(2) : 0));
}

ExprPtr lambda(Cursor& in) {
  const Token& first = in.peek();
  Lambda lambda;
  lambda.names = one_or_list(in, [&](Cursor& at) {
    Identifier name = at.identifier();
    lambda.types.push_back(at.at_identifier() ? type(at) : Type{});
    return name;
  });
  in.expect("->");
  lambda.body = expression(in);
  return make_expr(in, first, std::move(lambda));
}

void argument(Cursor& in, Call& call) {
  const Token& first = in.peek();
  if (in.at(Kind::Word) && in.at("=>", 1)) {
    call.arg_names.resize(call.args.size());
    call.arg_names.push_back(in.next().value);
    in.next();
  }
  if (in.at_any("SELECT WITH")) {
    call.args.push_back(make_expr(in, first, Subquery{Subquery::Kind::Scalar, query(in)}));
  } else {
    call.args.push_back(at_lambda(in) ? lambda(in) : star_or_expression(in));
  }
}

ExprPtr case_expression(Cursor& in) {
  const Token& first = in.next();
  const bool simple = !in.at("WHEN");
  Exprs operands;
  if (simple) operands.push_back(expression(in));
  in.expect("WHEN");
  for (bool more = true; more; more = in.accept("WHEN")) {
    operands.push_back(expression(in));
    in.expect("THEN");
    operands.push_back(expression(in));
  }
  operands.push_back(in.accept("ELSE") ? expression(in) : literal(in, first, Literal::Kind::Null));
  in.expect("END");
  return make_expr(in, first, Operation{simple ? Operator::SimpleCase : Operator::Case, std::move(operands)});
}

/// Reads a call that has keywords between its arguments, such as CAST. Returns null if none comes next.
ExprPtr keyword_call(Cursor& in) {
  const Token& first = in.peek();
  if (in.accept("CAST (") || in.accept("TRY_CAST (")) {
    ExprPtr value = expression(in);
    in.expect("AS");
    const Type target = type(in);
    FieldMatch fields = in.accept("RENAME FIELDS") ? FieldMatch::ByPosition : FieldMatch::ByName;
    if (fields == FieldMatch::ByName && in.accept("ADD FIELDS")) fields = FieldMatch::Adding;
    in.expect(")");
    return make_expr(in, first, Cast{std::move(value), target, first.value == "TRY_CAST", fields});
  }
  if (in.accept("EXISTS (")) {
    QueryPtr rows = query(in);
    in.expect(")");
    return make_expr(in, first, Subquery{Subquery::Kind::Exists, std::move(rows)});
  }
  const bool extract = in.accept("EXTRACT (");
  if (!extract && !in.accept("POSITION (")) return nullptr;
  const Cursor::Nesting nesting(in);
  Exprs args{arithmetic(in)};
  while (in.accept_any(extract ? ", FROM" : ", IN")) args.push_back(expression(in));
  in.expect(")");
  return make_call(in, first, extract ? "DATE_PART" : "POSITION", std::move(args));
}

ExprPtr interval(Cursor& in) {
  const Token& first = in.next();
  std::string text = in.next().value;
  // In INTERVAL '3' DAY the word is a unit, and in INTERVAL '3 days' DAY it is an alias.
  const bool bare_number = text.find_first_not_of("0123456789+- ") == std::string::npos;
  if (bare_number && in.at_any("YEAR YEARS QUARTER MONTH MONTHS WEEK WEEKS DAY DAYS HOUR HOURS MINUTE MINUTES SECOND "
                               "SECONDS")) {
    text += " " + in.next().value;
  }
  return literal(in, first, Literal::Kind::Interval, std::move(text));
}

ExprPtr named(Cursor& in) {
  const Token& first = in.peek();
  if (in.at_any("INSERT LIKE ILIKE RLIKE REGEXP") && in.at("(", 1)) {
    return make_expr(in, first, call(in, {{in.next().value}, first.location}));
  }
  if (!in.at_identifier()) throw in.unexpected();
  Name name = in.name();
  if (in.at("( + )")) throw unsupported("(+) outer join notation", in.location());
  if (in.at("(")) return make_expr(in, first, call(in, std::move(name)));
  if (in.at(".") && in.at(Kind::Position, 1)) {
    in.next();
    return make_expr(in, first, ColumnPosition{std::move(name), in.whole_number()});
  }
  return make_expr(in, first, ColumnName{std::move(name)});
}

ExprPtr word(Cursor& in) {
  const Token& first = in.peek();
  if (in.accept("NULL")) return literal(in, first, Literal::Kind::Null);
  if (in.accept_any("TRUE FALSE")) return literal(in, first, Literal::Kind::Boolean, first.value);
  if (in.at("CASE")) return case_expression(in);
  if (ExprPtr special = keyword_call(in)) return special;
  if (in.at("INTERVAL") && in.at(Kind::String, 1)) return interval(in);
  if (in.at(Kind::String, 1) && in.at_any("DATE TIME TIMESTAMP TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ")) {
    const Type target = type(in);
    const Token& text = in.next();
    return make_expr(in, first, Cast{literal(in, text, Literal::Kind::String, text.value), target});
  }
  if (!in.at("(", 1) && in.accept_any("CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME "
                                      "LOCALTIMESTAMP")) {
    return make_call(in, first, first.value, {});
  }
  return named(in);
}

ExprPtr parenthesis(Cursor& in) {
  const Token& first = in.next();
  if (in.at_query()) {
    QueryPtr rows = query(in);
    in.expect(")");
    return make_expr(in, first, Subquery{Subquery::Kind::Scalar, std::move(rows)});
  }
  Exprs items = in.list(expression);
  in.expect(")");
  return items.size() == 1 ? items.front() : make_expr(in, first, Operation{Operator::Tuple, std::move(items)});
}

ExprPtr object_literal(Cursor& in) {
  const Token& first = in.next();
  Exprs args;
  if (in.at("*") || in.at(". *", 1)) args.push_back(star_or_expression(in));
  while (!in.accept("}")) {
    if (!args.empty()) in.expect(",");
    const Token& key = in.expect(Kind::String);
    args.push_back(literal(in, key, Literal::Kind::String, key.value));
    in.expect(":");
    args.push_back(expression(in));
  }
  return make_call(in, first, "OBJECT_CONSTRUCT", std::move(args));
}

/// Reads a JDBC or ODBC escape: `{fn f(x)}`, `{d '...'}`, `{t '...'}` or `{ts '...'}`.
ExprPtr escape(Cursor& in) {
  const Token& first = in.next();
  const std::string& mark = in.next().value;
  ExprPtr value = expression(in);
  in.expect("}");
  if (mark == "FN") return value;
  const Type of_day = mark == "D" ? Type::date() : Type::time();
  return make_expr(in, first, Cast{std::move(value), mark == "TS" ? Type::timestamp_ntz() : of_day});
}

ExprPtr symbol(Cursor& in) {
  const Token& first = in.peek();
  if (in.at("(")) return parenthesis(in);
  if (in.at("{ FN") ? in.at(Kind::Word, 2) : in.at("{") && in.at_any("D T TS", 1) && in.at(Kind::String, 2))
    return escape(in);
  if (in.at("{")) return object_literal(in);
  if (in.at(": (")) return make_expr(in, first, call(in, {{"GET_PATH"}, in.next().location}));
  if (in.at("?") || (in.at(":") && (in.at(Kind::Number, 1) || in.at(Kind::Word, 1)))) {
    throw unsupported("bind variables in a definition", first.location);
  }
  if (!in.accept("[")) throw in.unexpected();
  Exprs elements = in.at("]") ? Exprs{} : in.list(expression);
  in.expect("]");
  return make_call(in, first, "ARRAY_CONSTRUCT", std::move(elements));
}

ExprPtr primary(Cursor& in) {
  const Token& first = in.peek();
  switch (first.kind) {
    case Kind::Number:
      return literal(in, first, Literal::Kind::Number, in.next().value);
    case Kind::String:
      return literal(in, first, Literal::Kind::String, in.next().value);
    case Kind::Binary:
      return literal(in, first, Literal::Kind::Binary, in.next().value);
    case Kind::Location:
      throw unsupported("a stage as the argument of a function", in.location());
    case Kind::Variable:
      return make_expr(in, first, Variable{in.next().value});
    case Kind::Position:
      return make_expr(in, first, ColumnPosition{{}, in.whole_number()});
    case Kind::Word:
      return word(in);
    case Kind::QuotedName:
      return named(in);
    case Kind::Symbol:
      return symbol(in);
    case Kind::End:
      break;
  }
  throw in.unexpected();
}

/// Reads a step of a path, which keeps its case even without quotes.
ExprPtr path_key(Cursor& in) {
  if (!in.at(Kind::Word) && !in.at(Kind::QuotedName)) throw in.unexpected();
  const Token& key = in.next();
  return literal(in, key, Literal::Kind::String, key.kind == Kind::Word ? std::string(key.text) : key.value);
}

}  // namespace

ExprPtr operand(Cursor& in) {
  const Token& first = in.peek();
  ExprPtr value = primary(in);
  for (bool in_path = false;;) {
    if (in.accept("::")) {
      value = make_expr(in, first, Cast{value, type(in)});
      in_path = false;
    } else if (in.accept(":") || (in_path && in.accept("."))) {
      if (!in.at("[")) value = make_call(in, first, "GET", {value, path_key(in)});
      in_path = true;
    } else if (in.accept("[")) {
      ExprPtr index = expression(in);
      in.expect("]");
      value = make_call(in, first, "GET", {value, std::move(index)});
      in_path = true;
    } else {
      break;
    }
  }
  if (in.at("COLLATE") && in.at(Kind::String, 1)) throw unsupported("COLLATE", in.location());
  return value;
}

Call call(Cursor& in, Name name) {
  Call call{.name = std::move(name)};
  in.expect("(");
  if (!in.at(")")) {
    call.distinct = in.accept("DISTINCT");
    if (!call.distinct) in.accept("ALL");
    const bool takes_from = call.name.last() == "SUBSTRING" || call.name.last() == "DATE_PART";
    argument(in, call);
    while (in.accept_any(takes_from ? ", FROM FOR" : ",")) argument(in, call);
    null_treatment(in, call);
  }
  in.expect(")");
  if (in.at("!") && in.at(Kind::Word, 1))
    throw unsupported(call.name.last() + "(...)!" + in.peek(1).value, call.name.location);
  if (!call.arg_names.empty()) call.arg_names.resize(call.args.size());
  if (in.accept("WITHIN GROUP")) {
    in.expect("( ORDER BY");
    call.within_group = order_items(in);
    in.expect(")");
  }
  if (call.name.last() == "NTH_VALUE" && !in.accept("FROM FIRST")) call.from_last = in.accept("FROM LAST");
  null_treatment(in, call);
  if (in.at("OVER (")) {
    in.next();
    call.over = over(in);
  }
  return call;
}

ExprPtr star_or_expression(Cursor& in) {
  const Token& first = in.peek();
  if (in.accept("*")) return make_expr(in, first, star_options(in, {}));
  std::size_t ahead = 0;
  while (in.at_identifier(ahead) && in.at(".", ahead + 1)) ahead += 2;
  if (!in.at("*", ahead)) return expression(in);
  Name table = in.name();
  in.expect(". *");
  return make_expr(in, first, star_options(in, std::move(table)));
}

OrderItem order_item(Cursor& in, ExprPtr key) {
  OrderItem item{.expr = std::move(key)};
  item.descending = !in.accept("ASC") && in.accept("DESC");
  if (in.accept("NULLS")) {
    item.nulls_first = in.accept("FIRST");
    if (item.nulls_first == false) in.expect("LAST");
  }
  return item;
}

OrderBy order_items(Cursor& in) {
  OrderBy items;
  for (const OrderItem& item : in.list([](Cursor& at) { return order_item(at, expression(at)); })) {
    for (ExprPtr& key : members_of(item.expr)) items.push_back({std::move(key), item.descending, item.nulls_first});
  }
  return items;
}

}  // namespace firn::sql::grammar
