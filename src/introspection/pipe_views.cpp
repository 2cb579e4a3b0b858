#include "introspection/pipe_views.h"

#include <map>
#include <utility>

#include "base/strings.h"
#include "catalog/hidden_tables.h"
#include "ingest/pipes.h"
#include "introspection/monitoring.h"
#include "sql/parser.h"
#include "storage/loads.h"
#include "types/json.h"
#include "types/time_text.h"

namespace firn::introspection {

using namespace execution;

namespace {

const catalog::Pipe& monitored_pipe(const bind::Names& names, const sql::Name& name) {
  const auto& pipe = names.object<catalog::Pipe>(name);
  names.access().require(pipe, "MONITOR");
  return pipe;
}

const char* execution_state(const catalog::Pipe& pipe, const std::optional<Error>& error) {
  if (pipe.is_new_clone && pipe.auto_ingest) return "STOPPED_CLONED";
  if (pipe.paused) return "PAUSED";
  if (!error) return "RUNNING";
  const std::string_view message = error->what();
  const auto mentions = [&](std::string_view text) { return message.find(text) != std::string_view::npos; };
  if (error->code() == errc::kNoSuchRelation) return "STOPPED_MISSING_TABLE";
  if (error->code() == errc::kNoSuchObject && mentions("\nStage '")) return "STOPPED_STAGE_DROPPED";
  if (error->code() == errc::kNoSuchObject && mentions("\nFile format '")) return "STOPPED_FILE_FORMAT_DROPPED";
  if (mentions("Status 403")) return "STALLED_STAGE_PERMISSION_ERROR";
  return message.starts_with("SQL ") ? "STALLED_COMPILATION_ERROR" : "STALLED_EXECUTION_ERROR";
}

struct PipeUsage {
  std::string name;
  std::int64_t bytes = 0, files = 0;
};

/// Adds up the pipes' loads between two times, for each hour and pipe.
std::map<std::pair<Instant, ObjectId>, PipeUsage> usage_by_hour(storage::Statement& statement, Instant start,
                                                                Instant end) {
  std::map<std::pair<Instant, ObjectId>, PipeUsage> usage;
  for (const catalog::Relation* table : statement.catalog().all<catalog::Relation>()) {
    for (const storage::Load& load : storage::loads_of(statement, table->id)) {
      if (load.pipe == ObjectId{} || load.status == storage::Load::Status::Failed || load.time < start ||
          load.time > end)
        continue;
      PipeUsage& hour = usage[{std::chrono::floor<std::chrono::hours>(load.time), load.pipe}];
      hour.name = load.pipe_name.back();
      hour.bytes += load.size;
      ++hour.files;
    }
  }
  return usage;
}

Cells usage_cells(Instant hour, const PipeUsage& usage) {
  const std::int64_t none = 0;
  return {{"START_TIME", hour},
          {"END_TIME", hour + std::chrono::hours(1)},
          {"PIPE_NAME", usage.name},
          {"CREDITS_USED", none},
          {"BYTES_BILLED", none}};
}

bind::Table pipe_usage_history(const SessionState& state, storage::Statement& statement, const Row& args) {
  const bind::Names names = state.names(statement.catalog(), "SELECT");
  const catalog::Pipe* only =
      is_null(args[2]) ? nullptr : &monitored_pipe(names, sql::parse_name(std::get<std::string>(args[2])));
  const Instant end = instant_argument(args[1]).value_or(statement.now());
  const Duration usual = is_null(args[1]) ? Duration(std::chrono::minutes(10)) : std::chrono::days(1);
  Listing rows(
      "START_TIME:time END_TIME:time PIPE_NAME CREDITS_USED:seconds BYTES_INSERTED:number FILES_INSERTED:number "
      "BYTES_BILLED:number",
      kNanosecondScale);
  for (const auto& [key, usage] : usage_by_hour(statement, instant_argument(args[0]).value_or(end - usual), end)) {
    const auto* pipe = statement.catalog().get<catalog::Pipe>(key.second);
    const bool is_shown = pipe != nullptr ? names.sees(*pipe) && names.access().allows(*pipe, "MONITOR")
                                          : names.access().has_role(catalog::kAccountAdmin);
    if (is_shown && (only == nullptr || only == pipe))
      rows.add(usage_cells(key.first, usage), {{"BYTES_INSERTED", usage.bytes}, {"FILES_INSERTED", usage.files}});
  }
  return rows.take();
}

/// Gives the rows of the pipe's error table in the columns of COPY's VALIDATION_MODE.
bind::Table validate_pipe_load(const SessionState& state, storage::Statement& statement, const Row& args) {
  const std::optional<Instant> start = instant_argument(args[1]);
  if (is_null(args[0]) || !start)
    throw compilation_error(errc::kInvalidValue, "VALIDATE_PIPE_LOAD needs PIPE_NAME and START_TIME.");
  const bind::Names names = state.names(statement.catalog(), "SELECT");
  const auto& pipe = names.object<catalog::Pipe>(sql::parse_name(std::get<std::string>(args[0])));
  const catalog::Relation& table = *hidden_table_of(statement.catalog(), pipe);
  names.access().require(table, "SELECT");
  const storage::Version version = state.services.store.ledger().version_at(table.id, statement.now()).value();
  Listing rows(
      "ERROR FILE LINE:number CHARACTER:number BYTE_OFFSET:number CATEGORY CODE:number SQL_STATE COLUMN_NAME "
      "ROW_NUMBER:number ROW_START_LINE:number REJECTED_RECORD");
  for (const Row& row : statement.fetch_all(storage::stored_rows(storage::Target::of(table).layout, version))) {
    const std::optional<Instant> time = instant_argument(row[0]);
    if (time < start || time > instant_argument(args[2]).value_or(Instant::max())) continue;
    const auto text = [&](std::string_view key) {
      const auto member = json::member(std::get<std::string>(row[3]), key);
      return member ? std::optional(json::unquote(*member)) : std::nullopt;
    };
    const auto number = [&](std::string_view key) {
      const std::optional<std::string> digits = text(key);
      return digits ? std::optional<std::int64_t>(std::stoll(*digits)) : std::nullopt;
    };
    rows.add({value_cell("ERROR", row[2]),
              value_cell("CODE", row[1]),
              value_cell("REJECTED_RECORD", row[4]),
              {"FILE", text("file")},
              {"LINE", number("line")},
              {"CHARACTER", number("character")},
              {"BYTE_OFFSET", number("byte_offset")},
              {"CATEGORY", text("category")},
              {"SQL_STATE", text("sql_state")},
              {"COLUMN_NAME", text("column")},
              {"ROW_NUMBER", number("row")},
              {"ROW_START_LINE", number("start_line")}});
  }
  return rows.take();
}

}  // namespace

std::string pipe_status_json(const SessionState& state, const bind::Names& names, const sql::Name& name) {
  const catalog::Pipe& pipe = monitored_pipe(names, name);
  const ingest::PipeStatus status = state.services.pipes.status_of(pipe.id);
  json::Members members{{"executionState", json::string(execution_state(pipe, status.error))},
                        {"pendingFileCount", json::number(status.pending_files)}};
  const auto add_text = [&](const char* key, const std::optional<std::string>& text) {
    if (text) members.emplace_back(key, json::string(utf8::encode(utf8::decode(*text))));
  };
  const auto add_time = [&](const char* key, std::optional<Instant> time) {
    if (time) add_text(key, format_time({time->time_since_epoch().count()}, R"(YYYY-MM-DD"T"HH24:MI:SS.FF3"Z")"));
  };
  add_text("oldestPendingFilePath", status.oldest_pending_file);
  add_time("oldestFileTimestamp", status.oldest_pending_time);
  add_text("lastIngestedFilePath", status.last_file);
  add_time("lastIngestedTimestamp", status.last_ingested);
  add_time("lastPulledFromChannelTimestamp", status.last_listed);
  add_time("lastPipeErrorTimestamp", status.last_error_time);
  if (status.error)
    add_text("error", message_of_run(names.access(), &pipe, status.error->code().number, status.error->what()));
  return json::object(std::move(members));
}

std::optional<bind::TableFunction> pipe_function(const SessionState& state, storage::Statement& statement,
                                                 std::string_view name) {
  if (name == "PIPE_USAGE_HISTORY") {
    return bind::TableFunction{{{"DATE_RANGE_START", Type::timestamp_ltz()},
                                {"DATE_RANGE_END", Type::timestamp_ltz()},
                                {"PIPE_NAME", Type::varchar()}},
                               [&](const Row& args) { return pipe_usage_history(state, statement, args); }};
  }
  if (name != "VALIDATE_PIPE_LOAD") return std::nullopt;
  return bind::TableFunction{
      {{"PIPE_NAME", Type::varchar()}, {"START_TIME", Type::timestamp_ltz()}, {"END_TIME", Type::timestamp_ltz()}},
      [&](const Row& args) { return validate_pipe_load(state, statement, args); }};
}

void list_pipe_usage(const Subject& subject, Listing& rows) {
  for (const auto& [key, usage] : usage_by_hour(subject.statement, Instant::min(), Instant::max())) {
    rows.add(usage_cells(key.first, usage), {{"PIPE_ID", raw(key.second)},
                                             value_cell("BYTES_INSERTED", static_cast<double>(usage.bytes)),
                                             {"FILES_INSERTED", json::number(usage.files)}});
  }
}

}  // namespace firn::introspection
