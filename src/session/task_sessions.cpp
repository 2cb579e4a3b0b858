#include "session/task_sessions.h"

#include <fmt/core.h>

#include <algorithm>

#include "bind/query.h"
#include "execution/environment.h"
#include "objects/kinds/alert.h"
#include "objects/kinds/task.h"
#include "session/instance.h"
#include "session/session.h"
#include "sql/parser.h"

namespace firn::session {

using namespace execution;

namespace {

using catalog::Task;

/// `job` is a task or an alert.
template <class Job>
std::unique_ptr<Session> owner_session(Instance& instance, const Job& job, int timeout_ms, tasks::RunContext& run) {
  const catalog::CatalogRef catalog = instance.store().catalog();
  objects::require_execution(*catalog, job);
  if (catalog->get<catalog::Schema>(job.parent) == nullptr) throw cancelled_error();
  const std::string warehouse = job.warehouse.empty() ? "" : catalog::display_name(job.warehouse);
  auto session =
      std::make_unique<Session>(instance, SessionContext{catalog::display_name(catalog->database_of(job).name),
                                                         catalog::display_name(catalog->schema_of(job).name), warehouse,
                                                         catalog::display_name(job.owner), kTaskUser});
  session->set_parameter("STATEMENT_TIMEOUT_IN_SECONDS", std::to_string((timeout_ms + 999) / 1000));
  const auto lock_timeout =
      std::chrono::duration_cast<std::chrono::seconds>(instance.store().clock().longest_lock_wait());
  session->set_parameter("LOCK_TIMEOUT", std::to_string(lock_timeout.count()));
  session->join_task_run(run);
  return session;
}

std::unique_ptr<Session> session_for(Instance& instance, const Task& task, tasks::RunContext& run) {
  std::unique_ptr<Session> session = owner_session(instance, task, task.timeout_ms, run);
  for (const auto& [name, value] : task.parameters) session->set_parameter(name, value);
  return session;
}

/// Returns the query with `rows` in place of the one table that it reads.
sql::QueryPtr reading_from(const sql::Query& query, const sql::QueryPtr& rows) {
  sql::Query changed = query;
  sql::TableRefPtr& from = std::get<sql::Select>(changed.body).from;
  sql::TableRef derived = *from;
  derived.alias = derived.alias.value_or(std::get<sql::NamedTable>(from->node).name.last());
  derived.node = sql::DerivedTable{rows};
  from = std::make_shared<const sql::TableRef>(std::move(derived));
  return std::make_shared<const sql::Query>(std::move(changed));
}

/// An alert's condition and action share a session, so that the action can scan the condition's result.
class OwnersAlertSession final : public tasks::AlertSession {
 public:
  OwnersAlertSession(Instance& instance, const catalog::Alert& alert, tasks::RunContext& run)
      : store_(instance.store()),
        alert_(alert),
        context_(*run.alert),
        session_(owner_session(instance, alert, Task{}.timeout_ms, run)) {}

  std::optional<bool> test_condition(const Watch& watch) override {
    const Request paged{.paged = true};
    if (!alert_.schedule.empty()) return session_->execute(alert_.condition, watch, paged)->row_count() > 0;
    sql::Statement condition = sql::parse_statement(alert_.condition);
    const std::string table = bind::display(objects::watched_table(condition).name);
    const Unread unread = unread_commits(table, watch);
    if (!unread.first) return std::nullopt;
    const std::string new_rows = query_of_new_rows(table, unread);
    const sql::QueryPtr rows = std::get<sql::QueryPtr>(sql::parse_statement(new_rows).node);
    // Without this test, a condition such as COUNT(*) = 0 would hold after each delete.
    if (session_->execute(new_rows + " LIMIT 1", {watch.stop})->rows.empty()) return false;
    condition.node = reading_from(*std::get<sql::QueryPtr>(condition.node), rows);
    const ResultRef result = session_->execute_parsed(condition, watch, paged);
    context_.run.query_id = result->query_id;
    return result->row_count() > 0;
  }

  void run_action(const Watch& watch) override { session_->execute(alert_.action, watch); }

 private:
  struct Unread {
    std::optional<Instant> first;
    /// Whether a dynamic table has had its first refresh among them, which makes all the rows new.
    bool initializes = false;
  };

  [[nodiscard]] std::string query_of_new_rows(const std::string& table, const Unread& unread) const {
    const auto end = context_.read_to.time_since_epoch().count();
    if (unread.initializes) return fmt::format("SELECT * FROM {} AT(TIMESTAMP => TO_TIMESTAMP_LTZ({}, 6))", table, end);
    // The read starts just before the commit, since the last read of an idle table may be older than its retention.
    return fmt::format(
        "SELECT * EXCLUDE (METADATA$ACTION, METADATA$ISUPDATE, METADATA$ROW_ID) FROM {} "
        "CHANGES(INFORMATION => APPEND_ONLY) BEFORE(TIMESTAMP => TO_TIMESTAMP_LTZ({}, 6)) "
        "END(TIMESTAMP => TO_TIMESTAMP_LTZ({}, 6))",
        table, unread.first.value().time_since_epoch().count(), end);
  }

  /// Whether the oldest version that is kept of a table is the first that it had. Clean-up leaves the version that was
  /// current when the retention period began, so a later one has had none before it.
  [[nodiscard]] bool is_initialization(const catalog::Relation& table, const storage::Version& oldest) const {
    return table.created_on <= context_.read_from &&
           oldest.committed > store_.now() - std::chrono::days(table.retention_days);
  }

  /// Finds the unread commits to a table, or to the tables under a view. Throws if some are no longer kept.
  Unread unread_commits(const std::string& table, const Watch& watch) {
    const std::string all_rows = "SELECT * FROM " + table;
    Unread unread;
    const auto find = [&](storage::Statement& statement) {
      StatementEnvironment environment(session_->state(), statement);
      const bind::BoundQuery bound = bind::bind_result(session_->names(statement.catalog()), environment,
                                                       *std::get<sql::QueryPtr>(sql::parse_statement(all_rows).node));
      for (const bind::Dependency& input : bound.dependencies) {
        const std::optional<storage::Version> next = store_.ledger().version_after(input.id, context_.read_from);
        if (!next || next->committed > context_.read_to) continue;
        unread.first = std::min(unread.first.value_or(next->committed), next->committed);
        if (store_.ledger().version_at(input.id, context_.read_from)) continue;
        const auto* relation = statement.catalog().get<catalog::Relation>(input.id);
        if (relation == nullptr || !is_initialization(*relation, *next)) {
          throw Error(errc::kHistoryExpired,
                      fmt::format("The new rows of {} are not known, since it was replaced or its history has expired. "
                                  "Suspend and resume the alert to go on from now.",
                                  table));
        }
        unread.initializes = true;
      }
    };
    try {
      storage::Transaction(store_).run(watch, find);
    } catch (const Error& error) {
      // A dynamic table that has yet to be initialized has no new rows.
      if (error.code() != errc::kNotInitialized) throw;
    }
    return unread;
  }

  storage::Store& store_;
  const catalog::Alert& alert_;
  const tasks::AlertContext& context_;
  std::unique_ptr<Session> session_;
};

}  // namespace

tasks::TaskActions task_actions(Instance& instance) {
  return {[&instance](const Task& task, tasks::RunContext& run, const Watch& watch) {
            return session_for(instance, task, run)->test(task.condition, watch);
          },
          [&instance](const Task& task, tasks::RunContext& run, const Watch& watch) {
            session_for(instance, task, run)->execute(task.statement, watch);
          },
          [&instance](const catalog::Alert& alert, tasks::RunContext& run) {
            return std::make_unique<OwnersAlertSession>(instance, alert, run);
          }};
}

}  // namespace firn::session
