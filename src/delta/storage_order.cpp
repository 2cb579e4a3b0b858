#include "delta/storage_order.h"

#include <algorithm>

#include "plan/build.h"

namespace firn::delta {

using namespace plan;

Ordering storage_order(const RefreshStage& stage) {
  if (stage.strategy == Strategy::ApplyChange || stage.strategy == Strategy::Recurse) return {};
  const auto* window = stage.core->as<Window>();
  const Columns& keys = window != nullptr ? window->partition : stage.identity;
  // Only the first key can prune a scan.
  if (keys.empty() || keys.front().type.is_semi_structured()) return {};
  return {{keys.front()}};
}

PlanRef inherit_by_identity(const RefreshStage& stage, const PlanRef& stored, const PlanRef& fresh) {
  Exprs same;
  for (const Column& column : stage.identity) {
    const auto position = std::ranges::find(stage.stored, column) - stage.stored.begin();
    same.push_back(compare(Function::Same, ref(fresh->columns[position]), ref(stored->columns[position])));
  }
  return keep(join(JoinKind::Left, fresh, stored, all_of(same)), merge({stored->columns.back()}, fresh->columns));
}

}  // namespace firn::delta
