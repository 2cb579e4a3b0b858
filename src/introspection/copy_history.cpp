#include "introspection/copy_history.h"

#include "execution/listing.h"
#include "introspection/monitoring.h"
#include "sql/parser.h"
#include "storage/loads.h"

namespace firn::introspection {

using namespace execution;

namespace {

bind::Table copy_history(const SessionState& state, storage::Statement& statement, const Row& args) {
  constexpr std::array kStatuses{"Loaded", "Partially loaded", "Load failed"};
  const std::optional<Instant> start = instant_argument(args[1]);
  if (is_null(args[0]) || !start)
    throw compilation_error(errc::kInvalidValue, "COPY_HISTORY needs TABLE_NAME and START_TIME.");
  const catalog::Catalog& catalog = statement.catalog();
  const bind::Names names = state.names(catalog, "SELECT");
  const catalog::Relation& table = names.relation(sql::parse_name(std::get<std::string>(args[0])), "Table");
  // An error quotes a value from a file, which may have been another role's.
  const bool shows_errors = names.access().allows(table, "SELECT");

  Listing rows(
      "FILE_NAME STAGE_LOCATION LAST_LOAD_TIME:time ROW_COUNT:number ROW_PARSED:number FILE_SIZE:number "
      "FIRST_ERROR_MESSAGE FIRST_ERROR_LINE_NUMBER:number FIRST_ERROR_CHARACTER_POS:number FIRST_ERROR_COLUMN_NAME "
      "ERROR_COUNT:number ERROR_LIMIT:number STATUS TABLE_CATALOG_NAME TABLE_SCHEMA_NAME TABLE_NAME PIPE_CATALOG_NAME "
      "PIPE_SCHEMA_NAME PIPE_NAME PIPE_RECEIVED_TIME:time");
  for (const storage::Load& load : storage::loads_of(statement, table.id)) {
    if (load.time < *start || load.time > instant_argument(args[2]).value_or(Instant::max())) continue;
    rows.add({{"FILE_NAME", load.name},
              {"STAGE_LOCATION", load.stage},
              {"LAST_LOAD_TIME", load.time},
              {"ROW_COUNT", load.rows_loaded},
              {"ROW_PARSED", load.rows_parsed},
              {"FILE_SIZE", load.size},
              {"FIRST_ERROR_MESSAGE", shows_errors ? load.first_error : std::nullopt},
              {"FIRST_ERROR_LINE_NUMBER", load.first_error_line},
              {"FIRST_ERROR_CHARACTER_POS", load.first_error_character},
              {"FIRST_ERROR_COLUMN_NAME", load.first_error_column},
              {"ERROR_COUNT", load.errors},
              {"ERROR_LIMIT", load.error_limit},
              {"STATUS", kStatuses.at(static_cast<std::size_t>(load.status))},
              {"TABLE_CATALOG_NAME", catalog.database_of(table).name},
              {"TABLE_SCHEMA_NAME", catalog.schema_of(table).name},
              {"TABLE_NAME", table.name}});
  }
  return rows.take();
}

}  // namespace

bind::TableFunction copy_history_function(const SessionState& state, storage::Statement& statement) {
  return {{{"TABLE_NAME", Type::varchar()}, {"START_TIME", Type::timestamp_ltz()}, {"END_TIME", Type::timestamp_ltz()}},
          [&](const Row& args) { return copy_history(state, statement, args); }};
}

}  // namespace firn::introspection
