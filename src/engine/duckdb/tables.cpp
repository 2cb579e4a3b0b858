#include "engine/duckdb/tables.h"

#include <fmt/core.h>

#include "base/join.h"
#include "columns/column_vector.h"
#include "engine/duckdb/scalar/scalar.h"
#include "types/calendar.h"

namespace firn::engine::duck {

std::string live_table(StorageId table) { return fmt::format("t{}", raw(table)); }
std::string dead_table(StorageId table) { return fmt::format("d{}", raw(table)); }
std::string field_name(FieldId field) {
  if (field == plan::kStampField) return "born";
  if (field == plan::kRemovalField) return "died";
  return field == kRowIdField ? "id" : fmt::format("f{}", raw(field));
}

bool may_be_narrow(const Type& type) {
  if (type.counts_nanoseconds()) return true;
  return type.kind == TypeKind::Number && type.scale == 0 && type.precision > Type::counter().precision;
}

std::string print_stamps(const std::vector<Stamp>& stamps) {
  return "(" + join_text(stamps, ",", [](Stamp stamp) { return std::to_string(stamp); }) + ")";
}

bool fits_narrow(Int128 value, const Type& type) {
  return type.counts_nanoseconds() ? FineTime::of(value).nanos == 0 : fits_word(value);
}

std::string print_create(StorageId table, const Layout& layout, const std::set<FieldId>& wide) {
  std::string columns = "id BIGINT, born BIGINT";
  for (const auto& [id, type] : layout) {
    const bool narrow = may_be_narrow(type) && !wide.contains(id);
    columns += fmt::format(", {} {}", field_name(id), narrow ? "BIGINT" : print_type(type));
  }
  return fmt::format("CREATE TABLE {} ({}); CREATE TABLE {} (died BIGINT, {})", live_table(table), columns,
                     dead_table(table), columns);
}

std::string print_alter(StorageId table, std::string_view action) {
  return fmt::format("ALTER TABLE {0} {2}; ALTER TABLE {1} {2}", live_table(table), dead_table(table), action);
}

// The table is copied, since an ALTER would put its expression in DuckDB's log, which is replayed after a crash before
// such functions as epoch_us are loaded.
std::string print_upgrade(std::string_view table, const std::map<std::string, std::string>& times) {
  const auto upgraded = [](const auto& column) {
    // A TIMESTAMP_TZ counted microseconds above its twelve bits of offset.
    return column.second == "HUGEINT" ? fmt::format("{0}+({0}-({0}%4096+4096)%4096)*999 AS {0}", column.first)
                                      : fmt::format("epoch_us({0}) AS {0}", column.first);
  };
  return fmt::format(
      "CREATE TABLE new_{0} AS SELECT * REPLACE ({1}) FROM {0}; DROP TABLE {0}; ALTER TABLE new_{0} RENAME TO {0}",
      table, join_text(times, ",", upgraded));
}

std::string print_drop(StorageId table) {
  return fmt::format("DROP TABLE IF EXISTS {}; DROP TABLE IF EXISTS {}", live_table(table), dead_table(table));
}

}  // namespace firn::engine::duck
