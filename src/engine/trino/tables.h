#pragma once

#include <map>
#include <set>

#include "engine/engine.h"
#include "engine/trino/address.h"
#include "engine/trino/numbering.h"
#include "engine/trino/scalar/scalar.h"
#include "engine/trino/stored_column.h"

// How versioned rows lie in Iceberg. One table holds a storage's row versions: `id`, `born`, `died` (NULL while it
// lives), and `f1`, `f2`, ... for its fields. Each file's least and greatest stamps let a change skip the old files.
//
// Iceberg commits each statement by itself, so the rows of transactions that Firn never committed are there too. Their
// stamps are *void*: no scan counts them, whether or not they have been undone yet.
namespace firn::engine::trino {

struct Table {
  /// The name is that within the schema.
  std::string name;
  std::map<FieldId, StoredColumn> columns;
};

/// A table as a statement needs it.
struct Target {
  /// The name is qualified and quoted.
  Sql name;
  std::map<FieldId, StoredColumn> columns;
  std::set<Stamp> void_stamps;
};

std::string field_name(FieldId field);

/// Returns the condition that picks a scan's row versions.
Sql print_visibility(const plan::Scan& scan, const std::set<Stamp>& void_stamps);
Sql print_scan(const plan::Scan& scan, const plan::Columns& columns, const Target& table);

/// Rows to be written under one stamp.
struct Writing {
  const Target& table;
  const Layout& layout;
  Stamp stamp = 0;
  /// New rows get the ids after this.
  std::int64_t last_id = 0;
};

/// `rows` is a query that has the columns `fields`, those of `numbering`, and perhaps one of ids to keep.
Sql print_new_rows(const Writing& writing, const Sql& rows, const plan::Columns& fields,
                   const std::optional<plan::Column>& row_id, const Numbering& numbering = {});
/// Returns the select list that stores the fields.
Sql print_stored_values(const Writing& writing, const plan::Columns& fields);
Sql print_create_schema(const Address& address, const std::string& schema, bool may_exist);
Sql print_create(const Sql& name, const Sql& select);
Sql print_insert(const Writing& writing, const Sql& new_rows);
/// Returns one statement that adds `new_rows`, and ends the versions whose ids the query `ids` gives, all within
/// `range`.
Sql print_merge(const Writing& writing, const Sql& new_rows, const Sql& ids,
                std::pair<std::int64_t, std::int64_t> range);
/// Returns the statements that add a column, in place of any that a failed transaction has left, and fill it with
/// `value` if there is one.
std::vector<Sql> print_new_column(const Sql& table, FieldId field, const StoredColumn& column, const Sql& value);
Sql print_nanoseconds_column(const Sql& table, const StoredColumn& column);
std::vector<Sql> print_undo(const Sql& table, const std::set<Stamp>& stamps);
Sql print_purge(const Target& table, Stamp through);
/// Returns a query of the rows and bytes that a `$files` table lists. A delete file has negative rows.
Sql print_file_totals(const Sql& files);

}  // namespace firn::engine::trino
