#include "storage/loads.h"

#include "storage/json.h"
#include "storage/statement.h"

namespace firn::storage {

FIRN_STORED(Load, id, address, stage, name, stamp, checksum, size, time, status, rows_parsed, rows_loaded, errors,
            error_limit, first_error, first_error_column, first_error_line, first_error_character)

namespace {

/// Each table's loads are a record kind of their own, so that a COPY reads no others. This kind lists those tables.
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
  statement.note({kLoadedTable, std::to_string(raw(table)), ""});
  statement.note({kind_for(table), load.id, stored_text(load)});
}

void forget_loads(Statement& statement, ObjectId table) {
  for (const engine::Record& record : statement.notes(kind_for(table))) statement.note({record.kind, record.key});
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
