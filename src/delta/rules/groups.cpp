// A group's new count, sum or moments are the stored ones, plus those of the inserted rows, less those of the deleted
// ones. It is gone when its row count reaches zero, and a sum is NULL when its count of values does. An extreme takes
// in the inserted rows, and must be found again only if it was deleted and nothing as good came.
#include "delta/rules/groups.h"

#include <algorithm>

#include "delta/rules/extremes.h"
#include "delta/rules/percentiles.h"
#include "plan/statistics.h"
#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

namespace {

AggregateCall count_of(const Exprs& args) { return {AggregateFunction::Count, args, Type::counter()}; }

std::size_t position_of(const std::vector<AggregateCall>& calls, const AggregateCall& wanted) {
  const auto alike = [&](const AggregateCall& call) {
    return call.function == wanted.function && call.type == wanted.type &&
           std::ranges::equal(call.args, wanted.args, equal);
  };
  return static_cast<std::size_t>(std::ranges::find_if(calls, alike) - calls.begin());
}

/// Removes the spools from a change that is read just once, except where one keeps other rows from an expression that
/// can fail.
PlanRef read_once(const PlanRef& change) {
  if (const auto* node = change->as<Spool>()) return node->input;
  if (std::ranges::any_of(expressions(*change), can_fail)) return change;
  return map_inputs(change, read_once);
}

/// The change by group. For a count or a sum it has what to add; for an extreme, that of the inserted rows and then
/// that of the deleted ones.
struct Summary {
  PlanRef rows;
  std::vector<Exprs> by_call;

  Summary(const Aggregate& node, const Delta& input) {
    const ExprRef inserted = ref(input.sign);
    // The inserted and the deleted rows are first aggregated by the query's own calls, which is quickest for many rows.
    const PlanRef halves = spool(aggregate(read_once(input.change), merge(node.keys, {input.sign}), node.calls));
    auto half = halves->columns.end() - std::ssize(node.calls);
    Assignments arguments;
    std::vector<AggregateCall> calls;
    Columns results;
    const auto add = [&](AggregateFunction function, const ExprRef& value, const Type& type) {
      calls.push_back({function, {ref(arguments.emplace_back(assign(value)).column)}, type});
      by_call.back().push_back(ref(results.emplace_back(Column::fresh(type))));
    };
    for (const AggregateCall& each : node.calls) {
      by_call.emplace_back();
      const ExprRef value = ref(*half++);
      if (is_moments(each)) {
        add(AggregateFunction::MomentsOfMoments, if_else(inserted, value, add_moments(null_of(each.type), value, true)),
            each.type);
      } else if (!is_extreme(each)) {
        add(AggregateFunction::Sum, if_else(inserted, value, call(Function::Negate, {value}, value->type)), each.type);
      } else {
        add(each.function, if_else(inserted, value, null_of(value->type)), each.type);
        add(each.function, if_else(negation(inserted), value, null_of(value->type)), each.type);
      }
    }
    rows = spool(aggregate(extend(halves, arguments), node.keys, std::move(calls), std::move(results)));
  }
};

/// Whether `a` is at least as good an extreme as `b`. Of two VARIANTs that sort alike, the text decides.
ExprRef is_as_good(const AggregateCall& extreme, const ExprRef& a, const ExprRef& b) {
  const Function order = extreme.function == AggregateFunction::Min ? Function::LessEqual : Function::GreaterEqual;
  if (!extreme.type.is_semi_structured()) return is_true(compare(order, a, b));
  const auto text_of = [](const ExprRef& value) { return call(Function::ToJson, {value}, Type::varchar()); };
  const ExprRef wins_tie = any_of({negation(compare(order, b, a)), compare(order, text_of(a), text_of(b))});
  return is_true(all_of({compare(order, a, b), wins_tie}));
}

/// Returns each touched group's new state beside `old`, and a last column that says whether it has lost an extreme.
PlanRef folded(const RefreshStage& stage, const Summary& summary, const Copy& old) {
  const auto& node = std::get<Aggregate>(stage.core->node);
  const Columns results = last_columns(stage.core, node.calls.size());
  Assignments counts;
  Assignments rest;
  Exprs losses;
  for (std::size_t i = 0; i < node.calls.size(); ++i) {
    const AggregateCall& each = node.calls[i];
    const ExprRef stored = old[results[i]];
    const ExprRef& added = summary.by_call[i].front();
    if (is_extreme(each)) {
      const ExprRef replaced = is_as_good(each, added, stored);
      rest.push_back({results[i], if_else(any_of({is_null(stored), replaced}), added, stored)});
      losses.push_back(all_of({is_as_good(each, summary.by_call[i].back(), stored), negation(replaced)}));
      continue;
    }
    if (is_moments(each)) {
      rest.push_back({results[i], add_moments(stored, added)});
      continue;
    }
    const ExprRef total =
        call(Function::Coalesce, {call(Function::Add, {stored, added}, each.type), stored, added}, each.type);
    if (each.function == AggregateFunction::Count) {
      counts.push_back({results[i], total});
    } else {
      const ExprRef any =
          compare(Function::Greater, ref(results[position_of(node.calls, count_of(each.args))]), integer(0));
      rest.push_back({results[i], if_else(any, total, null_of(each.type))});
    }
  }
  rest.push_back(assign(any_of(losses)));
  return extend(extend(join(JoinKind::Left, summary.rows, old.plan, old.same(node.keys)), counts), rest);
}

bool projections_can_fail(const RefreshStage& stage) {
  return std::ranges::any_of(stage.projections, [](const Assignments& layer) {
    return std::ranges::any_of(layer, can_fail, &Assignment::expr);
  });
}

}  // namespace

bool is_extreme(const AggregateCall& call) {
  return call.function == AggregateFunction::Min || call.function == AggregateFunction::Max;
}

bool is_foldable(const AggregateCall& call) {
  if (is_moments(call)) return !call.distinct;
  if (call.args.size() > 1) return false;
  switch (call.function) {
    case AggregateFunction::Count:
      return !call.distinct;
    case AggregateFunction::Sum:
    case AggregateFunction::Avg:
      return !call.distinct && call.type.kind == TypeKind::Number;
    case AggregateFunction::Min:
    case AggregateFunction::Max:
      return true;
    default:
      return false;
  }
}

AggregateCall sum_for(const AggregateCall& average) {
  constexpr int kDigitsGained = 12;
  const Type& type = average.args.front()->type;
  return {AggregateFunction::Sum, average.args,
          Type::number(std::min(kMaxPrecision, type.precision + kDigitsGained), type.scale)};
}

ExprRef average(const ExprRef& sum, const ExprRef& count, const Type& type) {
  const ExprRef divisor = if_else(compare(Function::Greater, count, integer(0)), count, null_of(count->type));
  return call(Function::Divide, {sum, divisor}, type);
}

bool can_fold(const Aggregate& node, bool with_percentiles) {
  // Each percentile adds a few joins to every refresh.
  const std::ptrdiff_t most_percentiles = with_percentiles ? 8 : 0;
  return std::ranges::all_of(node.calls,
                             [](const AggregateCall& call) { return is_foldable(call) || is_percentile(call); }) &&
         std::ranges::count_if(node.calls, is_percentile) <= most_percentiles;
}

Columns plan_groups(RefreshStage& stage, bool with_percentiles) {
  const Aggregate node = std::get<Aggregate>(stage.core->node);
  stage.identity = node.keys;
  if (!can_fold(node, with_percentiles)) {
    stage.strategy = Strategy::RecomputeGroups;
    return node.keys;
  }

  // The core becomes the state: COUNT(*) first, then each other part once. A call that is a part keeps its column.
  std::vector<AggregateCall> calls;
  Columns results;
  const Columns outputs = last_columns(stage.core, node.calls.size());
  const auto state = [&](const AggregateCall& part) {
    const std::size_t position = position_of(calls, part);
    if (position == calls.size()) {
      const std::size_t own = position_of(node.calls, part);
      calls.push_back({part.function, part.args, part.type});
      results.push_back(own < outputs.size() ? outputs[own] : Column::fresh(part.type));
    }
    return ref(results[position]);
  };
  state(count_rows());
  Assignments derived;
  for (std::size_t i = 0; i < node.calls.size(); ++i) {
    const AggregateCall& each = node.calls[i];
    if (is_percentile(each)) {
      stage.percentiles.push_back({each, outputs[i], column_of(state(count_of({each.args.front()})))});
      continue;
    }
    const bool averages = each.function == AggregateFunction::Avg;
    const ExprRef count = averages || each.function == AggregateFunction::Sum ? state(count_of(each.args)) : nullptr;
    const ExprRef value = averages ? average(state(sum_for(each)), count, each.type) : state(each);
    if (!equal(value, ref(outputs[i]))) derived.push_back({outputs[i], value});
  }
  stage.strategy = Strategy::FoldGroups;
  stage.core = aggregate(node.input, node.keys, std::move(calls), std::move(results));
  if (!derived.empty()) stage.projections.push_back(std::move(derived));
  return stage.state();
}

bool only_adds_up(const RefreshStage& stage) {
  if (stage.strategy != Strategy::FoldGroups || !stage.percentiles.empty() ||
      std::ranges::any_of(std::get<Aggregate>(stage.core->node).calls, is_extreme))
    return false;
  return !any_node(stage.input,
                   [](const Plan& node) { return node.as<Join>() != nullptr || node.as<Flatten>() != nullptr; });
}

Revision fold_groups(const RefreshStage& stage, const Delta& input, const PlanRef& stored, bool seeks) {
  const auto& node = std::get<Aggregate>(stage.core->node);
  const Summary summary(node, input);
  const PlanRef touched = matching(stored, summary.rows, node.keys);
  const ExprRef has_rows = node.keys.empty()
                               ? boolean(true)
                               : compare(Function::Greater, ref(stage.core->columns[node.keys.size()]), integer(0));
  const bool has_extremes = std::ranges::any_of(node.calls, is_extreme);
  // Pairing evaluates the projections on the groups that are gone too, which is harmless only if they cannot fail.
  if (!has_extremes && stage.percentiles.empty() && !projections_can_fail(stage)) {
    const Copy old(touched);
    return {.fresh = folded(stage, summary, old), .paired = Revision::Paired{old, has_rows}};
  }

  const PlanRef stale = spool(touched);
  const Copy old(stale, stage.state());
  PlanRef groups = filter(folded(stage, summary, old), has_rows);
  const Column lost = groups->columns.back();
  for (const Percentile& each : stage.percentiles) groups = with_moved_percentile(each, node.keys, input, groups, old);
  return {stale, has_extremes ? with_found_extremes(stage, input, groups, lost, seeks) : groups};
}

}  // namespace firn::delta
