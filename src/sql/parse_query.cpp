// Parses queries: WITH, SELECT, VALUES and set operations.

#include <fmt/core.h>

#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

using Sets = std::vector<Exprs>;
constexpr std::size_t kMaxGroupingSets = 4096;

QueryPtr share(Query query) { return std::make_shared<const Query>(std::move(query)); }

void check_set_count(const Cursor& in, std::size_t count) {
  if (count <= kMaxGroupingSets) return;
  throw compilation_error(errc::kSyntax, fmt::format("A query can have at most {} grouping sets.", kMaxGroupingSets),
                          in.location());
}

/// Returns the union of each set of `left` with each set of `right`.
Sets combine(const Cursor& in, const Sets& left, const Sets& right) {
  check_set_count(in, left.size() * right.size());
  Sets sets;
  for (const Exprs& a : left) {
    for (const Exprs& b : right) {
      Exprs& set = sets.emplace_back(a);
      set.insert(set.end(), b.begin(), b.end());
    }
  }
  return sets;
}

/// Reads `a`, `(a, b)` or `()`.
Exprs grouping_unit(Cursor& in) { return in.accept("( )") ? Exprs{} : members_of(expression(in)); }

Sets grouping_element(Cursor& in, GroupBy& group_by) {
  if (!in.at("ROLLUP (") && !in.at("CUBE (") && !in.at("GROUPING SETS")) return {grouping_unit(in)};
  const Cursor::Nesting nesting(in);
  const Token& keyword = in.next();
  const bool listed = in.accept("SETS");
  group_by.extension = {listed ? "GROUPING SETS" : keyword.value, keyword.location};
  Sets sets;
  if (listed) {
    for (const Sets& part : in.parenthesized_list([&](Cursor& at) { return grouping_element(at, group_by); })) {
      sets.insert(sets.end(), part.begin(), part.end());
    }
    return sets;
  }
  sets.emplace_back();
  for (const Exprs& unit : in.parenthesized_list(grouping_unit)) {
    if (keyword.value == "CUBE") {
      sets = combine(in, sets, {unit, {}});
    } else {
      sets.insert(sets.begin(), combine(in, {sets.front()}, {unit}).front());
    }
  }
  return sets;
}

GroupBy group_by(Cursor& in) {
  GroupBy result{.all = in.accept("ALL")};
  if (result.all) return result;
  result.sets.emplace_back();
  for (const Sets& part : in.list([&](Cursor& at) { return grouping_element(at, result); })) {
    result.sets = combine(in, result.sets, part);
  }
  return result;
}

/// LIMIT, OFFSET and FETCH can also be names, so they begin a clause only before a value.
bool at_limit(const Cursor& in) {
  if (in.at("FETCH")) return in.at_any("FIRST NEXT", 1) || in.at(Token::Kind::Number, 1);
  return in.at_any("LIMIT OFFSET") && (in.at(Token::Kind::Number, 1) || in.at(Token::Kind::Variable, 1) ||
                                       in.at(Token::Kind::String, 1) || in.at("NULL", 1));
}

std::vector<SelectItem> select_list(Cursor& in) {
  std::vector<SelectItem> items{select_item(in)};
  while (accept_list_comma(in)) items.push_back(select_item(in));
  return items;
}

Query select(Cursor& in) {
  Query result{.location = in.location()};
  in.expect("SELECT");
  Select select{.distinct = in.accept("DISTINCT")};
  if (!select.distinct) in.accept("ALL");
  if (in.at("TOP") && in.at(Token::Kind::Number, 1)) {
    const Location location = in.next().location;
    const Token& count = in.next();
    result.limit = Limit{make_expr(in, count, Literal{Literal::Kind::Number, count.value}), nullptr, location};
  }
  select.items = select_list(in);
  if (in.at("INTO")) throw unsupported("SELECT INTO outside a block of Snowflake Scripting", in.location());
  if (in.accept("FROM")) select.from = from_list(in);
  if (in.accept("WHERE")) select.where = expression(in);
  in.refuse({"START WITH", "CONNECT BY"});
  if (in.accept("GROUP")) {
    in.expect("BY");
    select.group_by = group_by(in);
  }
  if (in.accept("HAVING")) select.having = expression(in);
  if (in.accept("QUALIFY")) select.qualify = expression(in);
  result.body = std::move(select);
  return result;
}

QueryPtr term(Cursor& in) {
  if (in.at("VALUES")) return values(in);
  if (!in.at("(")) return share(select(in));
  const Location location = in.next().location;
  QueryPtr inner = query(in);
  in.expect(")");
  return share({.body = Nested{std::move(inner)}, .location = location});
}

std::optional<SetOperation> set_operator(Cursor& in, bool intersect) {
  if (!in.at_any(intersect ? "INTERSECT" : "UNION EXCEPT MINUS")) return std::nullopt;
  const Token& keyword = in.next();
  SetOperation operation{.keyword = {keyword.value, keyword.location}};
  if (keyword.value == "UNION") {
    operation.kind = in.accept("ALL") ? SetOperation::Kind::UnionAll : SetOperation::Kind::Union;
  } else {
    if (in.at("ALL")) throw unsupported(keyword.value + " ALL", keyword.location);
    operation.kind = intersect ? SetOperation::Kind::Intersect : SetOperation::Kind::Except;
  }
  in.accept("DISTINCT");
  operation.by_name = keyword.value == "UNION" && in.accept("BY NAME");
  return operation;
}

/// Reads set operations. INTERSECT binds tighter than the others, and a chain of one operator becomes one node.
QueryPtr set_chain(Cursor& in, bool intersect) {
  const auto operand = [&] { return intersect ? term(in) : set_chain(in, true); };
  QueryPtr left = operand();
  std::optional<SetOperation> next = set_operator(in, intersect);
  for (std::size_t height = 1; next; ++height) {
    in.check_height(height);
    SetOperation run = std::move(*next);
    run.inputs.push_back(left);
    for (bool same = true; same; same = next && next->kind == run.kind && next->by_name == run.by_name) {
      run.inputs.push_back(operand());
      next = set_operator(in, intersect);
    }
    left = share({.body = std::move(run), .location = left->location});
  }
  return left;
}

CommonTable common_table(Cursor& in) {
  CommonTable table{.name = in.identifier()};
  if (in.at("(")) table.columns = in.identifier_list();
  in.refuse({"AS PROCEDURE"});
  in.expect("AS (");
  refuse_bare_values(in);
  table.query = query(in);
  in.expect(")");
  return table;
}

ExprPtr row_count(Cursor& in) {
  const Token& first = in.peek();
  ExprPtr count = arithmetic(in);
  if (in.reading().strict && count->as<Literal>() == nullptr && count->as<Variable>() == nullptr)
    throw syntax_error(first.location, count->text, "Snowflake takes only a literal or a variable as a count of rows.");
  return count;
}

void limit(Cursor& in, Query& query) {
  if (!in.at_any("LIMIT OFFSET FETCH")) return;
  if (query.limit) throw in.unexpected("The query already has TOP.");
  Limit limit{.location = in.location()};
  if (in.accept("LIMIT")) limit.count = row_count(in);
  if (in.accept("OFFSET")) {
    limit.offset = row_count(in);
    in.accept_any("ROW ROWS");
  }
  if (!limit.count && in.accept("FETCH")) {
    in.accept_any("FIRST NEXT");
    limit.count = row_count(in);
    in.accept_any("ROW ROWS");
    in.accept("ONLY");
  }
  if (!limit.count) in.refuse_if_strict("Snowflake takes OFFSET only with LIMIT or FETCH.");
  query.limit = std::move(limit);
}

}  // namespace

QueryPtr query(Cursor& in) {
  const Cursor::Nesting nesting(in);
  const Location location = in.location();
  const bool with = in.accept("WITH");
  const bool recursive = with && !in.at("AS", 1) && in.accept("RECURSIVE");
  std::vector<CommonTable> tables = with ? in.list(common_table) : std::vector<CommonTable>{};
  Query result = *set_chain(in, false);
  result.location = location;
  result.with = std::move(tables);
  result.recursive = recursive;
  if (in.accept("ORDER")) {
    in.expect("BY");
    const Token& first = in.peek();
    result.order_by = in.accept("ALL") ? OrderBy{order_item(in, make_expr(in, first, Star{}))} : order_items(in);
  }
  limit(in, result);
  in.refuse({"FOR UPDATE"});
  const auto* nested = std::get_if<Nested>(&result.body);
  if (nested != nullptr && !with && result.order_by.empty() && !result.limit) return nested->query;
  return share(std::move(result));
}

void refuse_bare_values(const Cursor& in) {
  if (in.at("VALUES")) in.refuse_if_strict("Snowflake needs SELECT * FROM before VALUES.");
}

bool accept_list_comma(Cursor& in) {
  return in.accept(",") && !in.at_end() &&
         !in.at_any(") FROM WHERE GROUP HAVING QUALIFY ORDER UNION EXCEPT MINUS INTERSECT") && !at_limit(in);
}

ExprPtr value_or_default(Cursor& in) {
  const Token& first = in.peek();
  return in.accept("DEFAULT") ? make_expr(in, first, Default{}) : expression(in);
}

QueryPtr values(Cursor& in) {
  const Location location = in.location();
  in.expect("VALUES");
  Values values{{in.parenthesized_list(value_or_default)}};
  // In FROM, a comma may also begin the next table.
  while (in.at(", (") && !in.at_any("SELECT WITH VALUES", 2)) {
    in.next();
    values.rows.push_back(in.parenthesized_list(value_or_default));
  }
  return share({.body = std::move(values), .location = location});
}

SelectItem select_item(Cursor& in) {
  SelectItem item{.expr = star_or_expression(in)};
  if (item.expr->as<Star>() != nullptr) return item;
  if (in.accept("AS") || (in.at_alias() && !at_limit(in))) item.alias = in.identifier().name;
  return item;
}

}  // namespace firn::sql::grammar
