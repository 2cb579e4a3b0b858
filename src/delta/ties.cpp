#include "delta/ties.h"

#include <algorithm>

#include "delta/identity.h"
#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

namespace {

bool order_shows(const AggregateCall& call) { return depends_on_order(call.function) && !call.distinct; }

bool is_partial(const std::optional<Frame>& frame) {
  return frame &&
         (frame->start.edge != Frame::Edge::UnboundedPreceding || frame->end.edge != Frame::Edge::UnboundedFollowing);
}

bool counts_rows(const WindowCall& call) { return call.frame && call.frame->rows && is_partial(call.frame); }

void settle(WindowCall& call, const Ordering& identity) {
  // More keys would change which rows a RANGE frame holds, so there they order the rows within it.
  const bool within_frame = !call.call.order.empty() || (is_partial(call.frame) && !counts_rows(call));
  if (order_shows(call.call) && within_frame) {
    call.call.order = then_by(call.call.order.empty() ? call.order : call.call.order, identity);
  }
  if (counts_rows(call) || (order_shows(call.call) && !within_frame)) call.order = then_by(call.order, identity);
}

PlanRef settle_window(const PlanRef& plan, Window node, Identifier& identify) {
  if (std::ranges::none_of(node.calls, [](const WindowCall& c) { return order_shows(c.call) || counts_rows(c); })) {
    return plan;
  }
  const Identified input = identify(node.input);
  for (WindowCall& call : node.calls) settle(call, input.order);
  return window(input.plan, node.partition, node.calls, last_columns(plan, node.calls.size()));
}

PlanRef settle_aggregate(const PlanRef& plan, Aggregate node, Identifier& identify) {
  if (std::ranges::none_of(node.calls, order_shows)) return plan;
  const Identified input = identify(node.input);
  for (AggregateCall& call : node.calls) {
    if (order_shows(call)) call.order = then_by(call.order, input.order);
  }
  return aggregate(input.plan, node.keys, node.calls, last_columns(plan, node.calls.size()));
}

/// Keeps the first row by `order` of those that tie on `compared`: the join's keys, and last the value that it matches.
PlanRef first_of_equals(const PlanRef& rows, const Columns& compared, const Ordering& order) {
  const auto equals = [](const PlanRef& plan, const ExprRef& value) {
    return filter(plan, compare(Function::Equal, ref(plan->columns.back()), value));
  };
  if (!compared.back().type.is_semi_structured()) return equals(number_rows(rows, compared, order), integer(1));
  // Two VARIANTs, such as 1 and 1e0, can sort alike and yet lie in different partitions, so they go in the order.
  const Columns partition(compared.begin(), compared.end() - 1);
  const Ordering values{{compared.back()}};
  const PlanRef ranked = window(rows, partition, {{{AggregateFunction::Rank, {}, Type::counter()}, values}});
  return equals(number_rows(ranked, partition, then_by(values, order)), ref(ranked->columns.back()));
}

/// Breaks the ties of an ASOF join: of the right rows that are equally near, the first is the match.
PlanRef settle_as_of(const PlanRef& plan, const Join& node, Identifier& identify) {
  const Identified right = identify(node.right);
  Assignments compared;
  for (const ExprRef& conjunct : conjuncts(node.on)) {
    for (const ExprRef& side : children(*conjunct)) {
      if (reads_any(side, ids_of(node.right->columns))) compared.push_back(assign(side));
    }
  }
  const PlanRef keyed = extend(right.plan, compared);
  const PlanRef first = first_of_equals(keyed, last_columns(keyed, compared.size()), right.order);
  return join_like(*plan, node.left, keep(first, node.right->columns), node.on);
}

}  // namespace

PlanRef break_ties(const PlanRef& plan, BareLimit bare_limit) {
  Identifier identify;
  Rewriter rewrite([&](const PlanRef& node) {
    if (const auto* found = node->as<Window>()) return settle_window(node, *found, identify);
    if (const auto* found = node->as<Aggregate>()) return settle_aggregate(node, *found, identify);
    if (const auto* found = node->as<Join>(); found != nullptr && found->kind == JoinKind::AsOf) {
      return settle_as_of(node, *found, identify);
    }
    const auto* slice = node->as<Limit>();
    if (slice == nullptr || (slice->order.empty() && bare_limit == BareLimit::AnyRows)) return node;
    const Identified input = identify(slice->input);
    return limit(input.plan, then_by(slice->order, input.order), slice->count, slice->offset);
  });
  return keep(rewrite(plan), plan->columns);
}

}  // namespace firn::delta
