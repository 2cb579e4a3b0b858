#pragma once

#include <map>
#include <tuple>

#include "execution/binds/values.h"
#include "plan/plan.h"
#include "sql/expr.h"

namespace firn::execution {

/// Lets a statement be bound once for all the rows of its arrays. Each placeholder of an array is bound as a column
/// that the plan takes from outside, and `for_all_rows` then gives the plan a scan that supplies those columns.
class BindColumns {
 public:
  explicit BindColumns(std::size_t rows) : rows_(rows) {}

  /// The array must outlive this object and its plans.
  void add(const std::string& key, const BindArray& array, ArrayDecoder decoder);
  [[nodiscard]] bool has(const sql::Identifier& variable) const;
  /// Returns the column of a placeholder for which `has` is true.
  plan::ExprRef column_of(const sql::Identifier& variable);

  /// Returns the kind of date or time that the plan converts each array's text to, by key. Other arrays are left out.
  [[nodiscard]] std::map<std::string, TypeKind> time_targets(const plan::PlanRef& plan) const;
  /// A column has one type where literals each have their own, so text would be rounded on its way into arithmetic,
  /// and numbers padded with zeros on their way into text. This gives each placeholder that the plan only converts in
  /// one of those ways a type that loses and adds nothing. The statement must then be bound again.
  void fit_types(const plan::PlanRef& plan);

  /// Returns a plan that evaluates `plan` for each row of the arrays, or null unless it only projects and filters
  /// VALUES.
  [[nodiscard]] plan::PlanRef for_all_rows(const plan::PlanRef& plan) const;

 private:
  struct Source {
    std::string key;
    const BindArray* array = nullptr;
    ArrayDecoder decoder;
  };

  [[nodiscard]] const Source* find(const sql::Identifier& variable) const;
  [[nodiscard]] plan::ColumnSet column_ids() const;
  [[nodiscard]] plan::Columns columns_among(const plan::ColumnSet& ids) const;
  /// Works like `for_all_rows`, but the result has the columns `carried` too, and may have others.
  [[nodiscard]] plan::PlanRef expand(const plan::PlanRef& plan, const plan::Columns& carried) const;
  [[nodiscard]] plan::PlanRef over_scan(const plan::Exprs& values) const;

  std::size_t rows_;
  std::map<std::string, Source> arrays_;
  /// Each placeholder has its own column, by name, line and position, since one array may be wanted in different types.
  std::map<std::tuple<std::string, int, int>, plan::ColumnId> placeholders_;
  std::map<plan::ColumnId, Source> columns_;
};

}  // namespace firn::execution
