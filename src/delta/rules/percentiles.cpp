// A group stores its percentile, and how many of its values lie below that and up to it. The change corrects those
// counts. They then say how many rows away from the old percentile the new one lies, which is no more than have
// changed, and an ordered index gives just those rows.
#include "delta/rules/percentiles.h"

#include <array>

namespace firn::delta {

using namespace plan;

namespace {

ExprRef plus(const ExprRef& a, const ExprRef& b) { return call(Function::Add, {a, b}, Type::counter()); }
ExprRef minus(const ExprRef& a, const ExprRef& b) { return call(Function::Subtract, {a, b}, Type::counter()); }
ExprRef or_zero(const ExprRef& count) { return coalesce(count, integer(0)); }

/// The calls of an aggregate, and the columns that they read.
struct Totals {
  Assignments arguments;
  std::vector<AggregateCall> calls;
  Columns results;

  /// Adds a call on `value` in the rows that meet the condition.
  void add(AggregateFunction function, const ExprRef& condition, const ExprRef& value,
           std::optional<Column> result = {}) {
    const Column argument = arguments.emplace_back(assign(if_else(condition, value, null_of(value->type)))).column;
    calls.push_back({function, {ref(argument)}, value->type});
    results.push_back(result.value_or(Column::fresh(value->type)));
  }
  [[nodiscard]] PlanRef over(const PlanRef& rows, const Columns& keys) const {
    return aggregate(extend(rows, arguments), keys, calls, results);
  }
};

PlanRef beside(const PlanRef& groups, const Copy& more, const Columns& keys) {
  return join(JoinKind::Left, groups, more.plan, more.same(keys));
}

/// The groups, with where the old percentile now stands among their values, and the ranks that the new one needs.
struct Standing {
  Column pivot, below, through, low, high;
  PlanRef groups;

  Standing(const Percentile& percentile, const Columns& keys, const Delta& input, const PlanRef& given, const Copy& old)
      : pivot(column_of(old[percentile.value])) {
    const ExprRef& value = percentile.call.args.front();
    const PlanRef known = spool(given);
    const Copy pivots(known, merge(keys, {pivot}));
    const ExprRef step = if_else(ref(input.sign), integer(1), integer(-1));
    Totals gained;
    gained.add(AggregateFunction::Sum, compare(Function::Less, value, pivots[pivot]), step);
    gained.add(AggregateFunction::Sum, compare(Function::LessEqual, value, pivots[pivot]), step);
    const Copy gains(gained.over(join(JoinKind::Inner, input.change, pivots.plan, pivots.same(keys)), keys));

    Assignments columns;
    const auto add = [&](const ExprRef& expr) { return columns.emplace_back(assign(expr)).column; };
    below = add(plus(or_zero(old[percentile.below]), or_zero(gains[gained.results[0]])));
    through = add(plus(or_zero(old[percentile.through]), or_zero(gains[gained.results[1]])));
    const auto rank = [&](bool is_high) {
      const ExprRef is_discrete = boolean(percentile.call.function == AggregateFunction::PercentileDisc);
      return call(Function::PercentileRank,
                  {ref(percentile.count), percentile.call.args[1], is_discrete, boolean(is_high)}, Type::counter());
    };
    low = add(rank(false));
    high = add(rank(true));
    groups = spool(extend(beside(known, gains, keys), columns));
  }
};

/// The different values from the old percentile to the new, each with the ranks at which its rows start and end.
struct Neighbours {
  Column value;
  Column weight = Column::fresh(Type::counter());
  Copy standing;
  ExprRef end;
  PlanRef rows;

  Neighbours(const Percentile& percentile, const Columns& keys, const Delta& input, const Standing& at)
      : value(Column::fresh(percentile.call.type)),
        standing(at.groups, merge(keys, {at.pivot, at.below, at.low, at.high})) {
    const ExprRef& argument = percentile.call.args.front();
    const PlanRef groups = filter(at.groups, compare(Function::Greater, ref(percentile.count), integer(0)));
    const Stretch down{true, {ref(at.pivot)}, {}, true, minus(ref(at.below), ref(at.low)), true};
    const Stretch up{false, {ref(at.pivot)}, {}, true, minus(plus(ref(at.high), integer(1)), ref(at.through)), true};
    const PlanRef found = look_up(input.after, Lookup::by_columns(groups, keys, {{{argument}}, {down, up}}));
    const PlanRef counted =
        aggregate(extend(found, {{value, argument}}), merge(keys, {value}), {count_rows()}, {weight});

    // The rows that equal the old percentile may be very many. Their number is known, so they are not read.
    const Column is_pivot = Column::fresh(Type::boolean());
    const PlanRef pivots = extend(
        groups, {{value, ref(at.pivot)}, {weight, minus(ref(at.through), ref(at.below))}, {is_pivot, boolean(true)}});
    const PlanRef both =
        stack({extend(counted, {{is_pivot, boolean(false)}}), pivots}, merge(keys, {value, weight, is_pivot}));
    const ExprRef is_wanted =
        all_of({is_not_null(ref(value)), any_of({ref(is_pivot), differ(ref(value), standing[at.pivot])})});
    const PlanRef listed = filter(join(JoinKind::Inner, both, standing.plan, standing.same(keys)), is_wanted);
    const Assignment lower =
        assign(if_else(compare(Function::Less, ref(value), standing[at.pivot]), ref(weight), integer(0)));
    const Frame so_far{true, {Frame::Edge::UnboundedPreceding}, {Frame::Edge::CurrentRow}};
    rows = window(extend(listed, {lower}), keys,
                  {{{AggregateFunction::Sum, {ref(weight)}, Type::counter()}, {{value}}, so_far},
                   {{AggregateFunction::Sum, {ref(lower.column)}, Type::counter()}, {}, Frame{}}});
    const Columns sums = last_columns(rows, 2);
    end = plus(minus(standing[at.below], ref(sums[1])), ref(sums[0]));
  }
};

}  // namespace

PlanRef groups_with_percentiles(const RefreshStage& stage, const PlanRef& rows) {
  const auto& node = std::get<Aggregate>(stage.core->node);
  std::vector<AggregateCall> calls = node.calls;
  Columns results = last_columns(stage.core, calls.size());
  const Copy again(rows);
  Totals counts;
  for (const Percentile& each : stage.percentiles) {
    calls.push_back(each.call);
    results.push_back(each.value);
    const ExprRef value = replace_columns(each.call.args.front(), again.replacements);
    counts.add(AggregateFunction::Count, compare(Function::Less, value, ref(each.value)), integer(1), each.below);
    counts.add(AggregateFunction::Count, compare(Function::LessEqual, value, ref(each.value)), integer(1),
               each.through);
  }
  const PlanRef groups = aggregate(rows, node.keys, std::move(calls), std::move(results));
  return counts.over(beside(groups, again, node.keys), groups->columns);
}

PlanRef with_moved_percentile(const Percentile& percentile, const Columns& keys, const Delta& input,
                              const PlanRef& groups, const Copy& old) {
  const Standing at(percentile, keys, input, groups, old);
  const Neighbours near(percentile, keys, input, at);
  const ExprRef reaches_low = compare(Function::Greater, near.end, near.standing[at.low]);
  const ExprRef reaches_high = compare(Function::Greater, near.end, near.standing[at.high]);
  Totals first;
  first.add(AggregateFunction::Min, reaches_low, ref(near.value));
  first.add(AggregateFunction::Min, reaches_low, minus(near.end, ref(near.weight)));
  first.add(AggregateFunction::Min, reaches_low, near.end);
  first.add(AggregateFunction::Min, reaches_high, ref(near.value));
  first.add(AggregateFunction::Min, reaches_high, near.end);
  const Copy found(first.over(near.rows, keys));
  const auto [low, low_start, low_end, high, high_end] =
      std::array{found[first.results[0]], found[first.results[1]], found[first.results[2]], found[first.results[3]],
                 found[first.results[4]]};

  const Type& type = percentile.value.type;
  const ExprRef value = percentile.call.function == AggregateFunction::PercentileDisc
                            ? low
                            : call(type.kind == TypeKind::Float ? Function::InterpolateFloat : Function::Interpolate,
                                   {low, high, ref(percentile.count), percentile.call.args[1]}, type);
  const auto is = [&](const ExprRef& other) { return compare(Function::Equal, ref(percentile.value), other); };
  const PlanRef rows = extend(extend(beside(at.groups, found, keys), {{percentile.value, value}}),
                              {{percentile.below, or_zero(if_else(is(low), low_start, low_end))},
                               {percentile.through, or_zero(if_else(is(high), high_end, low_end))}});
  return keep(rows, merge(groups->columns, {percentile.value, percentile.below, percentile.through}));
}

}  // namespace firn::delta
