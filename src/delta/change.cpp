#include "delta/change.h"

#include <algorithm>

#include "delta/clock.h"
#include "delta/rules/groups.h"
#include "delta/rules/lookup.h"
#include "delta/rules/partitions.h"
#include "delta/rules/windows.h"

namespace firn::delta {

using namespace plan;

namespace {

Revision recompute(const RefreshStage& stage, const Delta& input, const PlanRef& stored, const Columns& keys) {
  const PlanRef rows = look_up(input.after, Lookup::by_columns(input.change, keys));
  // Percentiles read their rows twice.
  PlanRef fresh = stage.run_core(stage.percentiles.empty() || keys.empty() ? rows : spool(rows));
  // An aggregate without keys has a row even when the change turns out to be empty and nothing is read.
  if (keys.empty()) fresh = matching(fresh, input.change, {});
  return {matching(stored, input.change, keys), fresh};
}

/// Revises a stateless stage. The change has the old values already, so only the stored columns that find the rows are
/// read.
Revision apply_change(const RefreshStage& stage, const Delta& input, const PlanRef& stored) {
  if (stage.runs_user_code())
    return {matching(stored, input.half(false), stage.identity, input.identity_nulls), input.half(true)};
  const PlanRef deleted = stage.finish(input.half(false));
  const Columns bookkeeping = last_columns(stored, 2);
  // Any part of the identity finds all the deleted rows. The part from the changed inputs finds few others.
  Columns keys;
  for (std::size_t i = 0; i < input.identity.size(); ++i) {
    if (input.from_changed[i]) keys.push_back(input.identity[i]);
  }
  if (keys.empty()) keys = input.identity;
  const Copy found(
      matching(keep(stored, merge(stage.identity, bookkeeping)), input.half(false), keys, input.identity_nulls));
  Assignments carried;
  for (const Column& column : bookkeeping) carried.push_back({column, found[column]});
  return {extend(join(JoinKind::Inner, deleted, spool(found.plan), found.same(stage.identity, input.identity_nulls)),
                 carried),
          input.half(true)};
}

/// `has_all_rows` is false if frozen rows are left out of the stored ones, which then cannot stand for their input.
Revision revise(const RefreshStage& stage, const Delta& input, const PlanRef& stored, const Interval& interval,
                bool has_all_rows) {
  switch (stage.strategy) {
    case Strategy::ApplyChange:
    case Strategy::Recurse:
      return apply_change(stage, input, stored);
    case Strategy::FoldGroups:
      if (stage.percentiles.empty() || (interval.seeks && !interval.is_large && can_count_rows(input.after)))
        return fold_groups(stage, input, stored, interval.seeks);
      [[fallthrough]];
    case Strategy::RecomputeGroups:
      return recompute(stage, input, stored, stage.identity);
    case Strategy::ReviseWindows:
      if (has_all_rows && interval.seeks && !interval.is_large) return revise_windows(stage, input, stored);
      break;
    case Strategy::KeepTop:
      if (has_all_rows && interval.optimizations.has(Optimization::KeepWinners))
        return revise_top(stage, input, stored, interval.seeks);
      break;
    case Strategy::RecomputePartitions:
      break;
  }
  return recompute(stage, input, stored, std::get<Window>(stage.core->node).partition);
}

/// Pairs stale and fresh rows by identity, and keeps the pairs that differ.
Changes differences(const RefreshStage& stage, const Revision& revision, const Column& row_id, const Column& stamp,
                    const ExprRef& active) {
  const Copy old = revision.paired ? revision.paired->old : Copy(revision.stale, merge(stage.stored, {row_id, stamp}));
  const Assignment present = assign(boolean(true));
  const Assignment stays =
      assign(revision.paired ? all_of({revision.paired->stays, active}) : is_not_null(ref(present.column)));
  const PlanRef pairs = revision.paired
                            ? stage.with_projections(revision.fresh)
                            : join(JoinKind::Full, extend(filter(stage.finish(revision.fresh), active), {present}),
                                   old.plan, old.same(stage.identity));
  Columns visible;
  Columns hidden;
  Changes::Previous previous{column_of(old[stamp])};
  for (const Column& column : stage.stored) {
    const bool is_identity = std::ranges::find(stage.identity, column) != stage.identity.end();
    if (!is_identity) (previous.fields.size() < stage.visible ? visible : hidden).push_back(column);
    previous.fields.push_back(column_of(old[column]));
  }
  const ExprRef existed = is_not_null(old[row_id]);
  const Assignment looks_same = assign(all_of({existed, ref(stays.column), old.same(visible)}));
  const ExprRef differs =
      all_of({any_of({existed, ref(stays.column)}), negation(all_of({ref(looks_same.column), old.same(hidden)}))});
  const PlanRef rows = filter(extend(extend(pairs, {stays}), {looks_same}), differs);
  return {.rows = spool(keep(rows, merge(merge(stage.stored, old.plan->columns), {stays.column, looks_same.column}))),
          .row_id = column_of(old[row_id]),
          .stays = stays.column,
          .fields = stage.stored,
          .previous = previous,
          .hidden_only = hidden.empty() ? std::nullopt : std::optional(looks_same.column)};
}

}  // namespace

Changes stage_change(const RefreshStage& stage, const TableState& stored, const Interval& interval,
                     const ExprRef& frozen) {
  Delta input = differentiate(stage, interval);
  if (interval.depth)
    input.change =
        spool(filter(input.change, compare(Function::Equal, ref(stage.stored.back()), integer(*interval.depth))));
  if (input.unchanged()) return {empty({})};
  const Column row_id = Column::fresh(Type::counter());
  const Column stamp = Column::fresh(Type::counter());
  Scan scan{.fields = stage.fields, .state = stored};
  scan.fields.insert(scan.fields.end(), {kRowIdField, kStampField});
  const bool has_all_rows = is_constant(frozen, false);
  const ExprRef active = has_all_rows ? boolean(true) : negation(frozen);
  const PlanRef rows = filter(make(std::move(scan), merge(stage.stored, {row_id, stamp})), active);
  return differences(stage, revise(stage, input, rows, interval, has_all_rows), row_id, stamp, active);
}

PlanRef changed_depths(const RefreshStage& stage, const Interval& interval) {
  return distinct(differentiate(stage, interval).change, {stage.stored.back()});
}

PlanRef at_end(const PlanRef& plan, const Interval& interval) {
  return Rewriter([&](const PlanRef& node) {
    const auto* found = node->as<Scan>();
    if (found == nullptr)
      return map_expressions(node, [&](const ExprRef& expr) { return at_time(expr, interval.after); });
    Scan scan = *found;
    scan.state = interval.span_of(scan).after;
    return make(std::move(scan), node->columns);
  })(plan);
}

}  // namespace firn::delta
