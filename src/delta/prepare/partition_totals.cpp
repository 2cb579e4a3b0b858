// An aggregate over a whole partition is a join with the partition's total. That is kept as any other total is, so the
// partition's rows are touched only if its value changes, and in a comparison only those that cross it.
#include "delta/prepare/passes.h"
#include "delta/relational.h"
#include "delta/rules/groups.h"
#include "plan/statistics.h"

namespace firn::delta {

using namespace plan;

namespace {

PlanRef join_totals(const PlanRef& plan, bool folds_statistics) {
  const auto* node = plan->as<Window>();
  if (node == nullptr) return plan;
  const Columns results = last_columns(plan, node->calls.size());
  std::vector<AggregateCall> totals;
  std::vector<WindowCall> others;
  Columns total_results;
  Columns other_results;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const AggregateCall& call = node->calls[i].call;
    const AggregateCall plain{call.function, call.args, call.type};
    const bool is_kept = is_foldable(plain) || (folds_statistics && moments_for(plain));
    if (is_kept && spans_partition(node->calls[i])) {
      totals.push_back({call.function, call.args, call.type, call.distinct});
      total_results.push_back(results[i]);
    } else {
      others.push_back(node->calls[i]);
      other_results.push_back(results[i]);
    }
  }
  if (totals.empty()) return plan;
  const auto rows = [&] {
    return is_one_scan(node->input) ? node->input : rename(shared(node->input), node->input->columns);
  };
  const Copy summed(aggregate(rows(), node->partition, totals, total_results));
  Assignments values;
  for (const Column& result : total_results) values.push_back({result, summed[result]});
  const PlanRef joined = join(JoinKind::Inner, window(rows(), node->partition, others, other_results), summed.plan,
                              summed.same(node->partition));
  return keep(extend(joined, values), plan->columns);
}

}  // namespace

PlanRef join_partition_totals(const PlanRef& plan, bool folds_statistics) {
  return Rewriter([&](const PlanRef& node) { return join_totals(node, folds_statistics); })(plan);
}

}  // namespace firn::delta
