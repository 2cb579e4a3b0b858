#include "storage/loads.h"

#include <algorithm>

#include "base/uuid.h"
#include "storage/json.h"
#include "storage/statement.h"

namespace firn::storage {

FIRN_STORED(Load, id, address, stage, name, stamp, checksum, size, time, status, rows_parsed, rows_loaded, errors,
            error_limit, first_error, first_error_column, first_error_line, first_error_character, pipe, pipe_name,
            pipe_received)
FIRN_STORED(PipeFile, state, stamp, checksum, size, time, place, missing_since)

namespace {

/// Each table's loads are a record kind of their own, so that a COPY reads no others. So are each pipe's files. This
/// kind lists those tables and pipes, with the version of each table's history.
constexpr const char* kLoadedTable = "loaded_table";

std::string kind_for(ObjectId table) { return "load:" + std::to_string(raw(table)); }

}  // namespace

std::vector<Load> loads_of(Statement& statement, ObjectId table) {
  std::vector<Load> loads;
  for (const engine::Record& record : statement.notes(kind_for(table))) {
    loads.push_back(nlohmann::json::parse(record.body.value_or("")).get<Load>());
  }
  return loads;
}

void record_load(Statement& statement, ObjectId table, const Load& load) {
  statement.note({kLoadedTable, std::to_string(raw(table)), load.id});
  statement.note({kind_for(table), load.id, stored_text(load)});
}

void forget_loads(Statement& statement, ObjectId table) {
  const std::vector<engine::Record> records = statement.notes(kind_for(table));
  for (const engine::Record& record : records) statement.note({record.kind, record.key});
  if (!records.empty()) statement.note({kLoadedTable, std::to_string(raw(table)), random_uuid()});
}

void forget_loads_if(Statement& statement, ObjectId table, const std::function<bool(const Load&)>& test) {
  for (const Load& load : loads_of(statement, table)) {
    if (test(load)) statement.note({kind_for(table), load.id});
  }
  statement.note({kLoadedTable, std::to_string(raw(table)), random_uuid()});
}

std::string version_of_loads(Statement& statement, ObjectId table) {
  const std::vector<engine::Record> listed = statement.notes(kLoadedTable);
  const auto found = std::ranges::find(listed, std::to_string(raw(table)), &engine::Record::key);
  return found == listed.end() ? "" : found->body.value_or("");
}

PipeFiles files_of_pipe(engine::Engine& engine, ObjectId pipe) {
  PipeFiles files;
  for (engine::Record& record : engine.records(kind_for(pipe)))
    files.emplace(std::move(record.key), nlohmann::json::parse(record.body.value_or("")).get<PipeFile>());
  return files;
}

void record_pipe_file(Statement& statement, ObjectId pipe, const std::string& address,
                      const std::optional<PipeFile>& file) {
  statement.note({kLoadedTable, std::to_string(raw(pipe)), ""});
  statement.note({kind_for(pipe), address, file ? std::optional(stored_text(*file)) : std::nullopt});
}

std::vector<engine::Record> orphaned_loads(engine::Engine& engine, const std::function<bool(ObjectId)>& is_known) {
  std::vector<engine::Record> removals;
  for (const engine::Record& listed : engine.records(kLoadedTable)) {
    const ObjectId table{std::stoll(listed.key)};
    if (is_known(table)) continue;
    for (const engine::Record& record : engine.records(kind_for(table))) removals.push_back({record.kind, record.key});
    removals.push_back({listed.kind, listed.key});
  }
  return removals;
}

}  // namespace firn::storage
