#pragma once

#include <map>

#include "plan/build.h"
#include "plan/traverse.h"

// Small pieces of relational algebra that several passes and rules share.
namespace firn::delta {

using Replacements = std::map<plan::ColumnId, plan::ExprRef>;

/// Whether compared columns can be NULL. Where they cannot, a plain equality is quicker.
enum class Nulls : std::uint8_t { Possible, Absent };

/// A plan under fresh column ids, so that it can be joined with its original.
struct Copy {
  explicit Copy(const plan::PlanRef& original) : Copy(original, original->columns) {}
  /// Copies only these columns.
  Copy(const plan::PlanRef& original, const plan::Columns& columns);

  /// Returns the copy's counterpart of a column of the original.
  [[nodiscard]] plan::ExprRef operator[](const plan::Column& column) const { return replacements.at(column.id); }
  /// Returns the condition that the original and the copy agree on `columns`, where NULL matches NULL.
  [[nodiscard]] plan::ExprRef same(const plan::Columns& columns, Nulls nulls = Nulls::Possible) const;

  plan::PlanRef plan;
  Replacements replacements;
};

/// `matching` returns the rows of `rows` that agree on `columns` with some row of `others`, and `without` returns the
/// rest. Both plans have those columns under the same ids.
plan::PlanRef matching(const plan::PlanRef& rows, const plan::PlanRef& others, const plan::Columns& columns,
                       Nulls nulls = Nulls::Possible);
plan::PlanRef without(const plan::PlanRef& rows, const plan::PlanRef& others, const plan::Columns& columns,
                      Nulls nulls = Nulls::Possible);
/// Returns the UNION ALL of `parts`, each of which has `columns` by id.
plan::PlanRef stack(const std::vector<plan::PlanRef>& parts, const plan::Columns& columns);

/// Maps each column of a projection to its expression.
Replacements definitions_of(const plan::Plan& project);
/// Maps each column of a union to the branch's column in the same position.
Replacements columns_in_branch(const plan::Plan& all, const plan::Plan& branch);
plan::Assignments assignments_of(const plan::Plan& project);
plan::Column column_of(const plan::ExprRef& reference);
plan::ExprRef differ(plan::ExprRef a, plan::ExprRef b);
/// Strips a cast that only widens a value. The value is the same at any precision, so the cast that made two numbers
/// comparable need not hide a column.
plan::ExprRef without_widening(const plan::ExprRef& expr);
/// Maps each column to NULL, which is its value in a row that an outer join pads.
Replacements nulls_for(const plan::Columns& columns);

/// A conjunct of a join's condition that equates an expression of one side with one of the other.
struct Equality {
  plan::ExprRef first, second;
  bool null_safe = false;

  [[nodiscard]] plan::ExprRef test() const;
};
std::optional<Equality> as_equality(const plan::ExprRef& conjunct, const plan::ColumnSet& first,
                                    const plan::ColumnSet& second);

/// A conjunct of a join's condition that says an expression of one side is above or below one of the other.
struct Inequality {
  plan::ExprRef first, second;
  bool first_is_above = false;
  bool is_strict = false;

  /// Returns the same comparison of two other values.
  [[nodiscard]] plan::ExprRef test(plan::ExprRef own, plan::ExprRef other) const;
};
/// Returns nothing for a comparison that can fail, or whose values have no plain order.
std::optional<Inequality> as_inequality(const plan::ExprRef& conjunct, const plan::ColumnSet& first,
                                        const plan::ColumnSet& second);

/// A join's condition that is nothing but equalities, at most one inequality, and tests of its first side alone. Of the
/// rows of the second side that have one key, one can then stand for all.
struct SimpleMatch {
  std::vector<Equality> keys;
  std::optional<Inequality> bound;

  static std::optional<SimpleMatch> of(const plan::ExprRef& on, const plan::Columns& first,
                                       const plan::Columns& second);
};

/// Returns whether the plan is filters and projections over one scan.
bool is_one_scan(const plan::PlanRef& plan);
plan::Ordering reversed(plan::Ordering order);
plan::Columns columns_of(const plan::Ordering& order);

/// This is thrown if a query cannot be refreshed incrementally. The message says why, as a sentence.
struct NoRule : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace firn::delta
