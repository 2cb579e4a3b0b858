// Expands `*` in a select list, with its ILIKE, EXCLUDE, REPLACE and RENAME.

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "bind/binder.h"
#include "bind/text_match.h"

namespace firn::bind {
namespace {

/// Throws if a column is named twice in `changes`, which are those of REPLACE or RENAME.
template <class Change>
void check_each_once(const std::vector<std::pair<sql::Identifier, Change>>& changes) {
  std::set<std::string_view> seen;
  for (const auto& [column, change] : changes) {
    if (!seen.insert(column.name).second)
      throw compilation_error(errc::kDuplicateColumn, fmt::format("duplicate column name '{}'", column.name),
                              column.location);
  }
}

NamedColumns selected_columns(const sql::Star& star, Location location, const Scope& scope) {
  NamedColumns columns;
  if (scope.columns != nullptr) {
    for (const NamedColumn* column : columns_of(*scope.columns, star.table)) {
      columns.push_back({column->name, column->column, {}, false, column->unnamed});
    }
  }
  if (columns.empty() && !star.table.parts.empty()) throw invalid_identifier(star.table, "");
  for (const sql::Identifier& name : star.exclude) {
    const plan::Column excluded = column_named(columns, name).column;
    std::erase_if(columns, [&](const NamedColumn& column) { return column.column == excluded; });
  }
  if (star.ilike) {
    std::erase_if(columns, [&](const NamedColumn& column) { return !name_is_like(column.name, *star.ilike); });
  }
  if (columns.empty()) throw compilation_error(errc::kNoColumns, "SELECT with no columns", location);
  return columns;
}

}  // namespace

std::vector<SelectList::Item> expand_star(Binder& binder, const sql::Star& star, Location location,
                                          const Scope& scope) {
  const NamedColumns columns = selected_columns(star, location, scope);
  binder.note({Fragility::Kind::Star, location});
  std::vector<SelectList::Item> items;
  for (const NamedColumn& column : columns) {
    items.push_back({column.name, binder.use(plan::ref(column.column), location), location, column.unnamed});
  }
  const auto item_named = [&](const sql::Identifier& name) -> SelectList::Item& {
    return items[static_cast<std::size_t>(&column_named(columns, name) - columns.data())];
  };
  check_each_once(star.replace);
  check_each_once(star.rename);
  for (const auto& [name, value] : star.replace) item_named(name).expr = bind_expression(binder, *value, scope);
  for (const auto& [name, new_name] : star.rename) {
    item_named(name).name = new_name;
    item_named(name).unnamed = false;
  }
  return items;
}

}  // namespace firn::bind
