// An aggregate that is joined by one of its keys needs only the groups that can find a match. Where the other side has
// its values from the few rows that pass a filter, a semi join with those keeps all other groups from being stored.
#include <algorithm>

#include "delta/clock.h"
#include "delta/prepare/passes.h"
#include "delta/relational.h"

namespace firn::delta {

using namespace plan;

namespace {

/// A column of a plan.
struct Source {
  PlanRef plan;
  Column column;
};

std::optional<Column> plain_column(const ExprRef& expr) {
  const ExprRef value = without_widening(expr);
  if (value->as<ColumnRef>() == nullptr || value->type.is_semi_structured()) return std::nullopt;
  return column_of(value);
}

bool is_plain_reading(const PlanRef& plan) {
  if (plan->as<Filter>() == nullptr && plan->as<Project>() == nullptr) return plan->as<Scan>() != nullptr;
  const auto is_steady = [](const ExprRef& expr) { return !can_fail(expr) && !reads_clock(expr); };
  return std::ranges::all_of(expressions(*plan), is_steady) && is_plain_reading(inputs(*plan).front());
}

/// Returns the column of a filter's or a projection's input that `column` passes on.
std::optional<Source> passed_on(const Source& source) {
  if (const auto* node = source.plan->as<Filter>()) return Source{node->input, source.column};
  const auto* node = source.plan->as<Project>();
  const auto below = node != nullptr ? plain_column(definitions_of(*source.plan).at(source.column.id)) : std::nullopt;
  return below ? std::optional(Source{node->input, *below}) : std::nullopt;
}

/// Returns the columns of a join's inputs that each hold all the values of `column`.
std::vector<Source> bounds_in(const Join& node, const Column& column) {
  const bool is_left = ids_of(node.left->columns).contains(column.id);
  if (node.kind == JoinKind::Full || (!is_left && node.kind != JoinKind::Inner)) return {};
  std::vector<Source> bounds{{is_left ? node.left : node.right, column}};
  if (node.kind != JoinKind::Inner && node.kind != JoinKind::Semi) return bounds;
  const PlanRef& other = is_left ? node.right : node.left;
  for (const ExprRef& conjunct : conjuncts(node.on)) {
    const std::optional<Equality> key = as_equality(conjunct, {column.id}, ids_of(other->columns));
    const auto equal_one = key && plain_column(key->first) ? plain_column(key->second) : std::nullopt;
    if (equal_one) bounds.push_back({other, *equal_one});
  }
  return bounds;
}

class Narrower {
 public:
  explicit Narrower(const FilterTest& is_selective) : is_selective_(is_selective) {}

  PlanRef operator()(const PlanRef& plan) const {
    const auto* node = plan->as<Join>();
    if (node == nullptr || node->kind == JoinKind::Full) return plan;
    if (const PlanRef right = narrowed(node->right, node->left, node->on))
      return join_like(*plan, node->left, right, node->on);
    const PlanRef left = node->kind == JoinKind::Inner ? narrowed(node->left, node->right, node->on) : nullptr;
    return left ? join_like(*plan, left, node->right, node->on) : plan;
  }

 private:
  /// Returns `side` without the groups that cannot match, or null if it is no aggregate or `other` has no selective
  /// filter.
  [[nodiscard]] PlanRef narrowed(const PlanRef& side, const PlanRef& other, const ExprRef& on) const {
    for (const ExprRef& conjunct : conjuncts(on)) {
      const std::optional<Equality> key = as_equality(conjunct, ids_of(side->columns), ids_of(other->columns));
      const auto own = key ? plain_column(key->first) : std::nullopt;
      const auto wanted = key ? plain_column(key->second) : std::nullopt;
      if (!own || !wanted) continue;
      if (PlanRef result = with_groups_for({side, *own}, {other, *wanted}, key->null_safe)) return result;
    }
    return nullptr;
  }

  [[nodiscard]] PlanRef with_groups_for(const Source& key, const Source& wanted, bool null_safe) const {
    // The query raises its error on any group, so the dynamic table must keep them all and raise it too.
    if (std::ranges::any_of(expressions(*key.plan), can_fail)) return nullptr;
    PlanRef input;
    if (const auto* node = key.plan->as<Aggregate>()) {
      const bool is_key = std::ranges::find(node->keys, key.column) != node->keys.end();
      const std::optional<Source> few = is_key ? selective_source(wanted) : std::nullopt;
      if (!few) return nullptr;
      const Copy values(few->plan, {few->column});
      input = join(JoinKind::Semi, node->input, values.plan,
                   Equality{ref(key.column), values[few->column], null_safe}.test());
    } else if (const std::optional<Source> below = passed_on(key)) {
      input = with_groups_for(*below, wanted, null_safe);
    }
    return input ? map_inputs(key.plan, [&](const PlanRef& /*whole*/) { return input; }) : nullptr;
  }

  /// Returns a selective filter of a table, in which each of the column's values occurs.
  [[nodiscard]] std::optional<Source> selective_source(const Source& source) const {
    if (source.plan->as<Filter>() != nullptr && is_plain_reading(source.plan))
      return is_selective_(source.plan) ? std::optional(source) : std::nullopt;
    if (const std::optional<Source> below = passed_on(source)) return selective_source(*below);
    const auto* node = source.plan->as<Join>();
    for (const Source& bound : node != nullptr ? bounds_in(*node, source.column) : std::vector<Source>{}) {
      if (std::optional<Source> found = selective_source(bound)) return found;
    }
    return std::nullopt;
  }

  const FilterTest& is_selective_;
};

}  // namespace

PlanRef narrow_groups(const PlanRef& plan, const FilterTest& is_selective) {
  return Rewriter(Narrower(is_selective))(plan);
}

}  // namespace firn::delta
