#include "engine/trino/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "engine/trino/scalar/pattern.h"

namespace firn::engine::trino {
namespace {

using plan::Snapshot;

Sql print_stamps(const std::set<Stamp>& stamps) {
  return "(" + join_text(stamps, ",", [](Stamp stamp) { return std::to_string(stamp); }) + ")";
}

Sql and_none_of(std::string_view column, const std::set<Stamp>& stamps) {
  return stamps.empty() ? "" : fmt::format(" AND {} NOT IN {}", column, print_stamps(stamps));
}

Sql within(std::string_view column, const Snapshot& snapshot, std::set<Stamp> left_out) {
  left_out.insert(snapshot.excluded.begin(), snapshot.excluded.end());
  left_out.erase(left_out.upper_bound(snapshot.highest), left_out.end());
  return fmt::format("{} <= {}{}", column, snapshot.highest, and_none_of(column, left_out));
}

std::vector<std::string> stored_names(const Writing& writing) {
  std::vector<std::string> names;
  for (const StoredField& field : writing.layout)
    std::ranges::copy(writing.table.columns.at(field.id).names(), std::back_inserter(names));
  return names;
}

Sql column_list(const Writing& writing) {
  Sql list = "id,born,died";
  for (const std::string& name : stored_names(writing)) list += "," + name;
  return list;
}

}  // namespace

std::string field_name(FieldId field) { return fmt::format("f{}", raw(field)); }

Sql print_visibility(const plan::Scan& scan, const std::set<Stamp>& void_stamps) {
  const Snapshot& snapshot = scan.state.value().snapshot;
  const auto in = [&](std::string_view column, const Snapshot& of) { return within(column, of, void_stamps); };
  Sql condition = in("born", snapshot);
  if (!scan.with_removed) condition += fmt::format(" AND (died IS NULL OR NOT ({}))", in("died", snapshot));
  if (scan.written_in) condition += " AND " + in("born", *scan.written_in);
  if (!scan.except) return condition;
  // Each leads with a plain bound, which is what skips files. An OR of the two would skip none.
  const Sql newer = fmt::format("born > {} AND NOT ({})", scan.except->complete_through(), in("born", *scan.except));
  const Sql gone = fmt::format("died > {} AND {}", snapshot.complete_through(), in("died", *scan.except));
  if (scan.with_removed || includes(snapshot, *scan.except)) return condition + " AND " + newer;
  return includes(*scan.except, snapshot) ? condition + " AND " + gone
                                          : fmt::format("{} AND ({} OR {})", condition, newer, gone);
}

Sql print_scan(const plan::Scan& scan, const plan::Columns& columns, const Target& table) {
  Sql list = "1 AS present";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const FieldId field = scan.fields[i];
    Operand value{"NULL"};
    if (const auto stored = table.columns.find(field); stored != table.columns.end())
      value = {stored->second.read(), stored->second.type};
    if (field <= kRowIdField) value = {field == kRowIdField ? "id" : "born", Type::counter()};
    list +=
        fmt::format(",{} AS {}", value.sql == "NULL" ? print_literal({}, columns[i].type) : value.as(columns[i].type),
                    print_column(columns[i].id));
  }
  return fmt::format("SELECT {} FROM {} WHERE {}", list, table.name, print_visibility(scan, table.void_stamps));
}

Sql print_stored_values(const Writing& writing, const plan::Columns& fields) {
  Sql list;
  for (std::size_t i = 0; i < writing.layout.size(); ++i) {
    const StoredColumn& column = writing.table.columns.at(writing.layout[i].id);
    const std::vector<Sql> values = column.written(writing.layout[i].id, print_as(plan::ref(fields[i]), column.type));
    for (std::size_t part = 0; part < values.size(); ++part)
      list += fmt::format(",{} AS {}", values[part], column.names()[part]);
  }
  return list;
}

Sql print_new_rows(const Writing& writing, const Sql& rows, const plan::Columns& fields,
                   const std::optional<plan::Column>& row_id, const Numbering& numbering) {
  Sql id = fmt::format("{}+{}", writing.last_id, numbering.print());
  if (row_id) id = fmt::format("coalesce({},{})", print_as(plan::ref(*row_id), Type::counter()), id);
  return fmt::format("SELECT {} AS id,BIGINT '{}' AS born,CAST(NULL AS BIGINT) AS died{} FROM ({})", id, writing.stamp,
                     print_stored_values(writing, fields), numbering.with_numbers(rows));
}

Sql print_create_schema(const Address& address, const std::string& schema, bool may_exist) {
  const Sql location =
      address.location.empty() ? "" : fmt::format(" WITH (location={})", print_string(address.location + '/' + schema));
  return fmt::format("CREATE SCHEMA {}{}.{}{}", may_exist ? "IF NOT EXISTS " : "", print_name(address.catalog),
                     print_name(schema), location);
}

Sql print_create(const Sql& name, const Sql& select) {
  return fmt::format("CREATE TABLE {} WITH (format='PARQUET',format_version=2) AS {}", name, select);
}

Sql print_insert(const Writing& writing, const Sql& new_rows) {
  return fmt::format("INSERT INTO {} ({}) {}", writing.table.name, column_list(writing), new_rows);
}

Sql print_merge(const Writing& writing, const Sql& new_rows, const Sql& ids,
                std::pair<std::int64_t, std::int64_t> range) {
  const std::set<Stamp>& unreal = writing.table.void_stamps;
  Sql nulls = "NULL,NULL,NULL";
  Sql values = "s.id,s.born,s.died";
  for (const std::string& name : stored_names(writing)) {
    nulls += ",NULL";
    values += ",s." + name;
  }
  const Sql lives =
      unreal.empty() ? "t.died IS NULL" : fmt::format("(t.died IS NULL OR t.died IN {})", print_stamps(unreal));
  return fmt::format(
      "MERGE INTO {} AS t USING (SELECT CAST(NULL AS BIGINT) AS gone,* FROM ({}) UNION ALL SELECT *,{} FROM ({})) AS s "
      "ON t.id=s.gone AND t.id BETWEEN {} AND {} AND {}{} WHEN MATCHED THEN UPDATE SET died={} "
      "WHEN NOT MATCHED AND s.gone IS NULL THEN INSERT ({}) VALUES ({})",
      writing.table.name, new_rows, nulls, ids, range.first, range.second, lives, and_none_of("t.born", unreal),
      writing.stamp, column_list(writing), values);
}

std::vector<Sql> print_new_column(const Sql& table, FieldId field, const StoredColumn& column, const Sql& value) {
  std::vector<Sql> statements{fmt::format("ALTER TABLE {} DROP COLUMN IF EXISTS {}", table, column.name),
                              fmt::format("ALTER TABLE {} ADD COLUMN {} {}", table, column.name, column.stored_type())};
  if (column.has_nanoseconds) statements.push_back(print_nanoseconds_column(table, column));
  if (value.empty()) return statements;
  const std::vector<Sql> values = column.written(field, value);
  const Sql second = column.has_nanoseconds ? fmt::format(",{}={}", column.nanoseconds_name(), values.back()) : "";
  statements.push_back(fmt::format("UPDATE {} SET {}={}{}", table, column.name, values.front(), second));
  return statements;
}

Sql print_nanoseconds_column(const Sql& table, const StoredColumn& column) {
  return fmt::format("ALTER TABLE {} ADD COLUMN IF NOT EXISTS {} INTEGER", table, column.nanoseconds_name());
}

std::vector<Sql> print_undo(const Sql& table, const std::set<Stamp>& stamps) {
  return {fmt::format("DELETE FROM {} WHERE born IN {}", table, print_stamps(stamps)),
          fmt::format("UPDATE {} SET died=NULL WHERE died IN {}", table, print_stamps(stamps))};
}

Sql print_purge(const Target& table, Stamp through) {
  return fmt::format("DELETE FROM {} WHERE {}", table.name, within("died", {through}, table.void_stamps));
}

Sql print_file_totals(const Sql& files) {
  return "SELECT coalesce(sum(if(content=0,record_count,-record_count)),0),coalesce(sum(file_size_in_bytes),0) FROM " +
         files;
}

}  // namespace firn::engine::trino
