#include "delta/clock.h"

#include <algorithm>

#include "delta/relational.h"
#include "plan/variables.h"

namespace firn::delta {

using namespace plan;

namespace {

std::ptrdiff_t position_in(const PlanRef& plan, ColumnId column) {
  return std::ranges::find(plan->columns, column, &Column::id) - plan->columns.begin();
}

bool has_column(const PlanRef& plan, ColumnId column) { return position_in(plan, column) < std::ssize(plan->columns); }

/// Returns the expression without columns that every row has in `column`, or null.
ExprRef uniform_value(const PlanRef& plan, ColumnId column) {
  if (const auto* node = plan->as<Project>()) {
    const ExprRef& expr = node->exprs[position_in(plan, column)];
    if (has_subquery(expr) || is_volatile(expr)) return nullptr;
    Replacements values;
    for (const ColumnId read : columns_read(expr)) {
      values[read] = has_column(node->input, read) ? uniform_value(node->input, read) : nullptr;
      if (!values[read]) return nullptr;
    }
    return replace_columns(expr, values);
  }
  if (const auto* node = plan->as<Shared>()) {
    return uniform_value(node->definition, node->definition->columns[position_in(plan, column)].id);
  }
  if (const auto* node = plan->as<UnionAll>()) {
    ExprRef common;
    for (const PlanRef& branch : node->inputs) {
      const ExprRef value = uniform_value(branch, branch->columns[position_in(plan, column)].id);
      if (!value || (common && !equal(common, value))) return nullptr;
      common = value;
    }
    return common;
  }
  std::vector<PlanRef> unpadded = inputs(*plan);
  if (const auto* node = plan->as<Join>(); node != nullptr && node->kind != JoinKind::Inner) {
    unpadded.resize(node->kind == JoinKind::Full ? 0 : 1);
  }
  if (plan->as<Recursive>() != nullptr) return nullptr;
  for (const PlanRef& input : unpadded) {
    if (has_column(input, column)) return uniform_value(input, column);
  }
  return nullptr;
}

bool is_comparison(const Call& node) {
  return node.function == Function::Less || node.function == Function::LessEqual ||
         node.function == Function::Greater || node.function == Function::GreaterEqual ||
         node.function == Function::Equal || node.function == Function::NotEqual;
}

ExprRef between_readings(const ExprRef& value, const ExprRef& first, const ExprRef& second) {
  const ExprRef rising = compare(Function::LessEqual, first, second);
  const ExprRef within = all_of({compare(Function::GreaterEqual, value, if_else(rising, first, second)),
                                 compare(Function::LessEqual, value, if_else(rising, second, first))});
  return all_of({differ(first, second), any_of({is_null(rising), within})});
}

bool collect_ranges(const ExprRef& expr, Instant before, Instant after, Exprs& ranges) {
  if (!reads_clock(expr)) return true;
  if (is_clock_only(expr)) {
    ranges.push_back(any_moved({expr}, before, after));
    return true;
  }
  const Call& node = std::get<Call>(expr->node);
  if (is_comparison(node)) {
    const std::size_t side = is_clock_only(node.args[0]) ? 0 : 1;
    const ExprRef& value = node.args[1 - side];
    if (is_clock_only(node.args[side]) && !reads_clock(value) && !can_fail(value) && !has_free_variable(value)) {
      ranges.push_back(between_readings(value, at_time(node.args[side], before), at_time(node.args[side], after)));
      return true;
    }
  }
  return std::ranges::all_of(node.args, [&](const ExprRef& arg) {
    return (arg->type.kind == TypeKind::Boolean || !reads_clock(arg)) && collect_ranges(arg, before, after, ranges);
  });
}

}  // namespace

bool reads_clock(const ExprRef& expr) {
  return contains(expr, [](const Expr& part) { return part.call_of(Function::Clock) != nullptr; });
}

bool is_clock_only(const ExprRef& expr) {
  return reads_clock(expr) && !has_subquery(expr) && columns_read(expr).empty() && !is_volatile(expr) &&
         !has_free_variable(expr);
}

ExprRef at_time(const ExprRef& expr, Instant time) {
  if (!reads_clock(expr)) return expr;
  return substitute(
      expr, [&](const ExprRef& part) { return part->call_of(Function::Clock) != nullptr ? timestamp(time) : nullptr; });
}

PlanRef at_time(const PlanRef& plan, Instant time) {
  return Rewriter([&](const PlanRef& node) {
    return map_expressions(node, [&](const ExprRef& expr) { return at_time(expr, time); });
  })(plan);
}

Exprs clock_readings(const PlanRef& plan) {
  Exprs readings;
  const auto note = [&](const ExprRef& part) -> ExprRef {
    if (!reads_clock(part)) return part;
    if (!is_clock_only(part)) return nullptr;
    if (std::ranges::none_of(readings, [&](const ExprRef& known) { return equal(known, part); }))
      readings.push_back(part);
    return part;
  };
  for_each_node(plan, [&](const PlanRef& node) {
    for (const ExprRef& expr : expressions(*node)) substitute(expr, note);
  });
  return readings;
}

ExprRef any_moved(const Exprs& readings, Instant before, Instant after) {
  Exprs moved;
  for (const ExprRef& reading : readings) {
    if (reading->call_of(Function::Clock) != nullptr) return boolean(before != after);
    moved.push_back(differ(at_time(reading, before), at_time(reading, after)));
  }
  return any_of(moved);
}

ExprRef audit_expression(const PlanRef& plan, const Column& column) {
  const ExprRef value = uniform_value(plan, column.id);
  return value && reads_clock(value) ? value : nullptr;
}

ExprRef crossing_ranges(const ExprRef& predicate, Instant before, Instant after) {
  Exprs ranges;
  return collect_ranges(predicate, before, after, ranges) ? any_of(ranges) : nullptr;
}

}  // namespace firn::delta
