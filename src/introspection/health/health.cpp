#include "introspection/health/health.h"

#include <algorithm>
#include <array>

#include "catalog/governance.h"
#include "execution/lookup.h"
#include "execution/options.h"
#include "introspection/health/dynamic_table_status.h"
#include "introspection/health/job_health.h"
#include "objects/kinds/dynamic_table_listings.h"
#include "objects/listings/ddl_text.h"
#include "refresh/explain/disclosure.h"
#include "refresh/graph.h"
#include "sql/parser.h"

namespace firn::introspection {

using namespace execution;

namespace {

class HealthReader {
 public:
  HealthReader(const SessionState& state, const HealthQuestion& question)
      : question_(question),
        services_(state.services),
        store_(state.services.store),
        service_(state.services.dynamic_tables),
        graph_(service_.graph()),
        names_(state.names(*graph_->catalog(), "SELECT")) {}

  [[nodiscard]] Health examine() const {
    Health health{store_.now(), question_.check_through.value_or(store_.ledger().last_commit()),
                  service_.has_scheduler(), store_.clock().is_manual()};
    const JobSurvey jobs(services_, *graph_, names_, health.now);
    std::set<ObjectId> covered = named();
    for (const refresh::NodeRef& node : chosen(covered)) {
      jobs.add_source_lag(health.tables.emplace_back(examine(*node, health)));
      covered.insert(node->table.id);
      for (const bind::Dependency& input : node->bound.dependencies) {
        if (input.secure_object.empty()) covered.insert(input.id);
      }
    }
    health.jobs = jobs.health(question_.tables.empty() ? nullptr : &covered);
    return health;
  }

 private:
  [[nodiscard]] std::set<ObjectId> named() const {
    std::set<ObjectId> tables;
    // A plain table has no health of its own, but the jobs that fill or read it have.
    const auto kind = question_.with_upstream ? sql::ObjectKind::Table : sql::ObjectKind::DynamicTable;
    for (const std::string& name : question_.tables)
      tables.insert(relation_of_kind(names_, sql::parse_name(name), kind).id);
    return tables;
  }

  [[nodiscard]] std::vector<refresh::NodeRef> chosen(std::set<ObjectId> named) const {
    std::erase_if(named, [&](ObjectId table) { return !graph_->find(table); });
    std::vector<refresh::NodeRef> nodes = question_.tables.empty() ? graph_->nodes() : graph_->closure(named);
    std::erase_if(nodes, [&](const refresh::NodeRef& node) {
      return !names_.sees(node->table) ||
             (!named.empty() && !question_.with_upstream && !named.contains(node->table.id));
    });
    return nodes;
  }

  [[nodiscard]] bool may_monitor(const catalog::Relation& table) const {
    return names_.access().allows(table, "MONITOR") || names_.access().has_role(catalog::kAccountAdmin);
  }

  [[nodiscard]] TableHealth examine(const refresh::Node& node, const Health& all) const {
    const catalog::Relation& table = node.table;
    const refresh::TableStatus status = service_.status(table.id);
    TableHealth health{.id = table.id,
                       .name = node.name,
                       .declared_lag = table.dynamic().is_scheduled() ? objects::lag_text(table.dynamic()) : "",
                       .target_lag = status.target_lag,
                       .data_timestamp = status.data_timestamp,
                       .lag = std::max(Duration{}, all.now - status.data_timestamp.value_or(table.created_on)),
                       .mode = std::string(name_of(table.dynamic().mode)),
                       .up_to_date = !question_.tables.empty() && service_.reflects(table.id, all.checked_through)};
    if (!hides_size(names_.access(), names_.catalog(), table)) health.rows = store_.rows_of(table.id);
    health.monitored = may_monitor(table);
    if (!health.monitored) return health;
    for (const refresh::GraphInput& input : node.inputs) {
      if (std::ranges::find(health.inputs, input.name) == health.inputs.end()) health.inputs.push_back(input.name);
    }
    health.warehouse = table.dynamic().warehouse;
    health.query = table.definition().query;
    if (table.dynamic().suspended != catalog::SuspendReason::None)
      health.suspension = reason_of(table.dynamic().suspended).second;
    if (status.last_completed) health.last = summary(node, *status.last_completed);
    if (question_.with_figures) {
      health.lags = service_.lag(table.id, all.now - std::chrono::days(1));
      health.totals = service_.totals(table.id, all.now - std::chrono::days(1));
    }
    return health;
  }

  [[nodiscard]] LastRefresh summary(const refresh::Node& node, const refresh::RefreshRecord& record) const {
    LastRefresh last{record.state,
                     record.action,
                     record.data_timestamp,
                     record.time_spent(),
                     record.rows_inserted,
                     record.rows_deleted,
                     message_for(names_.access(), *graph_, record)};
    if (record.state != refresh::RefreshState::UpstreamFailed) return last;
    for (const refresh::NodeRef& above : graph_->closure(node.upstream)) {
      const std::optional<refresh::RefreshRecord> theirs = service_.status(above->table.id).last_completed;
      if (!theirs || theirs->state != refresh::RefreshState::Failed || !may_monitor(above->table)) continue;
      last.cause = above->name.qualified;
      last.error = message_for(names_.access(), *graph_, *theirs);
      break;
    }
    return last;
  }

  const HealthQuestion& question_;
  const Services& services_;
  storage::Store& store_;
  const refresh::DynamicTables& service_;
  refresh::GraphRef graph_;
  bind::Names names_;
};

}  // namespace

std::string_view state_of(const TableHealth& table) {
  if (table.last && table.is_failing())
    return table.last->state == refresh::RefreshState::Failed ? "failed" : "upstream failed";
  if (!table.suspension.empty()) return "suspended";
  if (table.is_late()) return "late";
  if (table.is_undriven()) return "undriven";
  if (!table.data_timestamp) return "waiting";
  return table.monitored ? "ok" : "unknown";
}

std::string_view state_of(const JobHealth& job) {
  constexpr std::array kStates{"ok", "failed", "stopped", "suspended", "not running", "late"};
  return kStates.at(static_cast<std::size_t>(job.state));
}

Health health_of(const SessionState& state, const HealthQuestion& question) {
  Health health = HealthReader(state, question).examine();
  state.services.store.engine().sync();
  return health;
}

}  // namespace firn::introspection
