#include "bind/query.h"

#include <fmt/core.h>

#include <list>
#include <set>

#include "base/error.h"
#include "base/overloaded.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/common_tables.h"
#include "sql/parser.h"

namespace firn::bind {
namespace {

constexpr int kMaxDepth = 400;

Source bind_body(Binder& binder, const sql::Query& query, const Scope* outer) {
  const auto ordered = [&](const Source& rows) { return bind_order_and_limit(binder, rows, query, outer); };
  return std::visit(
      Overloaded{[&](const sql::Select& select) { return bind_select(binder, select, query, outer); },
                 [&](const sql::Values& values) { return ordered(bind_values(binder, values, outer)); },
                 [&](const sql::Nested& nested) { return ordered(bind_query(binder, *nested.query, outer)); },
                 [&](const sql::SetOperation& operation) {
                   std::vector<Source> inputs;
                   for (const sql::QueryPtr& input : operation.inputs)
                     inputs.push_back(bind_query(binder, *input, outer));
                   return ordered(combine_sets(binder, operation, std::move(inputs)));
                 }},
      query.body);
}

/// Gives the columns their declared names and types, if there are any, and a bare NULL a type.
Source as_declared(Binder& binder, Source rows, const std::vector<catalog::Field>& declared, Location location) {
  if (!declared.empty() && declared.size() != rows.columns.size()) {
    throw compilation_error(errc::kBadColumnList,
                            fmt::format("Invalid column definition list: it has {} columns, and the query has {}.",
                                        declared.size(), rows.columns.size()));
  }
  plan::Assignments values;
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    NamedColumn& column = rows.columns[i];
    Type type = column.column.type.kind == TypeKind::Null ? Type::varchar() : column.column.type;
    if (!declared.empty()) {
      column = {declared[i].name, column.column};
      if (declared[i].type.kind != TypeKind::Null) type = declared[i].type;
    }
    plan::ExprRef value = explicit_cast(plan::ref(column.column), type, binder.at(location));
    if (type != column.column.type) {
      value = plan::with_origin(value, {fmt::format("{}::{}", column.name, to_string(type)), location});
      column.column = plan::Column::fresh(type);
    }
    values.push_back({column.column, value});
  }
  rows.plan = plan::project(rows.plan, values);
  return rows;
}

BoundQuery describe(const Binder& binder, const Source& rows, const std::vector<catalog::Field>& declared) {
  BoundQuery bound{binder.finish(rows.plan), declared, binder.dependencies()};
  bound.fields.resize(rows.columns.size());
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    bound.fields[i].id = static_cast<FieldId>(i + 1);
    bound.fields[i].name = rows.columns[i].name;
    bound.fields[i].type = rows.columns[i].column.type;
  }
  return bound;
}

}  // namespace

Source bind_query(Binder& binder, const sql::Query& query, const Scope* outer) {
  Place& place = binder.place();
  if (place.depth >= kMaxDepth) {
    throw compilation_error(errc::kSyntax,
                            fmt::format("Queries, views and common tables are nested more than {} deep.", kMaxDepth));
  }
  const Scoped deeper(place.depth, place.depth + 1);
  const Scoped no_filter(place.in_filter, false);
  const Scoped own_tables(place.common_tables, place.common_tables);
  std::list<CommonTable> tables;
  std::set<std::string_view> names;
  for (const sql::CommonTable& table : query.with) {
    if (!names.insert(table.name.name).second) {
      throw compilation_error(errc::kDuplicateAlias, fmt::format("duplicate alias '{}'", table.name.name),
                              table.name.location);
    }
    tables.push_back({&table, place.common_tables, outer, query.recursive});
    place.common_tables = &tables.back();
  }
  Source rows = bind_body(binder, query, outer);
  binder.growth().check_depth(rows.plan);
  return rows;
}

Source bind_stored_query(Binder& binder, const catalog::Relation& relation) {
  const catalog::Definition& definition = relation.definition();
  const sql::QueryPtr query =
      sql::parse_query(definition.query, {definition.line, definition.position}, definition.conventions);
  Place& place = binder.place();
  const Scoped own_names(place.names, place.names.inside(relation));
  const Scoped<const CommonTable*> no_tables(place.common_tables, nullptr);
  const Scoped no_parameters(place.parameters, {});
  const Scoped<CustomSources*> no_self(place.custom, nullptr);
  return as_declared(binder, bind_query(binder, *query, nullptr), definition.declared, query->location);
}

void apply_column_names(NamedColumns& columns, const sql::Identifiers& names) {
  if (names.size() > columns.size()) {
    throw compilation_error(
        errc::kBadColumnList,
        fmt::format("Invalid column definition list: {} names for {} columns.", names.size(), columns.size()),
        names.front().location);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    columns[i].name = names[i].name;
    columns[i].unnamed = false;
  }
}

BoundQuery describe_stored(const Binder& binder, const Source& rows, const std::vector<catalog::Field>& declared) {
  for (const NamedColumn& column : rows.columns) {
    if (!column.unnamed) continue;
    throw compilation_error(errc::kMissingColumnName,
                            fmt::format("Missing column specification: give {} a name with AS.", column.name));
  }
  BoundQuery bound = describe(binder, rows, declared);
  check_distinct_names(bound.fields);
  return bound;
}

BoundQuery bind_result(const Names& names, Environment& environment, const sql::Query& query) {
  Binder binder(names, environment);
  return describe(binder, as_declared(binder, bind_query(binder, query, nullptr), {}, query.location), {});
}

BoundQuery bind_new_table(const Names& names, Environment& environment, const sql::Query& query,
                          const std::vector<catalog::Field>& declared) {
  Binder binder(names, environment);
  const Source rows = as_declared(binder, bind_query(binder, query, nullptr), declared, query.location);
  return describe_stored(binder, rows, declared);
}

BoundQuery bind_view(const Names& names, Environment& environment, const catalog::Relation& view) {
  Binder binder(names, environment);
  binder.place().only_checking = true;
  return describe_stored(binder, bind_stored_query(binder, view), view.definition().declared);
}

plan::ExprRef bind_plain_expression(const Names& names, Environment& environment, const sql::Expr& expr) {
  Binder binder(names, environment);
  const plan::ExprRef value = bind_expression(binder, expr, {.clause = "an expression"});
  const bool asks_session =
      std::ranges::count(binder.constructs(), Construct::Kind::ContextFunction, &Construct::kind) > 0;
  return asks_session || plan::has_subquery(value) || !binder.routines().empty() ? nullptr : value;
}

void check_distinct_names(const std::vector<catalog::Field>& fields) {
  std::set<std::string_view> names;
  for (const catalog::Field& field : fields) {
    if (names.insert(field.name).second) continue;
    throw compilation_error(errc::kDuplicateColumn,
                            fmt::format("duplicate column name '{}'", catalog::display_name(field.name)));
  }
}

}  // namespace firn::bind
