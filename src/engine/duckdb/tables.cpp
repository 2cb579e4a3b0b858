#include "engine/duckdb/tables.h"

#include <fmt/core.h>

#include "base/join.h"
#include "engine/duckdb/scalar/scalar.h"

namespace firn::engine::duck {
namespace {

using plan::Snapshot;

std::string within(std::string_view stamp, const Snapshot& snapshot) {
  std::string bound = fmt::format("{} <= {}", stamp, snapshot.highest);
  if (snapshot.excluded.empty()) return bound;
  return fmt::format("{} AND {} NOT IN {}", bound, stamp, print_stamps(snapshot.excluded));
}

/// The condition starts with a plain bound, since only that prunes a scan.
std::string outside(std::string_view stamp, const Snapshot& snapshot) {
  const std::string bound = fmt::format("{} > {}", stamp, snapshot.complete_through());
  return snapshot.excluded.empty() ? bound : fmt::format("{} AND NOT ({})", bound, within(stamp, snapshot));
}

std::string select(const std::string& list, const std::string& table, const std::vector<std::string>& conditions) {
  return fmt::format("SELECT {} FROM {}{}{}", list, table, conditions.empty() ? "" : " WHERE ",
                     join_text(conditions, " AND "));
}

}  // namespace

std::string live_table(StorageId table) { return fmt::format("t{}", raw(table)); }
std::string dead_table(StorageId table) { return fmt::format("d{}", raw(table)); }
std::string field_name(FieldId field) {
  if (field == plan::kStampField) return "born";
  return field == kRowIdField ? "id" : fmt::format("f{}", raw(field));
}

bool may_be_narrow(const Type& type) {
  if (type.counts_nanoseconds()) return true;
  return type.kind == TypeKind::Number && type.scale == 0 && type.precision > Type::counter().precision;
}

std::string print_stamps(const std::vector<Stamp>& stamps) {
  return "(" + join_text(stamps, ",", [](Stamp stamp) { return std::to_string(stamp); }) + ")";
}

std::optional<std::string> print_scan(const plan::Scan& scan, const plan::Columns& columns, const Tables& tables) {
  if (!scan.state) throw internal_error("A scan reached the engine without a snapshot.");
  const auto& [table, snapshot] = *scan.state;
  const TableFacts facts = tables.facts(table);
  std::string list = columns.empty() ? "1" : "";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const FieldId field = scan.fields[i];
    const bool present = field <= kRowIdField || facts.fields.contains(field);
    list += fmt::format("{}{} {}", i == 0 ? "" : ",",
                        present ? field_name(field) : print_expression(plan::null_of(columns[i].type), {}),
                        print_column(columns[i].id));
  }

  std::vector<std::string> live;
  if (facts.written > snapshot.complete_through()) live.push_back(within("born", snapshot));
  if (scan.with_removed) {
    if (scan.except) live.push_back(outside("born", *scan.except));
    return select(list, live_table(table), live) + " UNION ALL " + select(list, dead_table(table), live);
  }
  std::vector<std::string> dead = live;
  dead.push_back(outside("died", snapshot));
  bool reads_live = true;
  if (scan.except) {
    reads_live = std::min(snapshot.highest, facts.written) > scan.except->complete_through();
    live.push_back(outside("born", *scan.except));
    const std::string gone = within("died", *scan.except);
    dead.push_back(reads_live ? fmt::format("({} OR {})", live.back(), gone) : gone);
  }

  std::vector<std::string> parts;
  if (reads_live) parts.push_back(select(list, live_table(table), live));
  if (facts.removed > snapshot.complete_through()) parts.push_back(select(list, dead_table(table), dead));
  if (parts.empty()) return std::nullopt;
  return join_text(parts, " UNION ALL ");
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
