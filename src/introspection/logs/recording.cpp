#include "introspection/logs/recording.h"

#include <algorithm>
#include <array>

#include "base/overloaded.h"
#include "base/strings.h"
#include "base/words.h"
#include "introspection/logs/meter.h"
#include "sql/secrets.h"
#include "tasks/run_context.h"

namespace firn::introspection {

using namespace execution;

namespace {

constexpr std::size_t kLongestText = 10'000;
constexpr std::string_view kQueriesAndDml =
    "SELECT INSERT MULTI_TABLE_INSERT UPDATE DELETE MERGE CREATE_TABLE_AS_SELECT";

std::string first_word(std::string_view text) {
  return ascii_upper(
      text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, is_ascii_letter) - text.begin())));
}

std::string with_kind(const std::string& verb, sql::ObjectKind kind) {
  const std::string keyword(sql::keyword_of(kind));
  return is_one_of(keyword, "TABLE VIEW ROLE USER TASK STREAM SECRET") ? verb + '_' + keyword : verb;
}

std::string type_of(const sql::Statement& statement) {
  constexpr std::array kFileTypes{"PUT_FILES", "GET_FILES", "LIST_FILES", "REMOVE_FILES"};
  constexpr std::array kControlTypes{"BEGIN_TRANSACTION", "COMMIT", "ROLLBACK"};
  using Text = std::string;
  return std::visit(
      Overloaded{
          [](const sql::QueryPtr&) -> Text { return "SELECT"; },
          [](const sql::MultiInsert&) -> Text { return "MULTI_TABLE_INSERT"; },
          [](const AnyOf<sql::CallProcedure, sql::AnonymousBlock> auto&) -> Text { return "CALL"; },
          [](const sql::Unload&) -> Text { return "UNLOAD"; },
          [](const sql::CopyFiles&) -> Text { return "COPY_FILES"; },
          [](const sql::Truncate&) -> Text { return "TRUNCATE_TABLE"; },
          [](const sql::Describe&) -> Text { return "DESCRIBE"; },
          [](const sql::AlterAccessToken&) -> Text { return "ALTER_USER"; },
          [&](const sql::FileCommand& command) -> Text {
            return kFileTypes.at(static_cast<std::size_t>(command.verb));
          },
          [&](sql::TransactionControl control) -> Text { return kControlTypes.at(static_cast<std::size_t>(control)); },
          [](const sql::Alter& alter) { return with_kind("ALTER", alter.kind); },
          [](const sql::Create& create) {
            const auto* table = create.as<sql::TableDefinition>();
            return with_kind("CREATE", create.kind) + (table != nullptr && table->query ? "_AS_SELECT" : "");
          },
          [](const sql::AlterSession&) -> Text { return "ALTER_SESSION"; },
          [&](const AnyOf<sql::Insert, sql::Update, sql::Delete, sql::Merge, sql::CopyIntoTable, sql::Drop, sql::Undrop,
                          sql::ExecuteTask, sql::ExecuteAlert, sql::Use, sql::SetVariables, sql::Show, sql::Explain,
                          sql::ExplainChanges, sql::ExecuteImmediate, sql::ExecuteFile, sql::AlterAccount, sql::Grant,
                          sql::GrantRole, sql::ShowGrants, sql::UseSecondaryRoles, sql::ShowAccessTokens,
                          sql::ExplainPlan> auto&) { return first_word(statement.text); }},
      statement.node);
}

/// Cuts a statement short where a password or key may follow. A variable may be meant for one, and a user's property
/// that is refused may be one misspelled.
void withhold_secrets(QueryRecord& record) {
  std::size_t end = is_one_of(record.type, kQueriesAndDml)
                        ? sql::start_of_access_token(record.text)
                        : sql::start_of_secret(record.text, record.type != "UNKNOWN");
  if (record.type == "SET" || record.type.ends_with("_SECRET") ||
      (record.type.ends_with("_USER") && !record.error.empty()))
    end = std::min(end, record.text.find('='));
  if (end == std::string::npos) return;
  record.text = sql::withheld_from(record.text, end);
  if (!record.error.empty()) record.error = "[withheld]";
}

}  // namespace

Recording::Recording(UsageLogs& logs, const SessionState& state, std::string query_id, std::string_view text)
    : logs_(logs),
      store_(state.services.store),
      jobs_(state.services.jobs),
      task_(state.task != nullptr && state.task->run != nullptr ? state.task->run->task : ObjectId{}),
      credits_(state.services.dynamic_tables.credits()),
      record_{.id = std::move(query_id),
              .text = std::string(utf8::prefix(trimmed(text), kLongestText)),
              .session = state.id,
              .user = state.user_name(),
              .role = state.context.role,
              .database = state.context.database,
              .schema = state.context.schema,
              .tag = state.parameters.text("QUERY_TAG"),
              .warehouse = state.context.warehouse,
              .start = store_.now(),
              .user_id = state.context.login.user},
      describes_only_(state.request->describe_only) {}

void Recording::note_parsed(const sql::Statement& statement) { record_.type = type_of(statement); }

void Recording::succeed_in_loading(std::int64_t rows) {
  record_.type = "COPY";
  record_.inserted = rows;
  finish();
}

void Recording::succeed(const Result& result) {
  record_.produced = static_cast<std::int64_t>(result.row_count());
  record_.inserted = result.count_of("number of rows inserted");
  record_.updated = result.count_of("number of rows updated");
  record_.deleted = result.count_of("number of rows deleted");
  finish();
}

void Recording::fail(const Error& error) {
  record_.error_number = error.code().number;
  record_.error = utf8::prefix(error.what(), kLongestText);
  finish();
}

void Recording::report_to_board(const bind::Accesses& accesses) {
  jobs_.update(task_, [&](tasks::JobStatus& status) {
    status.rows += record_.inserted + record_.updated + record_.deleted;
    for (const bind::AccessedObject& each : accesses.read) {
      if (each.direct) status.read.insert(each.id);
    }
    for (const bind::AccessedObject& each : accesses.written) status.written.insert(each.id);
  });
}

void Recording::finish() {
  if (describes_only_) return;
  record_.end = store_.now();
  record_.elapsed = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start_);
  const bool computes = is_one_of(record_.type, kQueriesAndDml) || is_one_of(record_.type, "COPY UNLOAD");
  if (record_.error_number == 0 && (computes || record_.type == "TRUNCATE_TABLE")) record_.accesses = accesses_.take();
  if (task_ != ObjectId{} && record_.accesses) report_to_board(*record_.accesses);
  if (!computes || record_.tag == kConsoleTag) record_.warehouse.clear();
  if (!record_.warehouse.empty()) {
    logs_.meter.count_statement(record_.warehouse, record_.end, record_.elapsed);
    credits_.charge(record_.warehouse, record_.elapsed);
  }
  withhold_secrets(record_);
  logs_.queries.add(std::move(record_));
}

}  // namespace firn::introspection
