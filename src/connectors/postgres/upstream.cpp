#include "connectors/postgres/upstream.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/stored_json.h"
#include "connectors/postgres/types.h"
#include "connectors/postgres/values.h"

namespace firn::connectors::postgres {

namespace {

using catalog::UpstreamColumn;
using catalog::UpstreamTable;

constexpr int kOldestVersion = 130'000;

/// A part is the table itself, or one of its partitions.
void add_part(Inspection& found, const nlohmann::json& part) {
  const std::string& name = found.table.name;
  const bool has_rows = part.at("kind") == "r";
  if ((!has_rows && part.at("kind") != "p") || !part.at("is_logged").get<bool>()) {
    throw Stopped(
        fmt::format("PostgreSQL does not log the changes to {}. Only ordinary and partitioned tables can be "
                    "followed: not views, nor foreign or unlogged tables.",
                    name));
  }
  if (!part.at("has_identity").get<bool>()) {
    throw Stopped(
        fmt::format("{0}{1} has no replica identity, so its updates and deletes cannot be followed. In "
                    "PostgreSQL, give it a primary key, or run ALTER TABLE {1} REPLICA IDENTITY FULL{2}.",
                    found.table.is_partitioned ? "A partition of " : "The table ", name,
                    found.table.is_partitioned ? " on it and on each partition" : ""));
  }
  if (has_rows) found.table.files[part.at("id").get<std::string>()] = part.at("file").get<std::uint32_t>();
  found.is_rewritten = found.is_rewritten || part.at("is_rewritten").get<bool>();
  found.has_initial_values = found.has_initial_values || part.at("has_initial").get<bool>();
}

Inspection parse_inspection(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  Inspection found{json.get<UpstreamTable>(), json.at("bare_schema").get<std::string>(),
                   json.at("bare_name").get<std::string>(), json.at("key").get<std::vector<int>>()};
  for (const nlohmann::json& part : json.at("parts")) add_part(found, part);
  for (UpstreamColumn& column : found.table.columns) {
    if (column.initial) column.initial = only_element(*column.initial);
  }
  if (found.table.columns.empty()) throw Stopped(fmt::format("The table {} has no columns.", found.table.name));
  return found;
}

/// Rows come and go with a partition, and its TRUNCATE is not reported. Only a new one that is empty changes nothing.
bool have_partitions_changed(Connection& connection, const UpstreamTable& known, const UpstreamTable& now) {
  const auto has_rows_unseen = [&](const auto& file) {
    // A table's first file has the table's id, so any other means that it has been truncated or rewritten.
    const auto& [id, number] = file;
    return !known.files.contains(id) &&
           (id != std::to_string(number) || connection.run(print_is_empty(id)).value() != "t");
  };
  return !std::ranges::includes(now.files, known.files) || std::ranges::any_of(now.files, has_rows_unseen);
}

Evolution evolution_of_column(const Job& job, const UpstreamColumn& known, const UpstreamTable& table,
                              bool is_rewritten) {
  const auto now = std::ranges::find(table.columns, known.number, &UpstreamColumn::number);
  const auto refuse = [&](std::string_view what) {
    return Stopped(fmt::format("The column {} of {} {} in PostgreSQL. {} copies the tables again, as they are now.",
                               known.name, table.name, what, job.refresh_statement()));
  };
  if (now == table.columns.end()) throw refuse("was dropped");
  if (now->name != known.name) throw refuse("was renamed");
  if (field_type(*now) != field_type(known)) throw refuse("has changed its type");
  // ALTER COLUMN ... TYPE may compute new values, and ALTER TYPE may rename those of an enum.
  const bool may_differ = (is_rewritten && now->version != known.version) || !now->labels.starts_with(known.labels);
  return may_differ ? Evolution::NeedsCopy : Evolution::Harmless;
}

}  // namespace

std::string publication_of(const catalog::Source& source) {
  return source.endpoint.option("PUBLICATION", source.token);
}

std::uint64_t check_server(Connection& connection) {
  if (connection.server_version() < kOldestVersion) throw Stopped("A source needs PostgreSQL 13 or later.");
  const std::vector<std::string> status = connection.run(print_log_status()).rows.at(0);
  if (status.at(0) != "logical") {
    throw Stopped(
        fmt::format("PostgreSQL has wal_level = {}, and a source needs logical. There, run ALTER SYSTEM SET "
                    "wal_level = logical, and restart the server.",
                    status.at(0)));
  }
  return parse_lsn(status.at(1));
}

std::vector<Inspection> inspect(Connection& connection, const Names& tables, const std::string& publication) {
  std::vector<Inspection> found;
  for (const std::vector<std::string>& row : connection.run(print_inspection(tables, publication)).rows) {
    if (row.at(0).empty()) {
      throw Stopped(fmt::format("PostgreSQL has no table {}. Name the tables that it has in the source's TABLES.",
                                tables.at(found.size())));
    }
    found.push_back(parse_inspection(row.at(0)));
  }
  return found;
}

Evolution evolution_of(const Job& job, Connection& connection, const UpstreamTable& known, const Inspection& now) {
  const UpstreamTable& table = now.table;
  if (table.id != known.id || table.publication.empty()) {
    throw Stopped(fmt::format("The table {} {} in PostgreSQL, so changes were missed. {} copies the tables again.",
                              table.name, table.id != known.id ? "was replaced" : "is no longer published in full",
                              job.refresh_statement()));
  }
  if (table == known) return Evolution::None;

  const bool is_rewritten = !std::ranges::includes(table.files, known.files);
  Evolution most = Evolution::Harmless;
  for (const UpstreamColumn& column : known.columns)
    most = std::max(most, evolution_of_column(job, column, table, is_rewritten));
  for (const UpstreamColumn& added : std::span(table.columns).subspan(known.columns.size())) {
    // A rewrite puts a default into the rows, and the catalogs then no longer have it.
    const bool is_known = table.is_partitioned ? !now.has_initial_values : added.initial || !is_rewritten;
    // A column that is no longer generated appears with values of its own.
    const bool is_new = added.number > known.last_column;
    most = std::max(most, is_known && is_new ? Evolution::AddsColumns : Evolution::NeedsCopy);
  }
  const bool has_missed_rows = table.publication != known.publication ||
                               (table.is_partitioned && have_partitions_changed(connection, known, table));
  return has_missed_rows ? Evolution::NeedsCopy : most;
}

}  // namespace firn::connectors::postgres
