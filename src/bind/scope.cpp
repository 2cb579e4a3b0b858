#include "bind/scope.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "bind/groups.h"
#include "bind/names.h"
#include "bind/select_list.h"
#include "bind/text_match.h"

namespace firn::bind {
namespace {

bool is_reached_by(const NamedColumn& column, const sql::Name& table) {
  if (table.parts.empty()) return !column.needs_table;
  return table.parts.size() <= column.table.size() &&
         std::equal(table.parts.rbegin(), table.parts.rend(), column.table.rbegin());
}

std::vector<const NamedColumn*> matches(const NamedColumns& columns, const sql::Name& name) {
  const sql::Name table = container_of(name);
  std::vector<const NamedColumn*> found;
  for (const NamedColumn& column : columns) {
    if (column.name == name.last() && is_reached_by(column, table)) found.push_back(&column);
  }
  return found;
}

plan::ExprRef resolve_here(const sql::Name& name, const Scope& scope) {
  const auto found = scope.columns != nullptr ? matches(*scope.columns, name) : std::vector<const NamedColumn*>{};
  const bool may_be_alias = scope.aliases != nullptr && name.parts.size() == 1;
  const bool after_groups = may_be_alias && scope.alias_use == AliasUse::AfterGroups;
  if (found.empty() || (found.size() > 1 && after_groups)) {
    const auto item = may_be_alias ? scope.aliases->find(name) : std::nullopt;
    if (item)
      return scope.alias_use == AliasUse::Computed ? scope.aliases->output(*item) : scope.aliases->inlined(*item);
    if (found.empty()) return nullptr;
  }
  if (found.size() > 1) throw ambiguous_column(name);
  plan::ExprRef column = plan::ref(found.front()->column);
  if (after_groups && scope.groups != nullptr && scope.groups->is_used() && !scope.groups->is_key(column)) {
    const auto item = scope.aliases->find(name);
    if (item && scope.groups->is_read_by(scope.aliases->inlined(*item))) return scope.aliases->inlined(*item);
  }
  return column;
}

std::string advice_for(const sql::Name& name, const Scope& innermost) {
  const sql::Name table = container_of(name);
  std::vector<std::string> columns;
  std::string elsewhere;
  for (const Scope* scope = &innermost; scope != nullptr; scope = scope->outer) {
    if (scope->aliases != nullptr && table.parts.empty()) {
      for (const SelectList::Item& item : scope->aliases->items()) columns.push_back(item.name);
    }
    if (scope->columns == nullptr) continue;
    for (const NamedColumn& column : *scope->columns) {
      if (is_reached_by(column, table)) columns.push_back(column.name);
      if (column.name == name.last() && elsewhere.empty()) elsewhere = display(column);
    }
  }
  const std::string nearby = did_you_mean(name.last(), columns);
  return nearby.empty() && !elsewhere.empty() ? fmt::format("\nDid you mean '{}'?", elsewhere) : nearby;
}

}  // namespace

plan::Columns plan_columns(const NamedColumns& columns) {
  plan::Columns plain;
  for (const NamedColumn& column : columns) plain.push_back(column.column);
  return plain;
}

std::vector<const NamedColumn*> columns_of(const NamedColumns& columns, const sql::Name& table) {
  std::vector<const NamedColumn*> found;
  for (const NamedColumn& column : columns) {
    if (is_reached_by(column, table) && !column.hidden) found.push_back(&column);
  }
  return found;
}

const NamedColumn& column_named(const NamedColumns& columns, const sql::Identifier& name) {
  const sql::Name whole{{name.name}, name.location};
  const auto found = matches(columns, whole);
  if (found.empty()) throw invalid_identifier(whole, advice_for(whole, {.columns = &columns}));
  if (found.size() > 1) throw ambiguous_column(whole);
  return *found.front();
}

std::string display(const NamedColumn& column) {
  return display(column.table.empty() ? sql::Name{{column.name}} : sql::Name{{column.table.back(), column.name}});
}

bool is_in_scope(const sql::Name& name, const Scope& scope) {
  return resolve_here(name, scope) || (scope.outer != nullptr && is_in_scope(name, *scope.outer));
}

plan::ExprRef resolve(const sql::Name& name, const Scope& scope) {
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    if (plan::ExprRef found = resolve_here(name, *level)) return found;
  }
  throw invalid_identifier(name, advice_for(name, scope));
}

plan::ExprRef resolve(const sql::ColumnPosition& position, Location location, const Scope& scope) {
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    if (level->columns == nullptr) continue;
    const auto columns = columns_of(*level->columns, position.table);
    if (position.position >= 1 && position.position <= columns.size()) {
      return plan::ref(columns[position.position - 1]->column);
    }
    if (!columns.empty()) break;
  }
  throw compilation_error(errc::kInvalidIdentifier, fmt::format("invalid identifier '${}'", position.position),
                          location);
}

Error invalid_identifier(const sql::Name& name, std::string_view advice) {
  return compilation_error(errc::kInvalidIdentifier, fmt::format("invalid identifier '{}'{}", display(name), advice),
                           name.location);
}

Error ambiguous_column(const sql::Name& name) {
  return compilation_error(errc::kAmbiguousColumn, fmt::format("ambiguous column name '{}'", display(name)),
                           name.location);
}

}  // namespace firn::bind
