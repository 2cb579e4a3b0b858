// Filter, projection, barrier, UNION ALL and FLATTEN treat each row alone, so each is applied to its input's change.
// One that reads the clock also sends on the kept rows for which the time makes a difference.
#include <algorithm>

#include "delta/clock.h"
#include "delta/rules/delta.h"
#include "delta/rules/groups.h"
#include "delta/rules/inner_joins.h"
#include "delta/rules/joins.h"

namespace firn::delta {

using namespace plan;

namespace {

/// The row versions that one end of a span sees and the other does not.
struct Versions {
  PlanRef deleted, inserted;

  Versions(const Plan& plan, const InputSpan& span, const Column& sign) {
    const auto only_in = [&](const TableState& state, const TableState& other, bool is_after) {
      if (!(is_after ? span.has_inserts : span.has_deletes)) return empty(merge(plan.columns, {sign}));
      Scan scan = std::get<Scan>(plan.node);
      scan.state = state;
      if (state.storage == other.storage) scan.except = other.snapshot;
      return signed_as(make(std::move(scan), plan.columns), sign, is_after);
    };
    deleted = only_in(span.before, span.after, false);
    inserted = only_in(span.after, span.before, true);
  }
};

/// Returns the rows that were written by the start of the span, or null if their stamps cannot tell.
PlanRef untouched_rows(const Plan& plan, const InputSpan& span) {
  if (span.before.storage != span.after.storage) return nullptr;
  Scan scan = std::get<Scan>(plan.node);
  scan.state = span.after;
  scan.written_in = span.before.snapshot;
  return make(std::move(scan), plan.columns);
}

void describe_identity(const Plan& plan, const std::vector<Delta>& below, Delta& result) {
  const auto* node = plan.as<Join>();
  const bool inner = node != nullptr && node->kind == JoinKind::Inner;
  if (node != nullptr && (node->kind == JoinKind::Left || node->kind == JoinKind::Full))
    result.identity_nulls = Nulls::Possible;
  for (const Delta& input : below) {
    if (input.identity_nulls == Nulls::Possible) result.identity_nulls = Nulls::Possible;
    if (inner || below.size() == 1) std::ranges::copy(input.from_changed, std::back_inserter(result.from_changed));
  }
  // A union pads its branches' identities with NULL where their types differ.
  const auto is_counter = [](const Column& column) { return column.type == Type::counter(); };
  if (!std::ranges::all_of(result.identity, is_counter)) result.identity_nulls = Nulls::Possible;
  if (plan.as<Flatten>() != nullptr) result.identity_nulls = Nulls::Possible;
  result.from_changed.resize(result.identity.size(), !result.unchanged());
}

class Differentiator {
 public:
  Differentiator(const RefreshStage& stage, const Interval& interval)
      : stage_(stage),
        interval_(interval),
        cancels_updates_(interval.optimizations.has(Optimization::CancelUpdates) && !only_adds_up(stage)) {}

  Delta operator()(const PlanRef& plan) {
    if (interval_.optimizations.has(Optimization::OrderJoins)) {
      if (const std::optional<JoinGraph> graph = JoinGraph::of(plan)) return of_joins(plan, *graph);
    }
    std::vector<Delta> below;
    Delta result;
    result.after = map_inputs(plan, [&](const PlanRef& input) { return below.emplace_back((*this)(input)).after; });
    result.after = below.empty()
                       ? at_end(plan, interval_)
                       : map_expressions(result.after, [&](const ExprRef& e) { return at_time(e, interval_.after); });
    result.sign = below.size() == 1 ? below.front().sign : Column::fresh(Type::boolean());
    result.identity = identity_of(plan);
    if (const auto* scan = plan->as<Scan>()) {
      describe_scan(*plan, interval_.span_of(*scan), result);
    } else {
      result.change = change_of(plan, below, result.sign);
      result.only_kept = only_kept(plan, below);
    }
    describe_identity(*plan, below, result);
    if (result.unchanged()) result.only_kept = {result.after, empty(result.after->columns)};
    return result;
  }

 private:
  [[nodiscard]] Columns identity_of(const PlanRef& plan) const {
    const auto known = stage_.identities.find(plan);
    return known != stage_.identities.end() ? known->second : Columns{};
  }

  Delta of_joins(const PlanRef& plan, const JoinGraph& graph) {
    std::vector<Delta> below;
    std::vector<PlanRef> after;
    for (const PlanRef& leaf : graph.leaves) after.push_back(below.emplace_back((*this)(leaf)).after);
    Delta result{.after = graph.over(after), .sign = Column::fresh(Type::boolean()), .identity = identity_of(plan)};
    result.change = graph.change(below, result.sign, [&](const Scan& scan) { return interval_.span_of(scan).rows; });
    describe_identity(*plan, below, result);
    if (result.unchanged()) result.only_kept = {result.after, empty(result.after->columns)};
    return result;
  }

  /// Fills in the delta of a scan. The change leaves out the updates that changed no column read here.
  void describe_scan(const Plan& plan, const InputSpan& span, Delta& result) const {
    const Versions versions(plan, span, result.sign);
    const bool cancels = span.has_updates && cancels_updates_;
    result.change = cancels ? net_change(versions.deleted, versions.inserted, plan.columns)
                            : spool(stack({versions.deleted, versions.inserted}, versions.deleted->columns));
    const PlanRef untouched =
        interval_.optimizations.has(Optimization::KeptByStamp) ? untouched_rows(plan, span) : nullptr;
    if (!untouched) return;
    result.only_kept = {untouched,
                        cancels ? spool(keep(result.kept(versions.inserted), plan.columns)) : empty(plan.columns)};
  }

  static std::optional<Delta::Kept> only_kept(const PlanRef& plan, const std::vector<Delta>& below) {
    if (plan->as<Filter>() == nullptr && plan->as<Project>() == nullptr) return std::nullopt;
    const std::optional<Delta::Kept>& kept = below.front().only_kept;
    if (!kept || std::ranges::any_of(expressions(*plan), reads_clock)) return std::nullopt;
    const auto over = [&](const PlanRef& rows) {
      return map_inputs(plan, [&](const PlanRef& /*input*/) { return rows; });
    };
    return Delta::Kept{over(kept->untouched), over(kept->rewritten)};
  }

  PlanRef change_of(const PlanRef& plan, const std::vector<Delta>& below, const Column& sign) const {
    if (const auto* node = plan->as<Filter>()) return filter_change(node->predicate, below[0]);
    if (plan->as<Project>() != nullptr) return project_change(plan, below[0]);
    if (plan->as<Join>() != nullptr)
      return join_change(*plan, below[0], below[1], sign, interval_.seeks && !interval_.is_large);
    if (plan->as<Barrier>() != nullptr) return barrier(below[0].change);
    if (plan->as<Flatten>() != nullptr)
      return spool(map_inputs(plan, [&](const PlanRef& /*input*/) { return below[0].change; }));
    // What remains is UNION ALL, and constant rows, which have no inputs and so no change.
    std::vector<PlanRef> branches;
    branches.reserve(below.size());
    for (const Delta& branch : below)
      branches.push_back(keep(branch.change, merge(branch.after->columns, {branch.sign})));
    return spool(union_all(std::move(branches), merge(plan->columns, {sign})));
  }

  [[nodiscard]] bool moves(const ExprRef& expr) const {
    return interval_.before != interval_.after && reads_clock(expr);
  }

  /// Returns the expression at the end of the interval that each row of a change belongs to.
  [[nodiscard]] ExprRef at_own_time(const ExprRef& expr, const Column& sign) const {
    const ExprRef after = at_time(expr, interval_.after);
    return moves(expr) ? if_else(ref(sign), after, at_time(expr, interval_.before)) : after;
  }

  [[nodiscard]] PlanRef filter_change(const ExprRef& predicate, const Delta& input) const {
    PlanRef passed = filter(input.change, at_own_time(predicate, input.sign));
    if (!moves(predicate)) return passed;
    const ExprRef ranges = crossing_ranges(predicate, interval_.before, interval_.after);
    const PlanRef candidates = ranges ? spool(input.kept(filter(input.after, ranges))) : input.kept(input.after);
    const ExprRef passes = is_true(at_time(predicate, interval_.after));
    const PlanRef crossed = filter(candidates, differ(passes, is_true(at_time(predicate, interval_.before))));
    return spool(stack({passed, extend(crossed, {{input.sign, passes}})}, passed->columns));
  }

  [[nodiscard]] PlanRef project_change(const PlanRef& plan, const Delta& input) const {
    Assignments assignments = assignments_of(*plan);
    Exprs aged;
    for (Assignment& each : assignments) {
      if (moves(each.expr))
        aged.push_back(differ(at_time(each.expr, interval_.before), at_time(each.expr, interval_.after)));
      each.expr = at_own_time(each.expr, input.sign);
    }
    assignments.push_back({input.sign, ref(input.sign)});
    if (aged.empty()) return project(input.change, assignments);
    const ExprRef moved =
        any_moved(clock_readings(project(single_row(), assignments_of(*plan))), interval_.before, interval_.after);
    const PlanRef rows = spool(filter(input.kept(filter(input.after, moved)), any_of(aged)));
    const PlanRef all = stack({input.change, signed_as(rows, input.sign, false), signed_as(rows, input.sign, true)},
                              input.change->columns);
    return spool(project(all, assignments));
  }

  const RefreshStage& stage_;
  const Interval& interval_;
  bool cancels_updates_;
};

}  // namespace

PlanRef signed_as(const PlanRef& rows, const Column& sign, bool inserted) {
  return extend(rows, {{sign, boolean(inserted)}});
}

PlanRef net_change(const PlanRef& deleted, const PlanRef& inserted, const Columns& columns) {
  return spool(stack({without(deleted, inserted, columns), without(inserted, deleted, columns)}, deleted->columns));
}

PlanRef Delta::half(bool inserted) const { return filter(change, inserted ? ref(sign) : negation(ref(sign))); }

PlanRef Delta::kept(const PlanRef& rows) const { return without(rows, half(true), identity, identity_nulls); }

PlanRef Delta::kept(const Lookup& lookup) const {
  if (only_kept)
    return stack({look_up(only_kept->untouched, lookup), look_up(only_kept->rewritten, lookup)}, after->columns);
  // A count of rows could be used up by the inserted ones.
  return kept(look_up(after, lookup.counts_rows() ? lookup.without_seek() : lookup));
}

Delta differentiate(const RefreshStage& stage, const Interval& interval) {
  return Differentiator(stage, interval)(stage.input);
}

}  // namespace firn::delta
