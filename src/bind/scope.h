#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "sql/query.h"

// What the names in an expression can mean.
namespace firn::bind {

class Groups;
class SelectList;
class Windows;

struct NamedColumn {
  std::string name;
  plan::Column column;
  /// Its table's alias, or else database, schema and name.
  std::vector<std::string> table;
  /// Whether USING has merged the column, so that only `t.c` and `t.*` reach it.
  bool needs_table = false;
  /// Whether the column is named after its expression's text, which is not enough for a table or view.
  bool unnamed = false;
  /// Whether only its name reaches the column, and not `*` or a position, as with METADATA$IS_FROZEN.
  bool hidden = false;
};
using NamedColumns = std::vector<NamedColumn>;

/// A plan, and the names of its columns. It may have others, which no name reaches.
struct Source {
  plan::PlanRef plan;
  NamedColumns columns;
};

/// How a clause sees the select list's aliases. A column of the same name wins, unless said otherwise.
enum class AliasUse : std::uint8_t {
  Inline,       ///< An alias stands for the item's expression.
  Computed,     ///< An alias stands for the item's output column. The select list itself uses this.
  AfterGroups,  ///< This is like Inline, but an aggregate's alias wins over a column that is not grouped.
};

struct Scope {
  const NamedColumns* columns = nullptr;
  const Scope* outer = nullptr;
  /// The clause's name for errors, such as "WHERE" or "VALUES".
  std::string_view clause;
  const SelectList* aliases = nullptr;
  AliasUse alias_use = AliasUse::Inline;
  /// These are null where such functions are not allowed.
  Groups* groups = nullptr;
  Windows* windows = nullptr;
  /// In FROM, the select list is not bound yet. An alias that names nothing else is bound where it is used.
  std::span<const sql::SelectItem> unbound_items;
};

plan::Columns plan_columns(const NamedColumns& columns);
/// Returns the columns that `*` gives, or with a table those of `t.*`. Returns none if there is no such table.
std::vector<const NamedColumn*> columns_of(const NamedColumns& columns, const sql::Name& table);
/// Returns the one column of this name. Throws if there is none, or several.
const NamedColumn& column_named(const NamedColumns& columns, const sql::Identifier& name);
/// Returns the column's name for errors, such as `T.C`.
std::string display(const NamedColumn& column);

bool is_in_scope(const sql::Name& name, const Scope& scope);
/// Returns the column or alias that a name means, from the innermost scope outwards.
plan::ExprRef resolve(const sql::Name& name, const Scope& scope);
plan::ExprRef resolve(const sql::ColumnPosition& position, Location location, const Scope& scope);

Error invalid_identifier(const sql::Name& name, std::string_view advice);
Error ambiguous_column(const sql::Name& name);

}  // namespace firn::bind
