// Finds what has changed in an Iceberg table that other programs write, from its metadata tables.

#include <fmt/core.h>

#include "base/join.h"
#include "engine/trino/lake/lake.h"
#include "engine/trino/lake/lake_columns.h"

namespace firn::engine::trino {
namespace {

/// With more bytes of file names than this, a statement would be too long, and so whole snapshots are compared.
constexpr std::size_t kMostBytesOfNames = 200'000;
constexpr Type kSnapshotId = Type::number();

Sql lake_table_name(const Address& address, const plan::LakeTable& table, std::string_view suffix = "") {
  return fmt::format("{}.{}.{}", print_name(table.catalog.empty() ? address.catalog : table.catalog),
                     print_name(table.schema), print_name(table.name + std::string(suffix)));
}

/// The snapshots after one, up to another.
struct Ancestry {
  std::vector<std::int64_t> ids;
  /// Whether all are compactions, which by Iceberg's rules change no row.
  bool only_compacts = true;
};

std::optional<Ancestry> ancestry(const Client& client, const Sql& snapshots, std::int64_t from, std::int64_t to) {
  std::map<std::int64_t, Row> known;
  const Sql all = "SELECT snapshot_id,coalesce(parent_id,0),operation='replace' FROM " + snapshots;
  for (Row& row : client.query(all, {kSnapshotId, kSnapshotId, Type::boolean()})->drain())
    known[as_int64(row[0])] = std::move(row);
  if (!known.contains(from)) return std::nullopt;
  Ancestry found;
  for (std::int64_t id = to; id != from; id = as_int64(known[id][1])) {
    if (!known.contains(id)) return std::nullopt;
    found.ids.push_back(id);
    found.only_compacts = found.only_compacts && known[id][2] == Value(true);
  }
  return found;
}

/// The data files that hold the rows which differ between two snapshots.
struct ChangedFiles {
  std::vector<std::string> removed, added;
};

/// Returns the files that the snapshots have removed and added, or nothing if their entries cannot tell.
std::optional<ChangedFiles> listed_files(const Client& client, const Sql& entries, const Ancestry& between) try {
  // An entry's status is 1 where its snapshot added the file, and 2 where it removed it. Content 0 is data.
  const Sql query = fmt::format(
      "SELECT DISTINCT data_file.file_path,status=1,data_file.content=0 FROM {} WHERE status>0 AND snapshot_id IN ({})",
      entries, join_text(between.ids, ",", [](std::int64_t id) { return std::to_string(id); }));
  ChangedFiles files;
  for (Row& row : client.query(query, {Type::varchar(), Type::boolean(), Type::boolean()})->drain()) {
    const bool is_added = row[1] == Value(true);
    // A delete file need not say of which files it deletes rows.
    if (row[2] == Value(false) && is_added) return std::nullopt;
    if (row[2] == Value(true))
      (is_added ? files.added : files.removed).push_back(std::get<std::string>(std::move(row[0])));
  }
  return files;
} catch (const Failure& failure) {
  // Trino 483 cannot read the entries of a table that has lost a column.
  if (failure.name != "GENERIC_INTERNAL_ERROR") throw;
  return std::nullopt;
}

/// Returns the files whose counts of rows differ. A file can only lose rows, so the others have the same ones.
ChangedFiles counted_files(const Client& client, const Sql& before, const Sql& after) {
  const Sql differing = fmt::format(
      R"(SELECT path FROM (SELECT "$path" AS path,-count(*) AS n FROM {} GROUP BY 1 UNION ALL SELECT "$path",count(*) FROM {} GROUP BY 1) )"
      "GROUP BY 1 HAVING sum(n)<>0",
      before, after);
  std::vector<std::string> files;
  for (Row& row : client.query(differing, {Type::varchar()})->drain())
    files.push_back(std::get<std::string>(std::move(row[0])));
  return {files, files};
}

}  // namespace

Sql print_snapshot(const Address& address, const plan::LakeSnapshot& snapshot) {
  Sql source = lake_table_name(address, snapshot.table);
  if (snapshot.id == 0) return source + " WHERE false";
  source += fmt::format(" FOR VERSION AS OF BIGINT '{}'", snapshot.id);
  if (!snapshot.files) return source;
  return source + (snapshot.files->empty()
                       ? " WHERE false"
                       : R"( WHERE "$path" IN ()" + join_text(*snapshot.files, ",", print_string) + ")");
}

std::int64_t TrinoLake::current_snapshot(const plan::LakeTable& table, const Watch& watch) {
  const Sql main =
      fmt::format("SELECT snapshot_id FROM {} WHERE name='main'", lake_table_name(shared_.address, table, "$refs"));
  try {
    const std::vector<Row> rows = client(watch).query(main, {kSnapshotId})->drain();
    return rows.empty() ? 0 : as_int64(rows[0][0]);
  } catch (const Failure& failure) {
    if (!failure.name.ends_with("NOT_FOUND")) throw;
    throw Error(errc::kNoSuchObject,
                fmt::format("The cluster has no Iceberg table {}.", lake_table_name(shared_.address, table)));
  }
}

SnapshotFacts TrinoLake::facts_of(const plan::LakeSnapshot& snapshot, const Watch& watch) {
  const Client cluster = client(watch);
  SnapshotFacts facts;
  for (auto& [name, type] :
       cluster.columns_of(fmt::format("SELECT * FROM {} LIMIT 0", print_snapshot(shared_.address, snapshot))))
    facts.columns.push_back(column_of_trino_type(std::move(name), type));
  if (snapshot.id == 0) return facts;
  const Sql summary = fmt::format(
      "SELECT (SELECT coalesce(max(latest_schema_id),-1) FROM {0} WHERE latest_snapshot_id=BIGINT '{2}'),"
      "(SELECT IF(element_at(summary,'total-delete-files')='0',CAST(element_at(summary,'total-records') AS BIGINT)) "
      "FROM {1} WHERE snapshot_id=BIGINT '{2}')",
      lake_table_name(shared_.address, snapshot.table, "$metadata_log_entries"),
      lake_table_name(shared_.address, snapshot.table, "$snapshots"), snapshot.id);
  const Row row = cluster.query(summary, {Type::counter(), Type::counter()})->drain().at(0);
  facts.schema = as_int64(row[0]);
  if (!is_null(row[1])) facts.rows = as_int64(row[1]);
  return facts;
}

std::optional<SnapshotChange> TrinoLake::change_between(const plan::LakeTable& table, std::int64_t from,
                                                        std::int64_t to, const Watch& watch) {
  SnapshotChange whole{{table, from}, {table, to}};
  // The snapshots that added the first rows may have expired.
  if (from == 0) return whole;
  const Client cluster = client(watch);
  const Address& address = shared_.address;
  const std::optional<Ancestry> between = ancestry(cluster, lake_table_name(address, table, "$snapshots"), from, to);
  if (!between) return std::nullopt;
  std::optional<ChangedFiles> files = ChangedFiles{};
  if (!between->only_compacts) files = listed_files(cluster, lake_table_name(address, table, "$all_entries"), *between);
  auto [removed, added] =
      files ? *std::move(files)
            : counted_files(cluster, print_snapshot(address, whole.before), print_snapshot(address, whole.after));
  if (join_text(removed, ",").size() + join_text(added, ",").size() > kMostBytesOfNames) return whole;
  return SnapshotChange{{table, from, std::move(removed)}, {table, to, std::move(added)}};
}

}  // namespace firn::engine::trino
