#include "bind/windows.h"

#include "bind/limits.h"
#include "plan/traverse.h"

namespace firn::bind {
namespace {

bool same_bound(const plan::Frame::Bound& a, const plan::Frame::Bound& b) {
  return a.edge == b.edge && (!a.offset || plan::equal(a.offset, b.offset));
}

bool same_frame(const std::optional<plan::Frame>& a, const std::optional<plan::Frame>& b) {
  if (!a || !b) return a.has_value() == b.has_value();
  return a->rows == b->rows && same_bound(a->start, b->start) && same_bound(a->end, b->end);
}

bool same_window_call(const plan::WindowCall& a, const plan::WindowCall& b) {
  return same_call(a.call, b.call) && same_order(a.order, b.order) && same_frame(a.frame, b.frame) &&
         a.ignore_nulls == b.ignore_nulls;
}

}  // namespace

plan::ExprRef Windows::add(plan::Columns partition, plan::WindowCall call) {
  const plan::ColumnSet keys = plan::ids_of(partition);
  auto group =
      std::ranges::find_if(partitionings_, [&](const auto& known) { return plan::ids_of(known.keys) == keys; });
  if (group == partitionings_.end()) group = partitionings_.insert(group, {std::move(partition)});
  check_steps(partitionings_.size(), "different PARTITION BY lists");
  for (std::size_t i = 0; i < group->calls.size(); ++i) {
    if (same_window_call(group->calls[i], call)) return plan::ref(group->results[i]);
  }
  group->results.push_back(plan::Column::fresh(call.call.type));
  group->calls.push_back(std::move(call));
  result_ids_.insert(group->results.back().id);
  return plan::ref(group->results.back());
}

bool Windows::is_read_by(const plan::ExprRef& expr) const { return plan::reads_any(expr, result_ids_); }

plan::PlanRef Windows::build(plan::PlanRef rows) const {
  // A call may read the result of another, so calls are added in rounds.
  OperatorInputs early = inputs_;
  plan::Assignments late;
  plan::ColumnSet missing = result_ids_;
  for (const plan::Assignment& input : early.assignments()) {
    if (!is_read_by(input.expr)) continue;
    late.push_back(input);
    missing.insert(input.column.id);
  }
  std::erase_if(early.assignments(), [&](const plan::Assignment& input) { return missing.contains(input.column.id); });

  rows = early.add_to(rows);
  do {
    rows = with_ready_calls(rows, missing);
    plan::Assignments ready;
    for (const plan::Assignment& input : late) {
      if (!plan::reads_any(input.expr, missing) && missing.erase(input.column.id) > 0) ready.push_back(input);
    }
    rows = plan::extend(rows, ready);
  } while (!missing.empty());
  return rows;
}

plan::PlanRef Windows::with_ready_calls(plan::PlanRef rows, plan::ColumnSet& missing) const {
  const auto waits = [&](const plan::ExprRef& arg) { return plan::reads_any(arg, missing); };
  for (const Partitioning& group : partitionings_) {
    Partitioning round;
    for (std::size_t i = 0; i < group.calls.size(); ++i) {
      if (!missing.contains(group.results[i].id) || std::ranges::any_of(group.calls[i].call.args, waits)) continue;
      round.calls.push_back(group.calls[i]);
      round.results.push_back(group.results[i]);
    }
    if (!round.calls.empty()) rows = plan::window(rows, group.keys, round.calls, round.results);
    for (const plan::Column& result : round.results) missing.erase(result.id);
  }
  return rows;
}

}  // namespace firn::bind
