#include "objects/kinds/alert.h"

#include <fmt/core.h>

#include <tuple>

#include "execution/options.h"
#include "objects/clone.h"
#include "objects/grants/authorize.h"
#include "objects/kinds/task.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "objects/literal_keys.h"
#include "sql/parser.h"
#include "tasks/schedule.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Alert;

void apply_alert_option(Alert& alert, const sql::Option& option, const bind::Names& names) {
  constexpr std::size_t kLongestRunbook = 2048;
  constexpr int kMostFailures = 1'000'000;
  if (option.name == "COMMENT") {
    alert.comment = option.value.value_or("");
  } else if (option.name == "WAREHOUSE") {
    alert.warehouse = option.value ? names.warehouse({{name_in(option)}, option.location}).name : "";
  } else if (option.name == "SCHEDULE") {
    alert.schedule = !option.is_string && option.value == "NULL" ? "" : option.value.value_or("");
  } else if (option.name == "CONFIG") {
    alert.config = option.value ? checked_config(option) : "";
  } else if (option.name == "RUNBOOK") {
    alert.runbook = option.value.value_or("");
    if (utf8::length(alert.runbook) > kLongestRunbook) throw invalid_value(option, "at most 2,048 characters");
  } else if (option.name == "SUSPEND_ALERT_AFTER_NUM_FAILURES") {
    alert.failures_to_suspend = number_of(option, 0, kMostFailures, Alert{}.failures_to_suspend);
  } else {
    throw invalid_property(option, "ALERT",
                           "COMMENT CONFIG RUNBOOK SCHEDULE SUSPEND_ALERT_AFTER_NUM_FAILURES WAREHOUSE");
  }
}

void check_watched_table(const catalog::Catalog& catalog, const Alert& alert) {
  const sql::Statement condition = sql::parse_statement(alert.condition);
  const bind::Names names = bind::Names::inside(catalog, alert);
  const catalog::Relation& table = names.relation(watched_table(condition).name);
  names.access().require(table, "SELECT");
  if (table.change_tracking && table.kind() != catalog::RelationKind::Stream &&
      (table.retention_days > 0 || !table.has_rows()))
    return;
  throw Error(
      errc::kChangeTrackingOff,
      fmt::format("An alert on new data needs '{}' to have CHANGE_TRACKING = TRUE, and a retention period of at "
                  "least a day. An alert with a SCHEDULE needs neither.",
                  table.name));
}

/// `old` is the alert as it was, or null if it is new.
void check_alert(const StatementContext& ctx, const catalog::Catalog& catalog, const Alert& alert, const Alert* old) {
  if (old != nullptr && old->schedule.empty() != alert.schedule.empty()) {
    throw compilation_error(errc::kInvalidValue,
                            "An alert on a schedule cannot become an alert on new data, nor the other way round.");
  }
  if (alert.schedule.empty()) {
    if (old == nullptr || old->condition != alert.condition) check_watched_table(catalog, alert);
    return;
  }
  const std::optional<Duration> interval = tasks::TaskSchedule(alert.schedule).interval();
  if (ctx.strict() && interval && *interval < std::chrono::minutes(1))
    throw compilation_error(errc::kInvalidValue, "An alert cannot run more often than every minute.");
}

/// The alert's place in one table means nothing in another. A new condition on the same table keeps the unread rows.
void note_new_table(Alert& alert, const Alert& old, Instant now) {
  const auto table_of = [](const Alert& each) {
    const sql::Statement condition = sql::parse_statement(each.condition);
    return watched_table(condition).name.parts;
  };
  alert.retargeted_on = alert.schedule.empty() && table_of(alert) != table_of(old) ? now : old.retargeted_on;
}

void apply_alert_clauses(Alert& alert, const sql::Options& options, const sql::TaskClauses& clauses,
                         const bind::Names& names) {
  for (const sql::Option& option : options) apply_alert_option(alert, option, names);
  refuse_literal_keys(clauses.condition);
  refuse_literal_keys(clauses.statement);
  alert.condition = clauses.condition.value_or(alert.condition);
  alert.action = clauses.statement.value_or(alert.action);
}

Result create_alert(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*before, "CREATE ALERT");
  Alert alert{new_object_for(ctx, *before, create)};
  const Alert* old = create.or_alter ? names.find<Alert>(create.name) : nullptr;
  if (old != nullptr) {
    static_cast<catalog::Object&>(alert) = *old;
    alert.comment.clear();
    std::tie(alert.started, alert.suspended_by_errors, alert.resumed_on, alert.suspended_on) =
        std::tie(old->started, old->suspended_by_errors, old->resumed_on, old->suspended_on);
  }
  apply_alert_clauses(alert, create.options, std::get<sql::TaskClauses>(create.definition), names);
  check_alert(ctx, *before, alert, old);
  if (old != nullptr) note_new_table(alert, *old, ctx.store().now());
  const Result result = add_object(ctx, create, alert);
  return old != nullptr ? status() : result;
}

void set_alert_started(const catalog::Catalog& catalog, Alert& alert, bool started, Instant now) {
  if (started && alert.started) return;
  if (started) require_execution(catalog, alert);
  alert.started = started;
  if (alert.suspended_by_errors) alert.suspended_by_errors = false;
  (started ? alert.resumed_on : alert.suspended_on) = now;
}

Result alter_alert(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<Alert>(ctx, alter, [&](Alert& alert, const bind::Names& names) {
    if (suspends_or_resumes(alter))
      return set_alert_started(names.catalog(), alert, alter.action == sql::Alter::Action::Resume, ctx.store().now());
    apply_alert_clauses(alert, alter.options, alter.task, names);
    const Alert* old = names.catalog().get<Alert>(alert.id);
    check_alert(ctx, names.catalog(), alert, old);
    note_new_table(alert, *old, ctx.store().now());
  });
}

void authorize_alert_change(const StatementContext& /*ctx*/, const bind::Names& names, const catalog::Object& object,
                            const sql::Alter& alter) {
  require_to_alter(names, object, alter, suspends_or_resumes(alter) ? "OPERATE" : catalog::kOwnership);
}

void clone_alert(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& alert = std::get<Alert>(copy);
  alert.started = false;
  alert.suspended_by_errors.reset();
  alert.resumed_on = alert.suspended_on = std::nullopt;
  if (!clone.is_root(base_of(source))) return;
  const catalog::Catalog& catalog = clone.statement().catalog();
  apply_alert_clauses(alert, clone.create().options, {}, clone.ctx().state.names(catalog, "CREATE ALERT"));
  check_alert(clone.ctx(), catalog, alert, &std::get<Alert>(source));
}

bind::Table list_alerts(const bind::Names& names, ObjectId within, bool terse) {
  Listing rows(terse
                   ? "created_on:time name kind database_name schema_name schedule state"
                   : "created_on:time name database_name schema_name owner comment warehouse schedule state condition "
                     "action owner_role_type runbook config was_auto_suspended:boolean");
  for (const Alert* alert : objects_within<Alert>(names, within)) {
    const std::optional<bool> automatic = alert->suspended_by_errors;
    rows.add(object_cells(names.catalog(), *alert),
             {{"warehouse", unless_empty(alert->warehouse)},
              {"schedule", unless_empty(alert->schedule)},
              {"state", alert->started ? "started" : "suspended"},
              {"condition", alert->condition},
              {"action", alert->action},
              {"runbook", unless_empty(alert->runbook)},
              {"config", unless_empty(alert->config)},
              {"was_auto_suspended", automatic ? std::optional(Flag{*automatic}) : std::nullopt}});
  }
  return rows.take();
}

bind::Table show_alerts(const ShowRequest& request) {
  return list_alerts(request.names, request.scope(), request.show.terse);
}

bind::Table describe_alert(const DescribeRequest& request) {
  return list_alerts(request.names, request.names.object<Alert>(request.name).id, false);
}

std::string alert_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& alert = std::get<Alert>(object);
  const int failures = alert.failures_to_suspend;
  const std::string options =
      clause("\n\twarehouse=", alert.warehouse.empty() ? "" : catalog::display_name(alert.warehouse)) +
      literal_clause("\n\tschedule=", alert.schedule) + literal_clause("\n\tCOMMENT=", alert.comment) +
      literal_clause("\n\tconfig=", alert.config) + literal_clause("\n\trunbook=", alert.runbook) +
      clause("\n\tSUSPEND_ALERT_AFTER_NUM_FAILURES=", failures == 0 ? "" : std::to_string(failures));
  return fmt::format("create or replace alert {}{}\n\tif (exists({}))\n\tthen {};", style.name(alert), options,
                     alert.condition, alert.action);
}

}  // namespace

constexpr Descriptor kAlertDescriptor{
    .privileges = Privileges{"MONITOR,OPERATE", ""},
    .runs_as_owner = true,
    .find = find_object<catalog::Alert>,
    .authorize_create = takes_nothing_more,
    .create = create_alert,
    .authorize_alter = authorize_alert_change,
    .alter = alter_alert,
    .drop = drop_object,
    .privilege_to_clone = catalog::kOwnership,
    .may_copy = only_owner_may_copy,
    .clone = clone_alert,
    .show = show_alerts,
    .describe = describe_alert,
    .ddl_text = alert_ddl,
};

const sql::NamedTable& watched_table(const sql::Statement& condition) {
  const auto* query = std::get_if<sql::QueryPtr>(&condition.node);
  const auto* select = query != nullptr && (*query)->with.empty() ? std::get_if<sql::Select>(&(*query)->body) : nullptr;
  const auto* table = select != nullptr && select->from ? std::get_if<sql::NamedTable>(&select->from->node) : nullptr;
  if (table != nullptr && !table->at && !table->changes) return *table;
  throw compilation_error(errc::kInvalidValue,
                          "An alert without a SCHEDULE runs on new data, so its condition must be a SELECT from one "
                          "table or view, without WITH or a join.");
}

void require_execution(const catalog::Catalog& catalog, const Alert& alert) {
  require_owner_to_execute(catalog, alert, sql::ObjectKind::Alert, alert.warehouse);
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::ExecuteAlert& statement) {
  const bind::Names names = ctx.state.names(catalog, "EXECUTE ALERT");
  names.access().require(names.object<Alert>(statement.name), "OPERATE");
}

Result execute(const StatementContext& ctx, const sql::ExecuteAlert& statement) {
  commit_open(ctx.state);
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const Alert& alert = ctx.state.names(*catalog, "EXECUTE ALERT").object<Alert>(statement.name);
  if (alert.schedule.empty())
    throw Error(errc::kInvalidState,
                fmt::format("EXECUTE ALERT cannot run {}, which is an alert on new data.", alert.name));
  require_execution(*catalog, alert);
  ctx.state.services.tasks.execute(alert.id, "", ctx.watch);
  return status(fmt::format("Alert {} is scheduled to run immediately.", alert.name));
}

}  // namespace firn::objects
