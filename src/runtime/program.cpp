#include "runtime/program.h"

#include <algorithm>

#include "plan/fed_rows.h"
#include "plan/traverse.h"

namespace firn::runtime {

using namespace plan;

namespace {

bool is_opaque(const Plan& plan) {
  if (batch_of(plan)) return false;
  return plan.as<Series>() != nullptr || plan.as<FileScan>() != nullptr || plan.as<Shared>() != nullptr ||
         plan.as<Recursive>() != nullptr || plan.as<Recurrence>() != nullptr;
}

void describe_scan(Operator& scan) {
  scan.can_compute = true;
  scan.is_few = std::get<Scan>(scan.plan->node).except.has_value();
  (scan.is_few ? scan.changes : scan.read_whole).push_back(&scan);
  if (!scan.is_few && !std::get<Scan>(scan.plan->node).with_removed) scan.whole = IndexShape::of(*scan.plan, {});
}

void describe_join(Operator& join) {
  const auto& node = std::get<Join>(join.plan->node);
  const Operator& left = *join.inputs[0];
  const Operator& right = *join.inputs[1];
  join.can_compute = join.can_compute && !right.is_opaque;
  const JoinCondition& condition = join.condition.emplace(node);
  if (left.is_few != right.is_few && !right.is_opaque) join.lookup = Lookup::of(node, condition, left.is_few);
  if (join.lookup) join.read_whole.clear();
  join.is_few = join.is_few || join.lookup || (right.is_few && node.kind == JoinKind::Semi && !condition.keys.empty());
}

void describe(Operator& op) {
  const Plan& plan = *op.plan;
  op.can_compute = can_run(plan);
  op.is_few = plan.as<Spool>() != nullptr || std::ranges::all_of(op.inputs, &Operator::is_few);
  const bool passes_changes =
      plan.as<Filter>() != nullptr || plan.as<Project>() != nullptr || plan.as<UnionAll>() != nullptr;
  for (const Operator* input : op.inputs) {
    if (!input->is_few && plan.as<Spool>() == nullptr)
      std::ranges::copy(input->read_whole, std::back_inserter(op.read_whole));
    if (passes_changes) std::ranges::copy(input->changes, std::back_inserter(op.changes));
  }
  if (plan.as<Join>() != nullptr) describe_join(op);
}

std::vector<const Operator*> pipeline_to(const Operator& last) {
  const auto feeds_one = [](const Operator& op) {
    return op.readers == 1 && op.can_compute && (op.plan->as<Filter>() != nullptr || op.plan->as<Project>() != nullptr);
  };
  std::vector pipeline{&last};
  while (feeds_one(*pipeline.front()->inputs[0])) pipeline.insert(pipeline.begin(), pipeline.front()->inputs[0]);
  return pipeline;
}

}  // namespace

Program::Program(const PlanRef& plan) {
  std::map<const Plan*, Operator*> known;
  add(plan, false, known);
  for (Operator& op : operators_) {
    if (op.plan->as<Aggregate>() != nullptr && op.can_compute) op.pipeline = pipeline_to(op);
  }
}

Operator& Program::add(const PlanRef& plan, bool is_correlated, std::map<const Plan*, Operator*>& known) {
  if (const auto found = known.find(plan.get()); found != known.end()) return *found->second;
  Operator made{
      .plan = plan, .is_opaque = is_correlated || is_opaque(*plan), .no_rows = RowSet::stack({}, plan->columns)};
  const auto* join = plan->as<Join>();
  for (const PlanRef& input : made.is_opaque ? std::vector<PlanRef>() : inputs(*plan)) {
    Operator& below = add(input, join != nullptr && !made.inputs.empty() && !outer_columns(input).empty(), known);
    ++below.readers;
    made.inputs.push_back(&below);
  }
  made.number = operators_.size();
  Operator& op = operators_.emplace_back(std::move(made));
  if (op.is_opaque) {
    op.read_whole.push_back(&op);
  } else if (plan->as<Scan>() != nullptr) {
    describe_scan(op);
  } else {
    describe(op);
  }
  return *(known[plan.get()] = &op);
}

bool Program::is_self_contained() const {
  return root().is_few && std::ranges::all_of(operators_, [](const Operator& op) {
           return op.can_compute && op.plan->as<Spool>() == nullptr && (!op.is_few || op.read_whole.empty());
         });
}

}  // namespace firn::runtime
