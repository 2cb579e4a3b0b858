#include "delta/nearest_match.h"

#include "base/error.h"
#include "delta/relational.h"
#include "plan/build.h"
#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

PlanRef nearest_match(const PlanRef& plan, const Join& node) {
  const PlanRef numbered = number_rows(node.left, {});
  for (const ExprRef& conjunct : conjuncts(node.on)) {
    const auto is = [&](Function function) { return conjunct->call_of(function) != nullptr; };
    const bool first_is_less = is(Function::Less) || is(Function::LessEqual);
    if (!first_is_less && !is(Function::Greater) && !is(Function::GreaterEqual)) continue;
    const bool right_is_first = reads_any(children(*conjunct)[0], ids_of(node.right->columns));
    const Assignment key = assign(children(*conjunct)[right_is_first ? 0 : 1]);
    const PlanRef pairs = join(JoinKind::Left, numbered, extend(node.right, {key}), node.on);
    const PlanRef ranked =
        number_rows(pairs, {numbered->columns.back()}, {{key.column, first_is_less == right_is_first}});
    return keep(filter(ranked, compare(Function::Equal, ref(ranked->columns.back()), integer(1))), plan->columns);
  }
  throw internal_error("An ASOF join has no inequality.");
}

}  // namespace firn::delta
