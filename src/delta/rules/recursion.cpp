// A recursion stores each row with its depth, and with a hash of its path: the rows that it was derived from, back to
// the anchor. The rows at one depth are then a plain join of the inputs with the stored rows at the depth before. So a
// refresh applies the ordinary rules once for each depth that changes, in order, and stops going down where nothing
// differs. As a depth is final before the next reads it, rows that are cut off cannot keep each other alive.
#include "delta/rules/recursion.h"

#include <algorithm>

#include "delta/relational.h"

namespace firn::delta {

using namespace plan;

namespace {

/// A row's hidden columns are the two halves of its path's hash, and then its depth.
constexpr std::size_t kHiddenColumns = 3;

bool recurs(const PlanRef& plan, std::int64_t id) {
  return any_node(
      plan, [&](const Plan& node) { return node.as<Recurrence>() != nullptr && node.as<Recurrence>()->id == id; });
}

bool is_linear(const PlanRef& plan, std::int64_t id) {
  if (const auto* node = plan->as<Recurrence>()) return node->id == id;
  if (const auto* node = plan->as<Join>()) {
    if (!recurs(node->right, id)) return node->kind != JoinKind::Full && is_linear(node->left, id);
    return node->kind == JoinKind::Inner && !recurs(node->left, id) && is_linear(node->right, id);
  }
  const bool treats_rows_alone = plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr ||
                                 plan->as<UnionAll>() != nullptr || plan->as<Flatten>() != nullptr ||
                                 plan->as<Barrier>() != nullptr;
  return treats_rows_alone &&
         std::ranges::all_of(inputs(*plan), [&](const PlanRef& input) { return is_linear(input, id); });
}

/// Makes a step read the stored rows, and pass on their depth.
class StepReader {
 public:
  StepReader(std::int64_t id, Scan own, Identifier& identify) : id_(id), own_(std::move(own)), identify_(identify) {}

  struct Result {
    PlanRef plan;
    Column depth;
  };

  Result operator()(const PlanRef& plan) {
    if (plan->as<Recurrence>() != nullptr) {
      const Columns hidden = fresh_like(Columns(kHiddenColumns, {{}, Type::counter()}));
      const PlanRef scan = make(own_, merge(plan->columns, hidden));
      identify_.assume(scan, {hidden[0], hidden[1]});
      return {scan, hidden[2]};
    }
    Column depth = Column::fresh(Type::counter());
    if (const auto* node = plan->as<UnionAll>()) {
      std::vector<PlanRef> branches;
      for (const PlanRef& input : node->inputs) {
        const Result branch = (*this)(input);
        branches.push_back(keep(branch.plan, merge(input->columns, {branch.depth})));
      }
      return {union_all(std::move(branches), merge(plan->columns, {depth})), depth};
    }
    if (const auto* node = plan->as<Project>()) {
      const Result below = (*this)(node->input);
      Assignments assignments = assignments_of(*plan);
      assignments.push_back({depth, ref(below.depth)});
      return {project(below.plan, assignments), depth};
    }
    const PlanRef rebuilt = map_inputs(plan, [&](const PlanRef& input) {
      if (!recurs(input, id_)) return input;
      const Result below = (*this)(input);
      depth = below.depth;
      return below.plan;
    });
    return {rebuilt, depth};
  }

 private:
  std::int64_t id_;
  Scan own_;
  Identifier& identify_;
};

/// Returns the rows of the anchor or the step with the stage's columns: their `values`, and then the hidden ones.
PlanRef with_paths(const Identified& rows, const Columns& values, const ExprRef& depth) {
  Assignments columns;
  for (const Column& column : values) columns.push_back(assign(ref(column)));
  for (const int half : {0, 1}) {
    Exprs parts{integer(half), depth};
    std::ranges::copy(refs(rows.identity()), std::back_inserter(parts));
    columns.push_back(assign(call(Function::PathHash, std::move(parts), Type::counter())));
  }
  columns.push_back(assign(depth));
  return project(rows.plan, columns);
}

}  // namespace

void require_linear(const Recursive& node) {
  if (!is_linear(node.step, node.id)) {
    throw NoRule(
        "A recursive CTE has no incremental rule if it reads itself twice in one branch, in a subquery, under an "
        "aggregate, a window or a LIMIT, or on the side that an outer join pads.");
  }
}

RefreshStage recursion_stage(const Plan& recursion, Scan own) {
  const auto& node = std::get<Recursive>(recursion.node);
  for (std::size_t i = 0; i < kHiddenColumns; ++i) own.fields.push_back(hidden_field(i));
  Identifier identify;
  const PlanRef anchor = with_paths(identify(node.anchor), node.anchor->columns, integer(0));
  const auto [reader, depth] = StepReader(node.id, own, identify)(node.step);
  const PlanRef step =
      with_paths(identify(reader), node.step->columns, call(Function::Add, {ref(depth), integer(1)}, Type::counter()));

  const Columns hidden = fresh_like(last_columns(anchor, kHiddenColumns));
  const Columns columns = merge(recursion.columns, hidden);
  const PlanRef rounds = Rewriter([&](const PlanRef& part) {
    const auto* scan = part->as<Scan>();
    return scan != nullptr && scan->table == own.table ? make(Recurrence{node.id}, part->columns) : part;
  })(step);
  RefreshStage stage{.strategy = Strategy::Recurse,
                     .input = union_all({anchor, step}, columns),
                     .identities = identify.identities(),
                     .core = make(Recursive{node.id, anchor, rounds}, columns),
                     .stored = columns,
                     .visible = recursion.columns.size(),
                     .fields = own.fields,
                     .identity = {hidden[0], hidden[1]}};
  stage.identities[stage.input] = stage.identity;
  return stage;
}

}  // namespace firn::delta
