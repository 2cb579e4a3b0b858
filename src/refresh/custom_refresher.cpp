#include "refresh/custom_refresher.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/error.h"
#include "bind/clustering.h"
#include "delta/clock.h"
#include "delta/previous_versions.h"
#include "delta/ties.h"
#include "plan/build.h"
#include "refresh/explain/disclosure.h"
#include "refresh/replace.h"
#include "storage/transaction.h"

namespace firn::refresh {

using namespace plan;
using catalog::Relation;

namespace {

constexpr std::string_view kRecreate =
    "Create the dynamic table again. BACKFILL FROM can keep its rows, and START AT its unread changes.";

const storage::Offset* offset_of(const storage::Version& version, ObjectId input) {
  const auto found = std::ranges::find(version.offsets, input, &storage::Offset::input);
  return found == version.offsets.end() ? nullptr : &*found;
}

Duration elapsed_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start);
}

}  // namespace

CustomRefresher::CustomRefresher(storage::Store& store, Journal& journal, Request request, RefreshRecord& record)
    : store_(store),
      journal_(journal),
      request_(std::move(request)),
      record_(record),
      node_(*request_.node),
      table_(node_.table),
      plan_(node_.plan()),
      time_(request_.read_point.time),
      history_pin_(store.ledger().pin(Instant::min())),
      last_(store.ledger().version_at(table_.id, Instant::max())) {
  const auto start = std::chrono::steady_clock::now();
  if (last_) check_sources();
  inputs_ = versions_at(store_, catalog(), plan_, time_);
  // If a table is read on both sides of a refresh boundary, its changes follow the side that shares this timestamp.
  for (const auto& [input, version] : inputs_) spans_.try_emplace(input.table, ChangeSpan{.to = version});
  if (backfills()) start_after_backfill();
  const bool has_work = !last_ || find_changes();
  if (has_work && last_) check_tracking();
  record_.action = has_work ? RefreshAction::CustomIncremental : RefreshAction::NoData;

  Instant oldest = time_;
  for (const auto& [table, span] : spans_) oldest = std::min(oldest, span.from.value_or(span.to).committed);
  history_pin_ = store_.ledger().pin(oldest);
  record_.compilation = elapsed_since(start);
}

std::string CustomRefresher::input_named(ObjectId input) const {
  return input_name(catalog(), *std::ranges::find(node_.bound.dependencies, input, &bind::Dependency::id));
}

// CREATE OR ALTER may add a source or leave one out. If one has come and another has gone, then a name now means
// another object, whose history does not continue that of the old one.
void CustomRefresher::check_sources() const {
  const storage::Version& last = last_.value();
  const std::set<ObjectId>& consumed = node_.bound.consumed;
  // A clone has offsets both for an original and for its copy, and either may fill their place.
  const auto is_gone = [&](const storage::Offset& old) {
    return old.is_consumed && std::ranges::none_of(last.offsets, [&](const storage::Offset& each) {
             return each.place == old.place && consumed.contains(each.input);
           });
  };
  const auto added = std::ranges::find_if(consumed, [&](ObjectId input) {
    const storage::Offset* offset = offset_of(last, input);
    if (offset == nullptr || !offset->is_consumed) return std::ranges::any_of(last.offsets, is_gone);
    const storage::Offset now = offset_at(input, {});
    return offset->statement == now.statement && offset->place != now.place;
  });
  if (added == consumed.end()) return;
  const char* cause = table_.dynamic().is_clone ? "it was replaced, or was cloned with changes that were not yet read"
                                                : "it has replaced another source";
  throw Error(errc::kChangeTrackingOff,
              fmt::format("The changes of {} cannot be read: {}. {}", input_named(*added), cause, kRecreate));
}

void CustomRefresher::start_after_backfill() {
  const std::optional<Instant>& start = table_.dynamic().start_at;
  for (auto& [table, span] : spans_) {
    if (!start || !node_.bound.consumed.contains(table)) continue;
    const std::optional<storage::Version> version = store_.ledger().version_at(table, *start);
    if (!version) {
      throw Error(
          errc::kHistoryExpired,
          fmt::format("Time travel data is not available for {} at the time from which its changes are to be read.",
                      input_named(table)));
    }
    span.to = *version;
  }
}

std::optional<storage::Version> CustomRefresher::start_of(const Relation& input) const {
  std::optional<storage::Version> version;
  if (const storage::Offset* offset = offset_of(last_.value(), input.id)) {
    version = store_.ledger().version_at(input.id, offset->committed);
    if (version && version->committed != offset->committed) version.reset();
  } else {
    // An input that the statement has gained is read from the last refresh on.
    const ProgressRef progress = journal_.progress(table_.id);
    const Instant refreshed = progress ? progress->data_timestamp : last_.value().timestamp();
    if (input.created_on > refreshed || !node_.bound.consumed.contains(input.id)) return std::nullopt;
    version = store_.ledger().version_for(input.id, refreshed);
  }
  if (version || !node_.bound.consumed.contains(input.id)) return version;
  throw Error(errc::kHistoryExpired, fmt::format("The changes of {} since the last refresh have expired. {}",
                                                 input_named(input.id), kRecreate));
}

bool CustomRefresher::find_changes() {
  bool any = false;
  for (auto& [table, span] : spans_) {
    const Relation& input = *catalog().get<Relation>(table);
    span.from = start_of(input);
    // An input whose scheduler was disabled, or START AT, can leave the offset ahead of the version for this timestamp.
    if (span.from && span.from->committed > span.to.committed) span.to = *span.from;
    const auto [added, removed] =
        span.from ? visible_change(*span.from, span.to) : std::pair<std::int64_t, std::int64_t>(span.to.rows, 0);
    // Whether the statement runs must not tell its owner when hidden rows change.
    is_due_ = is_due_ || (hides_changes(catalog(), node_, table) && !node_.bound.consumed.contains(table));
    if (span.from && added + removed == 0) continue;
    any = true;
    if (!hides_changes(catalog(), node_, table))
      record_.changed_inputs.push_back({catalog().qualified_name(input), input.kind(), added, removed});
  }
  is_due_ = is_due_ || !record_.changed_inputs.empty();
  return any || is_due_;
}

void CustomRefresher::check_tracking() const {
  for (const ObjectId id : node_.bound.consumed) {
    const Relation& input = *catalog().get<Relation>(id);
    if (input.change_tracking || input.kind() == catalog::RelationKind::DynamicTable) continue;
    throw Error(
        errc::kChangeTrackingOff,
        fmt::format("Change tracking is not enabled or has been missing for the time range requested on table {}.",
                    input_named(id)));
  }
}

storage::Offset CustomRefresher::offset_at(ObjectId input, Instant committed) const {
  const std::set<ObjectId>& consumed = node_.bound.consumed;
  if (!consumed.contains(input)) return {input, committed};
  const auto& all = node_.bound.dependencies;
  const auto before = std::count_if(all.begin(), std::ranges::find(all, input, &bind::Dependency::id),
                                    [&](const bind::Dependency& each) { return consumed.contains(each.id); });
  return {input, committed, true, hash_bytes(table_.definition().query), before + 1};
}

storage::Offsets CustomRefresher::offsets() const {
  storage::Offsets offsets;
  offsets.reserve(spans_.size() + node_.bound.consumed.size());
  for (const auto& [table, span] : spans_) offsets.push_back(offset_at(table, span.to.committed));
  for (const ObjectId view : node_.bound.consumed) {
    if (!spans_.contains(view)) offsets.push_back(offset_at(view, {}));
  }
  return offsets;
}

void CustomRefresher::run(const Watch& watch) {
  Progress progress{table_.id, time_, plan_.plan_hash, plan_.stored_fields()};
  for (const Input& input : plan_.inputs)
    progress.positions.push_back({input.table, spans_.at(input.table).to.committed});
  // The offsets must move even past versions that changed no row, since clean-up will free the older ones.
  if (needs_warehouse() || last_.value().offsets != offsets()) {
    commit(watch, progress);
  } else {
    record_.state = RefreshState::Succeeded;
    record_.end = store_.now();
  }
  journal_.add(record_, std::make_shared<const Progress>(std::move(progress)), record_.action != RefreshAction::NoData);
}

void CustomRefresher::commit(const Watch& watch, const Progress& progress) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<NodeRef> lineage = request_.graph->closure(node_.upstream);
  lineage.push_back(request_.node);
  const storage::Target target{.id = table_.id, .layout = plan_.layout, .data_timestamp = time_, .offsets = offsets()};
  storage::Transaction transaction(store_);
  transaction.lock(table_.id, storage::LockMode::Exclusive, store_.clock().longest_lock_wait(), watch);
  transaction.run_and_commit(watch, [&](storage::Statement& statement) {
    // CREATE OR ALTER may have given the table another statement, and other columns, since this refresh began.
    const auto* current = statement.catalog().get<Relation>(table_.id);
    if (current != nullptr && current->definition().statement != table_.definition().statement) throw cancelled_error();
    const storage::RowCounts counts = needs_warehouse() ? write(statement, target) : storage::RowCounts{};
    statement.set_constants(target);
    if (request_.create) statement.edit_catalog(request_.create);
    statement.add_records([&, counts](Instant committed, std::vector<engine::Record>& records) {
      record_.state = RefreshState::Succeeded;
      record_.end = committed;
      record_.execution = elapsed_since(start);
      record_.rows_inserted = counts.inserted + counts.updated;
      record_.rows_deleted = counts.deleted + counts.updated;
      // Any other action would tell a secure view's reader when the rows that it hides change.
      if (last_ && record_.changed_inputs.empty() && record_.rows_inserted + record_.rows_deleted == 0)
        record_.action = RefreshAction::NoData;
      journal_.queue_for_next_commit(lineage);
      records.push_back(to_record(progress));
      if (record_.action != RefreshAction::NoData) records.push_back(to_record(RefreshSeries{record_}));
    });
  });
}

storage::RowCounts CustomRefresher::write(storage::Statement& statement, const storage::Target& target) {
  using Write = bind::BoundDefinition::Write;
  if (backfills()) {
    const PlanRef rows = Replacement{store_, *request_.graph, node_, nullptr, time_}.backfill(statement);
    return {.inserted =
                statement.replace(target, arranged(keep(rows, {rows->columns.begin(), rows->columns.end() - 1})))};
  }
  std::vector<PlanRef> changes;
  PlanRef rows = bind_statement(changes);
  const auto has_rows = [&](const PlanRef& each) { return !statement.fetch_all(limit(each, {}, 1, 0)).empty(); };
  if (last_ && !is_due_ && std::ranges::none_of(changes, has_rows)) return {};
  const Write how = node_.bound.write;
  if (last_ && how == Write::Apply)
    return statement.apply(target, delta::with_previous_versions(rows, plan_.stored_fields()));
  if (last_ && how == Write::Append) return {.inserted = statement.append(target, arranged(rows))};
  // A new table has no rows to update or delete, so all its changes are inserts.
  if (how == Write::Apply) rows = keep(rows, Changes::by_position(rows).fields);
  const std::int64_t deleted = last_ ? statement.rows_before(table_.id) : 0;
  return {.inserted = statement.replace(target, arranged(rows)), .deleted = deleted};
}

PlanRef CustomRefresher::bind_statement(std::vector<PlanRef>& changes) const {
  const auto read_changes = [&](const PlanRef& rows, const Relation& source, bool append_only) {
    return changes.emplace_back(changes_within(store_, catalog(), spans_, rows, source, append_only));
  };
  const PlanRef bound = bind::bind_custom_refresh(catalog(), table_, read_changes).plan;
  return delta::break_ties(Rewriter([&](const PlanRef& node) {
    const auto* scan = node->as<Scan>();
    if (scan == nullptr || scan->state) return node;
    // SELF is left to the statement, which sees the DML that was committed before it took its lock.
    if (scan->table == table_.id) return last_ ? node : empty(node->columns);
    const bool is_latest = scan->behind_boundary || is_detached(table_, *catalog().get<Relation>(scan->table));
    return storage::scan_of(node, inputs_.at({scan->table, is_latest}));
  })(delta::at_time(bound, time_)));
}

PlanRef CustomRefresher::arranged(const PlanRef& rows) const {
  return store_.optimizations().has(Optimization::Clustering) ? bind::clustered(catalog(), table_, plan_.fields, rows)
                                                              : rows;
}

}  // namespace firn::refresh
