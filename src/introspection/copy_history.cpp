#include "introspection/copy_history.h"

#include "catalog/governance.h"
#include "execution/listing.h"
#include "introspection/monitoring.h"
#include "sql/parser.h"
#include "storage/loads.h"

namespace firn::introspection {

using namespace execution;

namespace {

Cells load_cells(const storage::Load& load, bool shows_errors) {
  return {{"STAGE_LOCATION", load.stage},
          {"LAST_LOAD_TIME", load.time},
          {"ROW_COUNT", load.rows_loaded},
          {"ROW_PARSED", load.rows_parsed},
          {"FILE_SIZE", load.size},
          {"FIRST_ERROR_MESSAGE", shows_errors ? load.first_error : std::nullopt},
          {"FIRST_ERROR_LINE_NUMBER", load.first_error_line},
          {"FIRST_ERROR_CHARACTER_POS", load.first_error_character},
          {"FIRST_ERROR_CHARACTER_POSITION", load.first_error_character},
          {"FIRST_ERROR_COLUMN_NAME", load.first_error_column},
          {"FIRST_ERROR_COL_NAME", load.first_error_column},
          {"ERROR_COUNT", load.errors},
          {"ERROR_LIMIT", load.error_limit}};
}

/// An error quotes a value from a file, which may have been another role's, or one that a policy now hides.
bool shows_load_errors(const bind::Names& names, const catalog::Relation& table) {
  const catalog::Access& access = names.access();
  return access.sees(table) && access.allows(table, "SELECT") &&
         (access.owns(table) || !catalog::is_protected(names.catalog(), table));
}

bind::Table copy_history(const SessionState& state, storage::Statement& statement, const Row& args) {
  constexpr std::array kStatuses{"Loaded", "Partially loaded", "Load failed"};
  const std::optional<Instant> start = instant_argument(args[1]);
  if (is_null(args[0]) || !start)
    throw compilation_error(errc::kInvalidValue, "COPY_HISTORY needs TABLE_NAME and START_TIME.");
  const catalog::Catalog& catalog = statement.catalog();
  const bind::Names names = state.names(catalog, "SELECT");
  const catalog::Relation& table = names.relation(sql::parse_name(std::get<std::string>(args[0])), "Table");
  const bool shows_errors = shows_load_errors(names, table);
  const catalog::Pipe* only =
      is_null(args[3]) ? nullptr : &names.object<catalog::Pipe>(sql::parse_name(std::get<std::string>(args[3])));

  Listing rows(
      "FILE_NAME STAGE_LOCATION LAST_LOAD_TIME:time ROW_COUNT:number ROW_PARSED:number FILE_SIZE:number "
      "FIRST_ERROR_MESSAGE FIRST_ERROR_LINE_NUMBER:number FIRST_ERROR_CHARACTER_POS:number FIRST_ERROR_COLUMN_NAME "
      "ERROR_COUNT:number ERROR_LIMIT:number STATUS TABLE_CATALOG_NAME TABLE_SCHEMA_NAME TABLE_NAME PIPE_CATALOG_NAME "
      "PIPE_SCHEMA_NAME PIPE_NAME PIPE_RECEIVED_TIME:time");
  for (const storage::Load& load : storage::loads_of(statement, table.id)) {
    if (load.time < *start || load.time > instant_argument(args[2]).value_or(Instant::max())) continue;
    const auto* pipe = catalog.get<catalog::Pipe>(load.pipe);
    if (only != nullptr && pipe != only) continue;
    const bool shows_pipe =
        load.pipe != ObjectId{} && (pipe != nullptr ? names.sees(*pipe) : names.access().owns(table));
    const auto pipe_part = [&](std::size_t i) {
      return shows_pipe ? std::optional(load.pipe_name.at(i)) : std::nullopt;
    };
    rows.add(load_cells(load, shows_errors), {{"FILE_NAME", load.name},
                                              {"PIPE_CATALOG_NAME", pipe_part(0)},
                                              {"PIPE_SCHEMA_NAME", pipe_part(1)},
                                              {"PIPE_NAME", pipe_part(2)},
                                              {"PIPE_RECEIVED_TIME", load.pipe_received},
                                              {"STATUS", kStatuses.at(static_cast<std::size_t>(load.status))},
                                              {"TABLE_CATALOG_NAME", catalog.database_of(table).name},
                                              {"TABLE_SCHEMA_NAME", catalog.schema_of(table).name},
                                              {"TABLE_NAME", table.name}});
  }
  return rows.take();
}

}  // namespace

bind::TableFunction copy_history_function(const SessionState& state, storage::Statement& statement) {
  return {{{"TABLE_NAME", Type::varchar()},
           {"START_TIME", Type::timestamp_ltz()},
           {"END_TIME", Type::timestamp_ltz()},
           {"PIPE_NAME", Type::varchar()}},
          [&](const Row& args) { return copy_history(state, statement, args); }};
}

void list_loads(const Subject& subject, Listing& rows) {
  constexpr std::array kStatuses{"LOADED", "PARTIALLY LOADED", "LOAD FAILED"};
  const Instant first = subject.store().now() - std::chrono::days(subject.database != nullptr ? 14 : 365);
  for (const catalog::Relation* table : subject.relations()) {
    if (table->kind() != catalog::RelationKind::Table) continue;
    const Containers in(subject.catalog(), *table);
    const bool shows_errors = shows_load_errors(subject.names, *table);
    for (const storage::Load& load : storage::loads_of(subject.statement, table->id)) {
      // As in Snowflake, only COPY_HISTORY has the loads of pipes.
      if (load.time < first || load.pipe != ObjectId{}) continue;
      rows.add(load_cells(load, shows_errors), {{"*_ID", raw(table->id)},
                                                {"*_NAME", table->name},
                                                {"SCHEMA_ID", id_if_any(in.schema)},
                                                {"SCHEMA_NAME", name_if_any(in.schema)},
                                                {"CATALOG_ID", id_if_any(in.database)},
                                                {"CATALOG_NAME", name_if_any(in.database)},
                                                {"FILE_NAME", load.name},
                                                {"STATUS", kStatuses.at(static_cast<std::size_t>(load.status))}});
    }
  }
}

}  // namespace firn::introspection
