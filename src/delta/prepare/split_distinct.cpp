// COUNT(DISTINCT x) by k is COUNT(x) by k, over the groups by k and x. The lower aggregate counts each value's rows, so
// the upper one sees a change for a value only when that count crosses zero. Plain calls are added up in two steps
// beside it.
#include <algorithm>

#include "delta/prepare/passes.h"
#include "delta/prepare/two_steps.h"
#include "delta/relational.h"
#include "delta/rules/groups.h"

namespace firn::delta {

using namespace plan;

namespace {

bool needs_values(const AggregateCall& call) { return call.distinct && !is_extreme(call); }

bool can_split(AggregateCall call) {
  call.distinct = false;
  return is_foldable(call) && call.args.size() <= 1;
}

/// The input once for each distinct argument, which is NULL in the other copies. Plain calls read the first copy.
struct Expansion {
  PlanRef rows;
  Columns values;
  ExprRef in_first_copy = boolean(true);
};

Expansion expand(const PlanRef& input, const Exprs& arguments) {
  Expansion expansion{input, {}};
  const Column copy = Column::fresh(Type::counter());
  std::vector<Exprs> numbers;
  Assignments columns;
  for (const ExprRef& argument : arguments) {
    const ExprRef number = numbers.emplace_back(Exprs{integer(std::ssize(numbers))}).front();
    const ExprRef own = if_else(compare(Function::Equal, ref(copy), number), argument, null_of(argument->type));
    expansion.values.push_back(columns.emplace_back(assign(arguments.size() == 1 ? argument : own)).column);
  }
  if (arguments.size() > 1) {
    expansion.rows = join(JoinKind::Inner, input, values(std::move(numbers), {copy}), boolean(true));
    expansion.in_first_copy = compare(Function::Equal, ref(copy), integer(0));
  }
  expansion.rows = extend(expansion.rows, columns);
  return expansion;
}

class Splitter {
 public:
  explicit Splitter(const Aggregate& node) : keys_(node.keys) {
    for (const AggregateCall& call : node.calls) {
      if (needs_values(call) && position_of(call) == std::ssize(arguments_)) arguments_.push_back(call.args.front());
    }
    expansion_ = expand(node.input, arguments_);
  }

  /// Returns the call's value, over the upper aggregate's columns.
  ExprRef add(const AggregateCall& call) {
    if (needs_values(call)) return upper_.add({call.function, {ref(expansion_.values[position_of(call)])}, call.type});
    const auto partial = [&](const AggregateCall& part) {
      const ExprRef argument = part.args.empty() ? boolean(true) : part.args.front();
      const ExprRef once = if_else(expansion_.in_first_copy, argument, null_of(argument->type));
      return lower_.add({part.function, {ref(inputs_.emplace_back(assign(once)).column)}, part.type});
    };
    return add_up(call, partial, upper_);
  }

  [[nodiscard]] PlanRef plan() const {
    return upper_.over(lower_.over(extend(expansion_.rows, inputs_), merge(keys_, expansion_.values)), keys_);
  }

 private:
  [[nodiscard]] std::ptrdiff_t position_of(const AggregateCall& call) const {
    return std::ranges::find_if(arguments_, [&](const ExprRef& known) { return equal(known, call.args.front()); }) -
           arguments_.begin();
  }

  Columns keys_;
  Exprs arguments_;
  Expansion expansion_;
  Assignments inputs_;
  CallList lower_, upper_;
};

PlanRef split(const PlanRef& plan) {
  const auto* node = plan->as<Aggregate>();
  if (node == nullptr || std::ranges::none_of(node->calls, needs_values) ||
      !std::ranges::all_of(node->calls, can_split)) {
    return plan;
  }
  Splitter splitter(*node);
  Exprs values;
  for (const AggregateCall& call : node->calls) values.push_back(splitter.add(call));
  return in_place_of(*plan, splitter.plan(), values);
}

}  // namespace

PlanRef split_distinct_aggregates(const PlanRef& plan) { return Rewriter(split)(plan); }

}  // namespace firn::delta
