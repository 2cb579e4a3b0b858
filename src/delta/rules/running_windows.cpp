// Ranks, running totals and their like. No row before a partition's first change has a new value. So the calls are run
// from the last such row, the anchor, whose stored values stand for all the rows before it. They stop at the last
// change if the change adds up to nothing, as when a row only moves, and otherwise go on to the end.
#include <ranges>

#include "delta/rules/window_calls.h"
#include "plan/statistics.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns the condition that one row comes before another in an order of the first's columns.
ExprRef precedes(const Ordering& order, const Copy& other) {
  ExprRef rest = boolean(false);
  for (const SortKey& key : std::views::reverse(order)) {
    const auto is_before = [&](const ExprRef& a, const ExprRef& b) {
      const ExprRef by_nulls =
          key.nulls_first ? all_of({is_null(a), is_not_null(b)}) : all_of({is_not_null(a), is_null(b)});
      return coalesce(compare(key.descending ? Function::Greater : Function::Less, a, b), by_nulls);
    };
    const ExprRef own = ref(key.column);
    rest = any_of({is_before(own, other[key.column]), all_of({negation(is_before(other[key.column], own)), rest})});
  }
  return rest;
}

/// Returns what each changed row adds to the totals that the calls carry, or nothing if a call has no such total.
std::optional<Exprs> contributions(const CallGroup& group, const Column& sign) {
  const ExprRef step = if_else(ref(sign), integer(1), integer(-1));
  Exprs terms{step};
  for (const WindowCall& each : group.calls) {
    if (reach_of(each).value().carry != Carry::Add || each.call.function == AggregateFunction::DenseRank)
      return std::nullopt;
    if (each.call.args.empty()) continue;
    const ExprRef& value = each.call.args.front();
    terms.push_back(if_else(is_null(value), integer(0), step));
    if (each.call.function == AggregateFunction::Sum)
      terms.push_back(if_else(ref(sign), value, call(Function::Negate, {value}, value->type)));
  }
  return terms;
}

/// The first changed row of each partition, and the rows that must be read for it.
struct ChangedSpan {
  PlanRef firsts;
  std::vector<Stretch> stretches;

  ChangedSpan(const CallGroup& group, const WindowChange& change) {
    const Ordering& order = group.reach.order;
    const Exprs first = refs(columns_of(order));
    std::vector<WindowCall> calls{{{AggregateFunction::RowNumber, {}, Type::counter()}, order}};
    for (const ExprRef& value : first)
      calls.push_back({{AggregateFunction::LastValue, {value}, value->type}, order, Frame{true}});
    const std::optional<Exprs> terms = contributions(group, change.sign);
    Assignments added;
    for (const ExprRef& term : terms.value_or(Exprs{})) {
      const Column& column = added.emplace_back(assign(term)).column;
      calls.push_back(
          {{AggregateFunction::Sum, {ref(column)}, Type::number(kMaxPrecision, column.type.scale)}, {}, Frame{}});
    }
    const PlanRef rows = window(extend(change.moved, added), change.partition, calls);
    const Exprs results = refs(last_columns(rows, calls.size()));
    const Exprs last(results.begin() + 1, results.begin() + 1 + std::ssize(first));
    Exprs goes_on{boolean(!terms)};
    for (const Column& net : last_columns(rows, added.size()))
      goes_on.push_back(compare(Function::NotEqual, ref(net), literal(Int128{0}, net.type)));
    firsts = spool(filter(rows, compare(Function::Equal, results.front(), integer(1))));
    stretches = {{.backward = true, .from = first, .skips_from = true, .count = integer(1), .with_ties = true},
                 {.from = first, .to = last},
                 {.from = last, .skips_from = true, .when = any_of(goes_on)}};
  }
};

/// `own` is a call's value over the rows from the anchor on. `stored` and `at_anchor` are the anchor's stored value and
/// its `own`, which are NULL where a partition has no anchor.
ExprRef carried(Carry carry, const ExprRef& own, const ExprRef& stored, const ExprRef& at_anchor,
                const ExprRef& has_anchor) {
  const Type& type = own->type;
  switch (carry) {
    case Carry::Add: {
      const auto or_zero = [&](const ExprRef& value) { return coalesce(value, literal(Int128{0}, type)); };
      const ExprRef earlier = call(Function::Subtract, {or_zero(stored), or_zero(at_anchor)}, type);
      return if_else(is_null(stored), own, call(Function::Add, {or_zero(own), earlier}, type));
    }
    case Carry::AddMoments:
      return add_moments(own, add_moments(stored, at_anchor, true));
    case Carry::Least:
      return call(Function::Least, {own, stored}, type);
    case Carry::Greatest:
      return call(Function::Greatest, {own, stored}, type);
    case Carry::LastKnown:
      return coalesce(own, stored);
    case Carry::First:
      break;
  }
  return if_else(has_anchor, stored, own);
}

}  // namespace

RevisedCalls revise_running(const CallGroup& group, const WindowChange& change) {
  const Ordering& order = group.reach.order;
  const ChangedSpan span(group, change);
  const PlanRef near = spool(look_up(
      change.stored, Lookup::by_columns(span.firsts, change.partition, SeekRequest::in(order, span.stretches))));
  const PlanRef rows =
      stack({without(near, change.moved, change.identity), pad(filter(change.moved, ref(change.sign)), group.results)},
            merge(change.columns, group.results));
  const PlanRef computed = window(rows, change.partition, group.calls);
  const Columns own = last_columns(computed, group.calls.size());
  const PlanRef numbered = spool(number_rows(computed, change.partition, order));
  const Column& number = numbered->columns.back();

  const Copy first(span.firsts, merge(change.partition, columns_of(order)));
  const PlanRef leading = filter(numbered, compare(Function::Equal, ref(number), integer(1)));
  const Copy anchors(
      join(JoinKind::Semi, leading, first.plan, all_of({first.same(change.partition), precedes(order, first)})),
      merge(merge(change.partition, group.results), merge(own, {number})));
  RevisedCalls revised{near, join(JoinKind::Left, numbered, anchors.plan, anchors.same(change.partition))};
  for (std::size_t i = 0; i < own.size(); ++i) {
    revised.values.push_back(carried(reach_of(group.calls[i]).value().carry.value(), ref(own[i]),
                                     anchors[group.results[i]], anchors[own[i]], is_not_null(anchors[number])));
  }
  return revised;
}

}  // namespace firn::delta
