#pragma once

#include <functional>
#include <map>

#include "plan/plan.h"

// Generic walks over plans, so that a pass names only the nodes it cares about.
namespace firn::plan {

using PlanMap = std::function<PlanRef(const PlanRef&)>;
using ExprMap = std::function<ExprRef(const ExprRef&)>;

/// Returns a node's inputs, left to right. The plans of its subqueries are not among them.
std::vector<PlanRef> inputs(const Plan& plan);
/// Rebuilds the node over `replace(input)`. Columns that an input gains pass through where the node allows.
PlanRef map_inputs(const PlanRef& plan, const PlanMap& replace);

/// Returns the expressions that a node evaluates.
Exprs expressions(const Plan& plan);
PlanRef map_expressions(const PlanRef& plan, const ExprMap& replace);
/// Returns the expression with `replace(plan)` in each of its subqueries.
ExprRef map_subqueries(const ExprRef& expr, const PlanMap& replace);

/// Calls `visit` once for each node, those of subqueries included, inputs first.
void for_each_node(const PlanRef& plan, const std::function<void(const PlanRef&)>& visit);
bool any_node(const PlanRef& plan, const std::function<bool(const Plan&)>& test);

/// Applies a rule to every node, inputs and subqueries first. A node that several share is rewritten once and stays
/// shared, also from one call to the next.
class Rewriter {
 public:
  explicit Rewriter(PlanMap rule) : rule_(std::move(rule)) {}
  PlanRef operator()(const PlanRef& plan);

 private:
  PlanMap rule_;
  std::map<PlanRef, PlanRef> done_;
};

ColumnSet ids_of(const Columns& columns);
/// Returns the columns that an expression reads, with those its subqueries take from outside.
ColumnSet columns_read(const ExprRef& expr);
/// Returns the columns that a node itself reads from its inputs or from outside.
ColumnSet columns_read(const Plan& plan);
/// Returns the columns that a plan takes from an enclosing query. Empty unless it is correlated.
ColumnSet outer_columns(const PlanRef& plan);
bool reads_only(const ExprRef& expr, const ColumnSet& columns);
bool reads_any(const ExprRef& expr, const ColumnSet& columns);
/// Returns the expression with columns replaced, inside its subqueries too.
ExprRef replace_columns(const ExprRef& expr, const std::map<ColumnId, ExprRef>& replacements);

/// Returns whether each row's frame is its whole partition.
bool spans_partition(const WindowCall& call);
/// Returns the value of a literal that is a whole number. A very large one is cut to kEndlessRows.
std::optional<std::int64_t> whole_number(const ExprRef& expr);

bool has_subquery(const ExprRef& expr);
/// Returns whether the expression calls a function in Python or JavaScript, outside its subqueries.
bool calls_user_code(const ExprRef& expr);
bool is_volatile(const ExprRef& expr);
bool is_volatile(const PlanRef& plan);
/// Returns whether every value of one type has a value in the other, so that a cast cannot fail.
bool is_widening(const Type& from, const Type& to);
/// Returns whether the expression raises an error on some rows and not on others, so that it matters which rows it
/// meets. A sum or product past 38 digits does not count.
bool can_fail(const ExprRef& expr);

}  // namespace firn::plan
