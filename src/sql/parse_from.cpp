// Parses the FROM clause.

#include "sql/error_table_name.h"
#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

TableRefPtr share(TableRef table) { return std::make_shared<const TableRef>(std::move(table)); }

void refuse_modifiers(const Cursor& in) {
  if ((in.at("AT (") || in.at("BEFORE (") || in.at("CHANGES (")) && in.at("=>", 3))
    throw in.unexpected("AT, BEFORE and CHANGES go right after a table's name, before its alias.");
  in.refuse({"MATCH_RECOGNIZE (", "RESAMPLE ("});
}

void sample(Cursor& in, TableRef& table) {
  if (table.sample || !in.accept_any("SAMPLE TABLESAMPLE")) return;
  in.accept_any("BERNOULLI ROW SYSTEM BLOCK");
  in.expect("(");
  Sample sample{arithmetic(in), in.accept("ROWS")};
  in.expect(")");
  if (in.accept("REPEATABLE (") || in.accept("SEED (")) {
    sample.seed = arithmetic(in);
    in.expect(")");
  }
  table.sample = std::move(sample);
}

/// Reads `$n` in a `->>` pipe, where `$1` is the result of the statement before.
TableFunction piped_result(Cursor& in) {
  const Token& first = in.peek();
  const std::size_t back = in.whole_number();
  if (back == 0 || back > in.reading().piped) {
    throw syntax_error(first.location, first.text, "There is no such earlier statement in a ->> pipe.");
  }
  return {{.name = {{"RESULT_SCAN"}, first.location},
           .args = {make_expr(in, first, Literal{Literal::Kind::Number, "-" + first.value})}}};
}

void aliases(Cursor& in, TableRef& table) {
  sample(in, table);
  refuse_modifiers(in);
  if (auto alias = table_alias(in)) {
    table.alias = std::move(alias);
    if (in.at("(")) table.column_aliases = in.identifier_list();
  }
  sample(in, table);
  refuse_modifiers(in);
}

/// Reads what TABLE( ... ) holds: a table function, or the name of a table.
decltype(TableRef::node) table_call(Cursor& in) {
  const Location location = in.location();
  if (in.at(Token::Kind::String) || in.at(Token::Kind::Variable)) {
    return NamedTable{{parse_name(in.string()).parts, location}};
  }
  Name name = in.name();
  TableFunction function{call(in, std::move(name))};
  list_file_names(function.call);
  return function;
}

/// Returns whether VALUES comes next, with an alias after its rows.
bool at_aliased_values(const Cursor& in) {
  if (!in.at("VALUES (")) return false;
  std::size_t ahead = 1 + in.length_of_parentheses(1);
  while (in.at(", (", ahead)) ahead += 1 + in.length_of_parentheses(ahead + 1);
  return in.at("AS", ahead) || (in.at_identifier(ahead) && !in.at_any("LIMIT OFFSET FETCH", ahead));
}

TableRef primary(Cursor& in) {
  const Cursor::Nesting nesting(in);
  TableRef table{.location = in.location()};
  const bool lateral = in.accept("LATERAL");
  if (at_stage(in)) {
    table.node = stage_table(in);
  } else if (in.at("VALUES")) {
    table.node = DerivedTable{values(in)};
  } else if (in.at(Token::Kind::Position)) {
    table.node = piped_result(in);
  } else if (in.accept("TABLE (")) {
    table.node = table_call(in);
    in.expect(")");
  } else if (in.accept("DYNAMIC_TABLE_REFRESH_BOUNDARY (")) {
    table.node = NamedTable{in.name(), true};
    in.expect(")");
  } else if (in.accept("ERROR_TABLE (")) {
    table.node = NamedTable{error_table_name(in.name())};
    in.expect(")");
  } else if (in.accept("(")) {
    if (in.at_query() && !at_aliased_values(in)) {
      table.node = DerivedTable{query(in), lateral};
    } else {
      table = *from_list(in);
    }
    in.expect(")");
  } else {
    in.refuse({"SEMANTIC_VIEW ("});
    Name name = in.name();
    if (in.at("(")) {
      table.node = TableFunction{call(in, std::move(name))};
    } else {
      table.node = NamedTable{std::move(name)};
    }
  }
  if (auto* named = std::get_if<NamedTable>(&table.node);
      named != nullptr && !named->at && !named->changes && !table.alias)
    history_clauses(in, *named);
  return table;
}

Pivot pivot(Cursor& in, TableRefPtr input) {
  Pivot pivot{.input = std::move(input)};
  in.expect("(");
  pivot.aggregate = select_item(in);
  in.expect("FOR");
  pivot.column = {.location = in.location()};
  pivot.column.name = in.name().last();
  in.expect("IN (");
  if (in.accept("ANY")) {
    if (in.accept("ORDER BY")) pivot.any_order = order_items(in);
  } else if (in.at_query()) {
    pivot.values_query = query(in);
  } else {
    pivot.values = in.list(select_item);
  }
  in.expect(")");
  if (in.accept("DEFAULT ON NULL (")) {
    pivot.default_on_null = expression(in);
    in.expect(")");
  }
  in.expect(")");
  return pivot;
}

Unpivot unpivot(Cursor& in, TableRefPtr input) {
  Unpivot unpivot{.input = std::move(input), .include_nulls = in.accept("INCLUDE NULLS")};
  if (!unpivot.include_nulls) in.accept("EXCLUDE NULLS");
  in.expect("(");
  unpivot.value_column = in.identifier();
  in.expect("FOR");
  unpivot.name_column = in.identifier();
  in.expect("IN");
  unpivot.columns = in.parenthesized_list(select_item);
  in.expect(")");
  return unpivot;
}

bool at_pivot(const Cursor& in) { return in.at("PIVOT (") || (in.at("UNPIVOT") && in.at_any("( INCLUDE EXCLUDE", 1)); }

/// Reads the keywords up to JOIN. Returns whether a join comes next, and says if it takes a condition.
bool join_keywords(Cursor& in, Join& join, bool& conditional) {
  conditional = false;
  if (in.at(",")) return accept_list_comma(in);
  if (in.accept("CROSS JOIN")) return true;
  if (!in.at_any("NATURAL INNER LEFT RIGHT FULL JOIN") && !in.at("ASOF JOIN")) return false;
  join.natural = in.accept("NATURAL");
  conditional = !join.natural;
  if (in.accept("LEFT")) {
    join.kind = Join::Kind::Left;
  } else if (in.accept("RIGHT")) {
    join.kind = Join::Kind::Right;
  } else if (in.accept("FULL")) {
    join.kind = Join::Kind::Full;
  } else if (in.accept("ASOF")) {
    join.kind = Join::Kind::AsOf;
  }
  in.accept(join.kind == Join::Kind::Inner ? "INNER" : "OUTER");
  in.accept("DIRECTED");
  in.expect("JOIN");
  return true;
}

void join_condition(Cursor& in, Join& join) {
  if (join.kind == Join::Kind::AsOf) {
    in.expect("MATCH_CONDITION (");
    join.match_condition = expression(in);
    in.expect(")");
  }
  if (in.accept("ON")) {
    join.on = expression(in);
  } else if (in.accept("USING")) {
    join.using_columns = in.identifier_list();
  }
}

}  // namespace

TableRefPtr from_list(Cursor& in) {
  TableRefPtr left = table(in);
  for (std::size_t height = 1;; ++height) {
    const Location location = in.location();
    Join join{.left = left};
    bool conditional = false;
    if (!join_keywords(in, join, conditional)) return left;
    in.check_height(height);
    join.right = table(in);
    if (conditional) join_condition(in, join);
    left = share({.node = std::move(join), .location = location});
  }
}

TableRefPtr table(Cursor& in) {
  TableRef table = primary(in);
  aliases(in, table);
  for (std::size_t height = 1; at_pivot(in); ++height) {
    in.check_height(height);
    const Token& keyword = in.next();
    TableRefPtr input = share(std::move(table));
    table = {.location = keyword.location};
    if (keyword.value == "PIVOT") {
      table.node = pivot(in, std::move(input));
    } else {
      table.node = unpivot(in, std::move(input));
    }
    aliases(in, table);
  }
  return share(std::move(table));
}

std::optional<std::string> table_alias(Cursor& in) {
  if (in.accept("AS")) return in.identifier().name;
  const bool clause =
      in.at_any("JOIN INNER LEFT RIGHT FULL CROSS NATURAL LATERAL USING WHEN LIMIT OFFSET FETCH MATCH_CONDITION") ||
      in.at("ASOF JOIN") || at_pivot(in);
  if (clause || !in.at_alias()) return std::nullopt;
  return in.identifier().name;
}

}  // namespace firn::sql::grammar
