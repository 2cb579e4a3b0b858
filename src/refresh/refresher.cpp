#include "refresh/refresher.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "bind/clustering.h"
#include "catalog/columns.h"
#include "catalog/sources.h"
#include "delta/clock.h"
#include "delta/storage_order.h"
#include "refresh/explain/diagnose.h"
#include "refresh/explain/disclosure.h"
#include "refresh/frozen.h"
#include "refresh/replace.h"
#include "refresh/stage_updates.h"
#include "storage/records.h"
#include "storage/transaction.h"

namespace firn::refresh {

using namespace plan;
using catalog::Relation;

namespace {

using Stopwatch = std::chrono::steady_clock;

Duration since(Stopwatch::time_point start) { return std::chrono::duration_cast<Duration>(Stopwatch::now() - start); }

std::string what_changed(const catalog::Catalog& catalog, const Node& node, Instant last_refresh) {
  for (const bind::Dependency& dependency : node.bound.dependencies) {
    const Relation& input = *catalog.get<Relation>(dependency.id);
    if (input.created_on >= last_refresh && dependency.secure_object.empty())
      return fmt::format("{} was replaced.", catalog.qualified_name(input));
  }
  return "The query's inputs, their columns or its plan have changed.";
}

std::vector<ObjectId> views_of(const Node& node, const Compiled& plan) {
  std::vector<ObjectId> views;
  for (const bind::Dependency& dependency : node.bound.dependencies) {
    if (std::ranges::count(plan.inputs, dependency.id, &Input::table) == 0) views.push_back(dependency.id);
  }
  return views;
}

bool has_recopied_input(const catalog::Catalog& catalog, const Versions& before, const Versions& after) {
  return std::ranges::any_of(after, [&](const auto& entry) {
    if (before.at(entry.first).state.storage == entry.second.state.storage) return false;
    const auto* table = catalog.get<Relation>(entry.first.table);
    return table != nullptr && iceberg_source_of(catalog, *table) != nullptr;
  });
}

using Dependencies = std::vector<const bind::Dependency*>;

Dependencies untracked_inputs(const catalog::Catalog& catalog, const Node& node) {
  Dependencies untracked;
  for (const bind::Dependency& dependency : node.bound.dependencies) {
    const auto* input = catalog.get<Relation>(dependency.id);
    if (input != nullptr && input->kind() != catalog::RelationKind::DynamicTable && !input->change_tracking &&
        node.reads_changes_of(input->id))
      untracked.push_back(&dependency);
  }
  return untracked;
}

}  // namespace

void track_changes(catalog::Catalog& catalog, const Node& node) {
  for (const bind::Dependency* input : untracked_inputs(catalog, node)) {
    Relation tracked = *catalog.get<Relation>(input->id);
    tracked.change_tracking = true;
    catalog.put(std::move(tracked));
  }
}

Refresher::Refresher(storage::Store& store, Journal& journal, Request request, RefreshRecord& record)
    : store_(store),
      journal_(journal),
      request_(std::move(request)),
      record_(record),
      table_(request_.node->table),
      plan_(request_.node->plan()),
      time_(request_.read_point.time),
      previous_(journal.progress(table_.id)),
      progress_{table_.id, time_, plan_.plan_hash, plan_.stored_fields()} {
  progress_.thaws = table_.dynamic().thaws;
  if (previous_) std::tie(progress_.costs, progress_.views) = std::tie(previous_->costs, previous_->views);
  const auto start = Stopwatch::now();
  decide();
  record_.compilation = since(start);
}

void Refresher::decide() {
  const bool full = table_.dynamic().mode == catalog::RefreshMode::Full;
  if (!full && plan_.obstacle) {
    throw Error(errc::kNoLongerIncremental,
                fmt::format("Dynamic table can no longer be refreshed incrementally. {}", plan_.obstacle->what()));
  }
  after_ = versions_at(store_, *request_.read_point.catalog, plan_, time_);
  for (const auto& [input, version] : after_) {
    progress_.positions.push_back({input.table, version.committed});
    size_.rows += version.rows;
  }
  read_clock();

  record_.action = full ? RefreshAction::Full : RefreshAction::Incremental;
  from_scratch_ = !previous_;
  if (!previous_) return;
  grows_ = has_only_grown();
  if (auto reason = reason_to_rebuild()) return rebuild_because(*std::move(reason));
  progress_.stages = previous_->stages;
  const bool timeless = !grows_ && !clock_moved_ && !plan_.never_unchanged;
  if (previous_->positions != progress_.positions || !timeless) {
    history_pin_ = pin_positions(store_, *previous_);
    std::optional<Versions> read = versions_read(store_, plan_, *previous_);
    if (!read) return rebuild_because("An input's change history has expired.");
    if (has_recopied_input(*request_.read_point.catalog, *read, after_))
      return rebuild_because(
          "An Iceberg table was read anew, since its snapshot had expired or its columns had changed.");
    before_ = *std::move(read);
    note_changed_inputs();
  }
  if (size_.changed == 0 && timeless) {
    record_.action = RefreshAction::NoData;
    return;
  }

  const catalog::CatalogRef latest = store_.catalog();
  for (const bind::Dependency* input : full ? Dependencies() : untracked_inputs(*latest, *request_.node)) {
    // A view that has taken another's place gets change tracking, as that one did.
    has_new_view_ = latest->get<Relation>(input->id)->kind() == catalog::RelationKind::View &&
                    std::ranges::count(previous_->views, input->id) == 0;
    if (has_new_view_) continue;
    throw Error(
        errc::kChangeTrackingOff,
        fmt::format("Change tracking is not enabled or has been missing for the time range requested on table {}.",
                    input_name(*latest, *input)));
  }
  if (request_.is_step) return;
  if (size_.changed > 0) steps_ = commits_before_freezing(store_, *request_.graph, *request_.node, *previous_, time_);
  // A choice to rebuild would show how much has changed under a secure view.
  if (!full && steps_.empty() && !only_concealed_inputs_changed()) weigh_rebuild();
}

void Refresher::weigh_rebuild() {
  // Frozen rows and added columns are carried over only by a refresh.
  if (table_.dynamic().configured_mode == catalog::RefreshMode::Incremental || plan_.has_frozen_region() || grows_ ||
      !store_.optimizations().has(Optimization::RebuildForCost)) {
    return;
  }
  std::optional<std::string> reason =
      reason_to_prefer_rebuild(progress_.costs, plan_.stages, size_, request_.graph->has_consumers(table_.id));
  by_choice_ = reason.has_value();
  if (!reason) return;
  // The reason counts the changed rows, of which a secure view may hide some.
  rebuild_because(request_.node->bound.secure_objects.empty() ? *std::move(reason)
                                                              : "A rebuild was expected to be quicker.");
}

bool Refresher::has_only_grown() const {
  if (!plan_.growth || plan_.growth->plan_hash != previous_->plan_hash) return false;
  return std::ranges::all_of(plan_.growth->copied, [&](const std::pair<ObjectId, FieldId>& source) {
    const auto& fields = request_.graph->catalog()->get<Relation>(source.first)->fields;
    const std::optional<Instant> added_on = catalog::find_field(fields, source.second)->added_on;
    return std::ranges::all_of(previous_->positions, [&](const Position& read) {
      return read.table != source.first || (added_on && read.committed <= *added_on);
    });
  });
}

std::optional<std::string> Refresher::reason_to_rebuild() {
  if (previous_->plan_hash != plan_.plan_hash && !grows_) {
    if (table_.dynamic().is_clone && previous_->positions.empty()) return "The table is a clone.";
    return what_changed(*request_.read_point.catalog, *request_.node, previous_->data_timestamp);
  }
  if (previous_->thaws != progress_.thaws ||
      !region_keeps_rows(store_, plan_.frozen, previous_->data_timestamp, plan_.frozen, time_)) {
    return "Frozen region changed or removed.";
  }
  // An input that has just become detached is read at its last commit, which may be before the one read last time.
  for (std::size_t i = 0; i < previous_->positions.size() && i < progress_.positions.size(); ++i) {
    if (progress_.positions[i].committed < previous_->positions[i].committed)
      return "An input's scheduler was disabled.";
  }
  return std::nullopt;
}

void Refresher::read_clock() {
  try {
    const ExprRef moved =
        previous_ ? delta::any_moved(plan_.clock_readings, previous_->data_timestamp, time_) : boolean(true);
    clock_moved_ = holds(store_, moved);
  } catch (const Error& error) {
    // The query may guard the reading that fails, so only the refresh itself can tell whether that is an error.
    if (!error.code().is_data_exception()) throw;
    clock_moved_ = true;
  }
  Exprs values;
  for (const auto& [field, expr] : plan_.audit) values.push_back(delta::at_time(expr, time_));
  values = evaluate(store_, std::move(values));
  auto value = values.begin();
  for (const auto& [field, expr] : plan_.audit) progress_.audit[field] = *value++;
}

void Refresher::note_changed_inputs() {
  const catalog::Catalog& catalog = *request_.read_point.catalog;
  for (const auto& [input, now] : after_) {
    const auto [added, removed] = visible_change(before_.at(input), now);
    if (added + removed == 0) continue;
    size_.changed += added + removed;
    if (hides_changes(catalog, *request_.node, input.table)) continue;
    const Relation& relation = *catalog.get<Relation>(input.table);
    record_.changed_inputs.push_back({catalog.qualified_name(relation), relation.kind(), added, removed});
  }
}

void Refresher::rebuild_because(std::string reason) {
  from_scratch_ = true;
  grows_ = false;
  if (record_.action == RefreshAction::Full) return;
  record_.action = RefreshAction::Reinitialize;
  record_.reinit_reason = std::move(reason);
}

void Refresher::run(const Watch& watch) {
  if (needs_warehouse() || must_commit_audit_values()) {
    try {
      take_steps(watch);
      commit_or_rebuild(watch);
    } catch (const Error& error) {
      throw with_failing_expression(error, store_.engine(), reading(plan_.stored, after_, time_), watch);
    }
  } else {
    record_.state = RefreshState::Succeeded;
    record_.end = store_.now();
    if (!progress_.audit.empty()) store_.ledger().amend(table_.id, progress_.audit, store_.now());
  }
  journal_.add(record_, std::make_shared<const Progress>(std::move(progress_)),
               record_.action != RefreshAction::NoData);
  if (!previous_ && record_.action == RefreshAction::Incremental) prepare_for_changes(watch);
}

// The larger an input is, the sooner it is likely to change. Getting ready may take as long as the build itself did.
void Refresher::prepare_for_changes(const Watch& watch) const {
  constexpr std::int64_t kFewestRows = 100'000;
  if (size_.rows < kFewestRows || plan_.reads_commit_times) return;
  try {
    const ProgressRef progress = journal_.progress(table_.id);
    std::vector<storage::Version> stages;
    for (const ObjectId id : progress->stages) stages.push_back(store_.ledger().version_at(id, Instant::max()).value());
    stages.push_back(store_.ledger().version_at(table_.id, Instant::max()).value());
    const auto version_of = [&](const Scan& scan) -> const storage::Version& {
      return delta::is_stage(scan.table) ? stages.at(delta::stage_index(scan.table))
                                         : after_.at({scan.table, scan.behind_boundary});
    };
    std::multimap<std::int64_t, Changes, std::greater<>> by_size;
    for (std::size_t i = 0; i < plan_.stages.size(); ++i) {
      for (const Scan& changed : inputs_of(plan_.stages[i])) {
        const auto span_of = [&](const Scan& scan) -> delta::InputSpan {
          const bool changes = scan.table == changed.table;
          return {version_of(scan).state, version_of(scan).state, changes, changes, changes, version_of(scan).rows};
        };
        by_size.emplace(version_of(changed).rows,
                        delta::stage_change(plan_.stages[i], stages[i].state,
                                            {span_of, time_, time_, store_.optimizations(), has_indexes()}));
      }
    }
    std::vector<Changes> changes;
    for (auto& [rows, change] : by_size) changes.push_back(std::move(change));
    store_.engine().anticipate(changes, record_.execution, watch);
  } catch (const std::exception&) {
    return;  // The refresh has committed, and this only saves later ones some time.
  }
}

bool Refresher::has_new_audit_values() const {
  const auto last = progress_.audit.empty() ? std::nullopt : store_.ledger().version_at(table_.id, Instant::max());
  return last && (last->first_constants || !storage::are_same(last->constants, progress_.audit));
}

// A version for each tick of an idle table would cost too much, so scheduled refreshes share one for up to an hour.
bool Refresher::must_commit_audit_values() const {
  constexpr std::chrono::hours kLongestShared{1};
  if (!has_new_audit_values()) return false;
  return record_.trigger != RefreshTrigger::Scheduled || store_.ledger().has_stream(table_.id) ||
         time_ - store_.ledger().version_at(table_.id, Instant::max()).value().timestamp() >= kLongestShared;
}

void Refresher::take_steps(const Watch& watch) {
  if (steps_.empty()) return;
  for (const Instant time : steps_) {
    Request request = request_;
    request.read_point.time = time;
    request.is_step = true;
    RefreshRecord record;
    try {
      Refresher step(store_, journal_, std::move(request), record);
      if (!step.needs_warehouse()) continue;
      step.commit_or_rebuild(watch);
      journal_.adopt(std::make_shared<const Progress>(std::move(step.progress_)));
    } catch (const Error& error) {
      // The query has no answer at that instant. A later commit may have mended the row that it fails on.
      if (!error.code().is_data_exception()) throw;
    }
    if (record.state != RefreshState::Succeeded || record_.action == RefreshAction::Full) continue;
    stepped_.inserted += record.rows_inserted;
    stepped_.deleted += record.rows_deleted;
    if (record.action != RefreshAction::Reinitialize) continue;
    record_.action = record.action;
    record_.reinit_reason = record.reinit_reason;
  }
  previous_ = journal_.progress(table_.id);
  progress_.stages = previous_->stages;
  before_ = versions_read(store_, plan_, *previous_).value();
  grows_ = has_only_grown();
  read_clock();
}

void Refresher::commit_or_rebuild(const Watch& watch) {
  const RefreshRecord decided = record_;
  try {
    return commit(watch);
  } catch (const RecursionTooDeep&) {
    rebuild_because(
        fmt::format("The change reached more than {} levels of a recursion.", RecursionTooDeep::kMostDepths));
  } catch (const Error& error) {
    // A change can bring an expression a row that the whole query never does, such as one that a join drops. Only
    // evaluating the query over all the rows can say whether the refresh is to fail.
    if (from_scratch_ || record_.action == RefreshAction::Full || !error.code().is_data_exception()) throw;
    rebuild_because(
        fmt::format("The change held a value that the query does not meet (error {}).", error.code().text()));
  }
  try {
    commit(watch);
  } catch (const Error&) {
    record_ = decided;
    throw;
  }
}

void Refresher::commit(const Watch& watch) {
  const auto start = Stopwatch::now();
  std::vector<NodeRef> lineage = request_.graph->closure(request_.node->upstream);
  lineage.push_back(request_.node);
  storage::Transaction transaction(store_);
  // Only DML on a frozen region competes for this lock.
  transaction.lock(table_.id, storage::LockMode::Exclusive, store_.clock().longest_lock_wait(), watch);
  transaction.run_and_commit(watch, [&](storage::Statement& statement) {
    reshape_storage(statement);
    if (record_.action == RefreshAction::Full) {
      refresh_in_full(statement);
    } else if (from_scratch_) {
      build_stages(statement);
    } else if (record_.action != RefreshAction::NoData) {
      update_stages(statement);
      if (request_.is_followed && !grows_ && store_.optimizations().has(Optimization::GroupCommit))
        statement.leave_sync();
    }
    if (has_new_audit_values()) statement.set_constants(own_target({}));
    const std::optional<storage::Version> superseded = store_.ledger().version_at(table_.id, Instant::max());
    update_catalog(statement);
    statement.add_records([&, superseded](Instant committed, std::vector<engine::Record>& records) {
      note_success(committed, since(start));
      journal_.queue_for_next_commit(lineage);
      if (superseded && superseded->first_constants) records.push_back(storage::to_record(*superseded));
      records.push_back(to_record(progress_));
      // The journal stores a refresh that found no data later, as part of a series.
      if (!request_.is_step && record_.action != RefreshAction::NoData)
        records.push_back(to_record(RefreshSeries{record_}));
    });
  });
}

void Refresher::note_success(Instant committed, Duration execution) {
  record_.state = RefreshState::Succeeded;
  record_.end = committed;
  if (record_.action == RefreshAction::NoData) return;
  record_.execution = execution;
  record_.rows_inserted += stepped_.inserted;
  record_.rows_deleted += stepped_.deleted;
  // Any other action would tell a secure view's reader when the rows that it hides change.
  if (only_concealed_inputs_changed() && record_.rows_inserted + record_.rows_deleted == 0)
    record_.action = RefreshAction::NoData;
  // A build that pairs its rows with the old ones says little about a plain one.
  if (!from_scratch_) {
    progress_.costs = after_refresh(progress_.costs, size_, execution);
  } else if (by_choice_) {
    progress_.costs = after_rebuild(progress_.costs, size_, execution);
  } else if (!previous_ || !request_.graph->has_consumers(table_.id)) {
    progress_.costs = after_build(size_, execution);
  }
}

bool Refresher::only_concealed_inputs_changed() const {
  return !from_scratch_ && !clock_moved_ && !grows_ && !plan_.never_unchanged && size_.changed > 0 &&
         record_.changed_inputs.empty();
}

void Refresher::reshape_storage(storage::Statement& statement) {
  if (!previous_ || previous_->plan_hash == plan_.plan_hash) return;
  for (const engine::StoredField& field : plan_.layout) {
    const catalog::Field* old = catalog::find_field(table_.fields, field.id);
    if (old == nullptr && grows_) statement.add_field(table_.id, field, null_of(field.type));
    if (old != nullptr && old->type != field.type) statement.widen_field(table_.id, field);
  }
}

void Refresher::update_catalog(storage::Statement& statement) {
  if (record_.action != RefreshAction::NoData) progress_.views = views_of(*request_.node, plan_);
  if (request_.create) return statement.edit_catalog(request_.create);
  if (!from_scratch_ && !grows_) {
    if (has_new_view_)
      statement.edit_catalog([&](catalog::Catalog& catalog) { track_changes(catalog, *request_.node); });
    return;
  }
  statement.edit_catalog([&](catalog::Catalog& catalog) {
    if (record_.action != RefreshAction::Full) track_changes(catalog, *request_.node);
    const auto* current = catalog.get<Relation>(table_.id);
    if (current == nullptr) return;
    // CREATE OR ALTER has given it other fields meanwhile.
    if (current->definition().query != table_.definition().query) throw cancelled_error();
    std::vector<catalog::Field> fields = plan_.fields;
    for (catalog::Field& field : fields) {
      if (const catalog::Field* old = catalog::find_field(current->fields, field.id)) {
        field.comment = old->comment;
      } else {
        field.added_on = time_;
      }
    }
    if (fields == current->fields) return;
    Relation reshaped = *current;
    catalog::set_fields(reshaped, std::move(fields));
    catalog.put(std::move(reshaped));
  });
}

storage::Target Refresher::own_target(engine::Layout layout) const {
  return {.id = table_.id, .layout = std::move(layout), .data_timestamp = time_, .constants = progress_.audit};
}

storage::Target Refresher::target(std::size_t stage) const {
  engine::Layout layout = stage_layout(plan_.stages[stage]);
  if (stage + 1 == plan_.stages.size()) return own_target(std::move(layout));
  return {.id = progress_.stages.at(stage), .layout = std::move(layout), .owner = table_.id};
}

delta::Interval Refresher::interval(std::vector<delta::InputSpan> stages) const {
  const auto span_of = [this, stages = std::move(stages)](const Scan& scan) -> delta::InputSpan {
    if (delta::is_stage(scan.table)) return stages.at(delta::stage_index(scan.table));
    const Input input{scan.table, scan.behind_boundary};
    const storage::Version& now = after_.at(input);
    const storage::Version& then = from_scratch_ ? now : before_.at(input);
    return span_between(then, now);
  };
  return {span_of, clock_moved_ && previous_ ? previous_->data_timestamp : time_, time_, store_.optimizations()};
}

void Refresher::replace_rows(storage::Statement& statement, const storage::Target& target, const PlanRef& rows) {
  const Replacement replacement{
      store_, *request_.graph, *request_.node, previous_.get(), time_, by_choice_, only_concealed_inputs_changed()};
  const storage::RowCounts counts = replacement.write(statement, target, rows);
  record_.rows_inserted = counts.inserted;
  record_.rows_deleted = counts.deleted;
}

PlanRef Refresher::arranged(const PlanRef& rows, std::size_t stage) const {
  if (!store_.optimizations().has(Optimization::Clustering)) return rows;
  if (stage + 1 >= plan_.stages.size() && !table_.cluster_by.empty()) {
    std::vector<catalog::Field> stored = plan_.fields;
    std::erase_if(stored, [&](const catalog::Field& field) { return plan_.audit.contains(field.id); });
    return bind::clustered(*request_.read_point.catalog, table_, stored, rows);
  }
  return plan_.stages.empty() ? rows : sort(rows, delta::storage_order(plan_.stages[stage]));
}

void Refresher::refresh_in_full(storage::Statement& statement) {
  discard_stages(statement);
  replace_rows(statement, own_target(plan_.layout), arranged(reading(plan_.stored, after_, time_), 0));
}

void Refresher::discard_stages(storage::Statement& statement) {
  for (const ObjectId stage : previous_ ? previous_->stages : std::vector<ObjectId>{}) statement.discard(stage);
}

void Refresher::build_stages(storage::Statement& statement) {
  discard_stages(statement);
  progress_.stages.resize(plan_.stages.size() - 1);
  std::ranges::generate(progress_.stages, [&] { return store_.new_object_id(); });

  std::vector<delta::InputSpan> built;
  const auto rows_of = [&](std::size_t stage) {
    return arranged(delta::at_end(plan_.stages[stage].build(), interval(built)), stage);
  };
  for (std::size_t i = 0; i < progress_.stages.size(); ++i) {
    // The identities of later stages hold this stage's row ids, so a rebuild by choice keeps them.
    const auto old = by_choice_ ? store_.ledger().version_at(previous_->stages.at(i), Instant::max()) : std::nullopt;
    const PlanRef rows = rows_of(i);
    statement.replace(
        target(i),
        old ? delta::inherit_by_identity(plan_.stages[i], storage::stored_rows(target(i).layout, *old), rows) : rows);
    built.push_back({.after = statement.state_after(progress_.stages[i])});
  }
  replace_rows(statement, target(built.size()), rows_of(built.size()));
}

void Refresher::update_stages(storage::Statement& statement) {
  if (plan_.reads_commit_times) statement.expect_commit_times();
  StageUpdates updates(statement, plan_, interval({}), size_.changed, has_indexes());
  for (std::size_t i = 0; i < plan_.stages.size(); ++i) {
    const storage::Target stored = target(i);
    const ExprRef frozen =
        stored.id == table_.id ? plan_.frozen.over(plan_.stages[i].stored, timestamp(time_)) : boolean(false);
    const storage::RowCounts counts = updates.update(stored, statement.rows_before(stored.id), frozen);
    // Each stage overwrites these counts, so the record ends with those of the last stage, which is the table.
    record_.rows_inserted = counts.inserted + counts.updated - counts.hidden;
    record_.rows_deleted = counts.deleted + counts.updated - counts.hidden;
  }
  plan_.last_profile->set(updates.take_profile());
}

bool Refresher::has_indexes() const { return store_.engine().is_at(engine::kEmbedded); }

}  // namespace firn::refresh
