#include "refresh/dynamic_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "catalog/columns.h"
#include "plan/build.h"
#include "refresh/admission.h"
#include "refresh/explain/disclosure.h"
#include "refresh/explain/explain.h"
#include "refresh/reading.h"
#include "refresh/refresher.h"
#include "refresh/scheduling/scheduler.h"
#include "refresh/shaping.h"
#include "storage/transaction.h"

namespace firn::refresh {

using catalog::Relation;

namespace {

NodeRef existing(const Graph& graph, ObjectId table) {
  NodeRef node = graph.find(table);
  if (!node) throw compilation_error(errc::kNoSuchRelation, "The dynamic table does not exist any more.");
  return node;
}

void throw_if_failed(const Job& job, const catalog::Access& caller) {
  if (!job.error) return;
  const auto message_of = [&](const Job& failed) {
    // A table that is being created is not yet in the graph, and its creator owns it.
    return failed.request.create ? failed.record.message : message_for(caller, *failed.request.graph, failed.record);
  };
  const bool manual = job.record.trigger == RefreshTrigger::Manual;
  if (job.record.state == RefreshState::Cancelled) throw Error(*job.error);
  if (job.record.state == RefreshState::UpstreamFailed) {
    const auto origin =
        std::ranges::find(job.wave->jobs, RefreshState::Failed, [](const Job& each) { return each.record.state; });
    const Job& cause = origin != job.wave->jobs.end() ? *origin : job;
    const std::string detail = caller.sees(cause.request.node->table)
                                   ? fmt::format(": [{}]. {}", cause.record.name.qualified, message_of(cause))
                                   : ".";
    throw Error(
        errc::kUpstreamFailed,
        fmt::format("{} refresh failed because an upstream dynamic table failed to refresh. Some inputs failed to "
                    "refresh{}",
                    manual ? "Manual" : "Initial", detail));
  }
  const auto milliseconds =
      std::chrono::duration_cast<std::chrono::milliseconds>(job.record.data_timestamp.time_since_epoch());
  throw compilation_error(
      errc::kRefreshFailed,
      fmt::format("Failed to refresh dynamic table with refresh_trigger {} at data_timestamp {} because "
                  "of the error: Target table failed to refresh: {} ({}): {}",
                  manual ? "MANUAL" : "INITIAL", milliseconds.count(), job.error->code().text(),
                  job.error->code().sqlstate, message_of(job)));
}

/// Throws if the engine cannot run the table's plan.
void check_engine(storage::Store& store, const Node& node) {
  try {
    store.engine().check(node.plan().stored);
  } catch (const Error& error) {
    throw node.bound.redaction.apply(error);
  }
}

storage::CatalogEdit adding(const NodeRef& node, std::optional<ObjectId> replaces) {
  return [node, replaces](catalog::Catalog& catalog) {
    if (replaces) catalog.drop(*replaces, node->table.created_on);
    catalog.put(node->table);
    if (node->table.dynamic().mode != catalog::RefreshMode::Full) track_changes(catalog, *node);
  };
}

/// Whether the table is to get another frozen region, before which it must catch up.
bool freezes_other_rows(const Graph& graph, const Relation& next) {
  const std::string& region = next.dynamic().frozen_where;
  return !region.empty() && region != existing(graph, next.id)->table.dynamic().frozen_where;
}

}  // namespace

struct DynamicTables::Parts {
  Parts(storage::Store& data, ScheduledTasks& timed, ServiceOptions chosen)
      : store(data), tasks(timed), options(std::move(chosen)) {}

  void simulate(Duration duration, const Watch& watch) {
    store.check_clock_move(store.now() + duration);
    scheduler->advance_to(store.now() + duration, watch);
    options.on_clock_moved();
  }

  /// Checks a table that is to be created, and chooses its plan's shape.
  NodeRef admit_new(const Graph& graph, Relation& table, std::optional<ObjectId> replaces, const Watch& watch) {
    NodeRef node = admit_and_shape(store, graph, table, replaces, options.strict, watch);
    check_engine(store, *node);
    Relation admitted = node->table;
    settle_frozen_region(store, *graph.catalog(), nullptr, admitted);
    if (table.dynamic().backfill != ObjectId{}) bind::bind_backfill(*graph.catalog(), admitted, admitted.fields);
    return node;
  }

  struct Redefinition {
    NodeRef node;
    Relation table;

    void put_in(catalog::Catalog& catalog) const {
      catalog.put(table);
      if (table.dynamic().mode != catalog::RefreshMode::Full) track_changes(catalog, *node);
    }
  };

  /// Checks what CREATE OR ALTER makes of an existing table.
  Redefinition admit_again(const Graph& graph, Relation table, const Watch& watch) {
    const NodeRef old = existing(graph, table.id);
    table.dynamic().shape = old->table.dynamic().shape;
    NodeRef node = admit(graph, table, table.id, options.strict);
    // The old plan shape is kept if the plan is unchanged, since another shape would reinitialize the table needlessly.
    if (!old->compiled || old->compiled->plan_hash != node->plan().plan_hash)
      node = admit_and_shape(store, graph, table, table.id, options.strict, watch);
    check_engine(store, *node);
    Relation next = node->table;
    check_new_columns(old->table, next);
    settle_frozen_region(store, *graph.catalog(), &old->table, next);
    return {node, std::move(next)};
  }

  void alter_in(catalog::Catalog& catalog, const Graph& graph, ObjectId table,
                const std::function<void(Relation&)>& change) {
    const auto* old = catalog.get<Relation>(table);
    if (old == nullptr) return;
    Relation altered = *old;
    change(altered);
    check_change(graph, *existing(graph, table), altered.dynamic(), options.strict);
    if (altered.dynamic().frozen_where != old->dynamic().frozen_where) {
      if (!altered.dynamic().frozen_where.empty()) std::ignore = graph.trial(altered);
      settle_frozen_region(store, catalog, old, altered);
    }
    catalog.put(std::move(altered));
  }

  Prediction predict(const Graph& graph, ObjectId table, const storage::CatalogEdit& edit,
                     const catalog::Access& reader) {
    const auto edited = std::make_shared<catalog::Catalog>(*graph.catalog());
    edit(*edited);
    const auto after = std::make_shared<const Graph>(edited, &graph);
    return predict_refresh(store, journal, after, table, reader,
                           freezes_other_rows(graph, existing(*after, table)->table));
  }

  void try_to_store_history() {
    try {
      journal.flush();
    } catch (const std::exception&) {
      return;  // The history stays in memory, and the next flush tries again.
    }
  }

  storage::Store& store;
  ScheduledTasks& tasks;
  ServiceOptions options;
  std::atomic<bool> has_scheduler{false};
  Credits credits{store, options.on_notice};
  Journal journal{store, [this](const RefreshRecord& record) {
                    credits.charge(record.warehouse, record.time_spent());
                    if (options.on_refresh) options.on_refresh(record);
                  }};
  GraphKeeper graphs{store, journal};
  Warehouses warehouses{credits, store.now()};
  std::unique_ptr<Scheduler> scheduler = std::make_unique<Scheduler>(store, journal, graphs, warehouses, tasks);
};

DynamicTables::DynamicTables(storage::Store& store, ScheduledTasks& tasks, ServiceOptions options)
    : parts_(std::make_unique<Parts>(store, tasks, std::move(options))) {
  parts_->graphs.current();
  store.observe_commits([parts = parts_.get(), scheduler = parts_->scheduler.get()](const storage::Commit& commit) {
    if (commit.edits.empty()) return scheduler->note_commit(commit.changes);
    parts->graphs.current();
    scheduler->wake();
  });
}

DynamicTables::~DynamicTables() { stop(); }

void DynamicTables::stop() {
  if (!parts_->scheduler) return;
  parts_->scheduler->stop();
  parts_->scheduler.reset();
  parts_->store.observe_commits(nullptr);
}

void DynamicTables::start_scheduler() {
  parts_->has_scheduler = true;
  parts_->scheduler->start();
}

bool DynamicTables::has_scheduler() const { return parts_->has_scheduler; }
void DynamicTables::store_history() { parts_->journal.flush(); }
storage::Holds DynamicTables::holds() const { return parts_->journal.holds(); }

Relation DynamicTables::create(Relation table, std::optional<ObjectId> replaces, const Watch& watch) {
  Parts& parts = *parts_;
  GraphRef admitted_in = parts.graphs.current();
  NodeRef node = parts.admit_new(*admitted_in, table, replaces, watch);
  if (table.dynamic().initialize_on_create) {
    const auto make = [&](Wave& wave, const storage::ReadPoint& read_point, const GraphRef& graph) {
      if (graph != admitted_in) node = admit(*graph, table, replaces, parts.options.strict);
      for (const NodeRef& input : graph->closure(node->upstream))
        wave.add({graph, input, read_point}, RefreshTrigger::Creation);
      wave.add({graph, node, read_point, adding(node, replaces)}, RefreshTrigger::Creation);
    };
    throw_if_failed(parts.scheduler->run_now(make, watch)->jobs.back(), {*admitted_in->catalog(), {table.owner}});
  } else {
    edit_catalog(parts.store, adding(node, replaces));
  }
  parts.graphs.settle_suspensions();
  return node->table;
}

void DynamicTables::redefine(Relation table, Duration lock_timeout, const Watch& watch) {
  catch_up_before_freezing(table, watch);
  const GraphRef graph = parts_->graphs.current();
  const NodeRef old = existing(*graph, table.id);
  Parts::Redefinition admitted = parts_->admit_again(*graph, std::move(table), watch);
  Relation& next = admitted.table;
  storage::Transaction transaction(parts_->store);
  transaction.lock(next.id, storage::LockMode::Exclusive, lock_timeout, watch);
  transaction.run_and_commit({}, [&](storage::Statement& statement) {
    for (catalog::Field& field : next.fields) {
      const catalog::Field* before = catalog::find_field(old->table.fields, field.id);
      if (before == nullptr) field.added_on = statement.now();
      // Any other table gets its new fields when it is rebuilt.
      if (before == nullptr && next.is_custom_incremental())
        statement.add_field(next.id, {field.id, field.type}, plan::null_of(field.type));
      if (before != nullptr && before->type != field.type) statement.widen_field(next.id, {field.id, field.type});
    }
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      const auto* current = catalog.get<Relation>(next.id);
      if (current == nullptr || current != graph->catalog()->get<Relation>(next.id)) {
        throw Error(errc::kLockConflict, "The dynamic table changed while it was being altered. Try again.");
      }
      admitted.put_in(catalog);
    });
  });
  parts_->graphs.settle_suspensions();
}

void DynamicTables::note_clone(storage::Statement& statement, const storage::Target& clone) {
  statement.add_records([this, clone](Instant time, std::vector<engine::Record>& records) {
    const auto progress = std::make_shared<Progress>(Progress{clone.id, clone.data_timestamp.value()});
    // The positions keep clean-up from the changes that a custom incremental clone has yet to read.
    for (const storage::Offset& offset : clone.offsets.value_or(storage::Offsets{}))
      progress->positions.push_back({offset.input, std::min(offset.committed, time)});
    records.push_back(to_record(*progress));
    parts_->journal.adopt(progress);
  });
}

void DynamicTables::check_clone(ObjectId source, const catalog::DynamicSettings& settings) const {
  const GraphRef graph = parts_->graphs.current();
  check_change(*graph, *existing(*graph, source), settings, parts_->options.strict);
}

Instant DynamicTables::require_current(const Relation& table) const {
  const ProgressRef progress = parts_->journal.progress(table.id);
  if (progress && std::ranges::equal(progress->fields, table.fields, {}, {}, &catalog::Field::id))
    return progress->data_timestamp;
  throw Error(errc::kNotInitialized,
              fmt::format("Dynamic table '{}' must be refreshed before its frozen rows can be changed.", table.name));
}

void DynamicTables::catch_up_before_freezing(const Relation& next, const Watch& watch) {
  const GraphRef graph = parts_->graphs.current();
  if (!freezes_other_rows(*graph, next)) return;
  const auto is_behind = [&](const NodeRef& node) {
    const ProgressRef progress = parts_->journal.progress(node->table.id);
    return node->compiled && progress && !has_read_all(parts_->store, *node->compiled, *progress);
  };
  if (!parts_->journal.progress(next.id) || std::ranges::none_of(graph->closure({next.id}), is_behind)) return;
  try {
    refresh({next.id}, {*graph->catalog(), {next.owner}}, watch);
  } catch (const Error& error) {
    // The failure is in the table's history, and freezing the rows that cause it may be the owner's cure.
    if (error.code() != errc::kRefreshFailed && error.code() != errc::kUpstreamFailed) throw;
  }
}

void DynamicTables::alter(ObjectId table, const std::function<void(Relation&)>& change, const Watch& watch) {
  Relation next = existing(*parts_->graphs.current(), table)->table;
  change(next);
  catch_up_before_freezing(next, watch);
  const GraphRef graph = parts_->graphs.current();
  edit_catalog(parts_->store, [&](catalog::Catalog& catalog) { parts_->alter_in(catalog, *graph, table, change); });
  parts_->graphs.settle_suspensions();
}

void DynamicTables::suspend(ObjectId table) { parts_->graphs.set_suspension(table, catalog::SuspendReason::User); }

void DynamicTables::resume(ObjectId table) {
  parts_->graphs.set_suspension(table, catalog::SuspendReason::None);
  parts_->journal.clear_failures(table);
}

ManualRefresh DynamicTables::refresh(const std::vector<ObjectId>& tables, const catalog::Access& caller,
                                     const Watch& watch) {
  const auto make = [&](Wave& wave, const storage::ReadPoint& read_point, const GraphRef& graph) {
    std::set<ObjectId> named;
    for (const ObjectId table : tables) named.insert(existing(*graph, table)->table.id);
    for (const NodeRef& node : graph->closure(named)) wave.add({graph, node, read_point}, RefreshTrigger::Manual);
  };
  const WaveRef wave = parts_->scheduler->run_now(make, watch);
  const auto committed = [](const Job& job) { return !job.error && job.record.action != RefreshAction::NoData; };
  if (!std::ranges::all_of(tables, [&](ObjectId table) { return committed(wave->job_of(table)); }))
    parts_->try_to_store_history();

  ManualRefresh result;
  for (const ObjectId table : tables) {
    throw_if_failed(wave->job_of(table), caller);
    result.records.push_back(wave->job_of(table).record);
  }
  if (std::ranges::any_of(wave->jobs, committed)) result.refreshed_count = static_cast<int>(wave->jobs.size());
  return result;
}

void DynamicTables::advance_clock(Duration duration, const Watch& watch) {
  parts_->store.clock().skip([&] { parts_->simulate(duration, watch); });
}

void DynamicTables::wait(Duration duration, const Watch& watch) {
  parts_->store.clock().wait(duration, watch.stop, [&] { parts_->simulate(duration, watch); });
}

Verification DynamicTables::verify(ObjectId table, const Watch& watch) {
  return refresh::verify(parts_->store, parts_->journal, *existing(*parts_->graphs.current(), table), watch);
}

std::vector<std::string> DynamicTables::explain(ObjectId table, const catalog::Access& reader, PlanLevel level) const {
  const GraphRef graph = parts_->graphs.current();
  return refresh::explain(*existing(*graph, table), *graph->catalog(), reader, level);
}

std::vector<std::string> DynamicTables::explain(Relation table, const catalog::Access& reader, PlanLevel level) const {
  const GraphRef graph = parts_->graphs.current();
  const NodeRef node = admit_and_shape(parts_->store, *graph, table, std::nullopt, parts_->options.strict, {});
  return refresh::explain(*node, *graph->catalog(), reader, level);
}

Prediction DynamicTables::predict_create(Relation table, std::optional<ObjectId> replaces, const Watch& watch) const {
  const NodeRef node = parts_->admit_new(*parts_->graphs.current(), table, replaces, watch);
  return {node->table.dynamic().mode, node->table.dynamic().mode_reason};
}

Prediction DynamicTables::predict_redefine(Relation table, const catalog::Access& reader, const Watch& watch) const {
  const GraphRef graph = parts_->graphs.current();
  const Parts::Redefinition admitted = parts_->admit_again(*graph, std::move(table), watch);
  return parts_->predict(
      *graph, admitted.table.id, [&](catalog::Catalog& catalog) { admitted.put_in(catalog); }, reader);
}

Prediction DynamicTables::predict_alter(ObjectId table, const std::function<void(Relation&)>& change,
                                        const catalog::Access& reader) const {
  const GraphRef graph = parts_->graphs.current();
  return parts_->predict(
      *graph, table, [&](catalog::Catalog& catalog) { parts_->alter_in(catalog, *graph, table, change); }, reader);
}

Prediction DynamicTables::predict(ObjectId table, const storage::CatalogEdit& edit,
                                  const catalog::Access& reader) const {
  return parts_->predict(*parts_->graphs.current(), table, edit, reader);
}

std::vector<RefreshRecord> DynamicTables::refresh_history(const HistoryFilter& filter) const {
  // The unfinished ones are read first, so that a refresh which ends in between is found twice rather than not at all.
  std::vector<RefreshRecord> unfinished = parts_->scheduler->runner().unfinished();
  std::vector<RefreshRecord> records = parts_->journal.refreshes(filter);
  for (RefreshRecord& record : unfinished) {
    const auto is_it = [&](const RefreshRecord& r) {
      return r.table == record.table && r.data_timestamp == record.data_timestamp;
    };
    const bool listed = std::ranges::any_of(records, is_it);
    const bool in_range = record.data_timestamp >= filter.from && record.data_timestamp <= filter.to;
    if (!listed && in_range && (!filter.wanted || filter.wanted(record))) records.push_back(std::move(record));
  }
  std::ranges::stable_sort(records, std::greater{}, &RefreshRecord::data_timestamp);
  records.resize(std::min(records.size(), filter.limit));
  return records;
}

std::vector<GraphRecord> DynamicTables::graph_history() const { return parts_->journal.spans(); }

TableStatus DynamicTables::status(ObjectId table) const {
  TableStatus status{.target_lag = parts_->graphs.current()->target_lag(table),
                     .last_completed = parts_->journal.last_refresh(table)};
  if (const ProgressRef progress = parts_->journal.progress(table)) status.data_timestamp = progress->data_timestamp;
  status.executing_query_id = parts_->scheduler->runner().executing(table);
  return status;
}

ProgressRef DynamicTables::progress(ObjectId table) const { return parts_->journal.progress(table); }

std::optional<LagFigures> DynamicTables::lag(ObjectId table, Instant since) const {
  return parts_->journal.lag(table, since, parts_->store.now());
}

RefreshTotals DynamicTables::totals(ObjectId table, Instant since) const {
  return parts_->journal.totals(table, since);
}

bool DynamicTables::reflects(ObjectId table, Instant time) const {
  const GraphRef graph = parts_->graphs.current();
  if (const ProgressRef own = parts_->journal.progress(table); own && own->data_timestamp >= time) return true;
  return std::ranges::all_of(graph->closure({existing(*graph, table)->table.id}), [&](const NodeRef& node) {
    const ProgressRef progress = parts_->journal.progress(node->table.id);
    return progress && node->compiled && has_read_all(parts_->store, *node->compiled, *progress);
  });
}

std::int64_t DynamicTables::hidden_bytes(ObjectId table) const {
  const NodeRef node = parts_->graphs.current()->find(table);
  const ProgressRef progress = parts_->journal.progress(table);
  if (!node || !node->compiled || !progress || progress->plan_hash != node->compiled->plan_hash) return 0;
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < progress->stages.size(); ++i)
    bytes += parts_->store.sizes().of(progress->stages[i], stage_layout(node->compiled->stages.at(i)), {}).bytes;
  return bytes;
}

GraphRef DynamicTables::graph() const { return parts_->graphs.current(); }

std::vector<ObjectId> DynamicTables::with_upstream(ObjectId table) const {
  const GraphRef graph = parts_->graphs.current();
  std::vector<ObjectId> tables;
  for (const NodeRef& node : graph->closure({existing(*graph, table)->table.id})) tables.push_back(node->table.id);
  return tables;
}

std::vector<ObjectId> DynamicTables::connected(ObjectId table) const {
  return parts_->graphs.current()->connected(table);
}

Credits& DynamicTables::credits() const { return parts_->credits; }

WarehouseState DynamicTables::warehouse_state(const catalog::Warehouse& warehouse) const {
  WarehouseState state = parts_->warehouses.state(warehouse, parts_->store.now());
  state.queued = parts_->scheduler->runner().queued_for(warehouse.id);
  return state;
}

void DynamicTables::set_warehouse_started(ObjectId warehouse, bool started) {
  edit_catalog(parts_->store, [&](catalog::Catalog& catalog) {
    if (catalog.get<catalog::Warehouse>(warehouse) == nullptr) return;
    catalog::Warehouse changed = *catalog.get<catalog::Warehouse>(warehouse);
    parts_->warehouses.set_started(changed, started, parts_->store.now());
    changed.suspended = !started;
    catalog.put(std::move(changed));
  });
}

void DynamicTables::use_warehouse(const catalog::Warehouse& warehouse) {
  parts_->warehouses.use(warehouse, parts_->store.now());
}

}  // namespace firn::refresh
