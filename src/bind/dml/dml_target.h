#pragma once

#include "bind/binder.h"
#include "bind/dml/dml.h"

namespace firn::bind {

/// The table that a DML statement writes: its fields by name, and the values that they may hold.
class DmlTarget {
 public:
  explicit DmlTarget(const DmlContext& context)
      : binder_(context.binder != nullptr ? *context.binder : own_binder_.emplace(context.names, context.environment)),
        table_(context.table) {}

  [[nodiscard]] Binder& binder() { return binder_; }
  [[nodiscard]] const std::vector<catalog::Field>& fields() const { return table_.fields; }
  /// Returns the table's rows, with the row id as the plan's first column.
  Source scan(const sql::Target& target);

  /// Returns a field's value in the rows of `scan` as it is stored, which a mask does not change.
  [[nodiscard]] plan::ExprRef stored_value(std::size_t field) const { return plan::ref(stored_.at(field)); }
  /// Returns the index of each named field, or of all if none is named. Throws unless there are `value_count` of them.
  [[nodiscard]] std::vector<std::size_t> fields_named(const sql::Identifiers& names, std::size_t value_count,
                                                      Location location) const;
  // These three return a value in the field's type.
  plan::ExprRef convert(std::size_t field, const plan::ExprRef& value, Location location);
  plan::ExprRef default_of(std::size_t field);
  /// Binds a value for the field. `expr` may be DEFAULT.
  plan::ExprRef bind_value(std::size_t field, const sql::Expr& expr, const Scope& scope);

  /// Returns the statement's plan: `before`, a value for each field, then `after`. It fails on a NULL in a NOT NULL
  /// field, or a broken CHECK constraint, in a row for which `stays` is true.
  [[nodiscard]] plan::PlanRef output(const plan::PlanRef& rows, const plan::Exprs& before, const plan::Exprs& values,
                                     const plan::Exprs& after = {}, const plan::ExprRef& stays = plan::boolean(true));
  /// Does as `output` for a part of a larger plan, which the caller passes to Binder::finish.
  [[nodiscard]] plan::PlanRef checked_rows(const plan::PlanRef& rows, const plan::Exprs& before,
                                           const plan::Exprs& values, const plan::Exprs& after = {},
                                           const plan::ExprRef& stays = plan::boolean(true));

 private:
  /// Returns an expression that gives `value`, but fails if `row`, which has a column for each of `values`, breaks a
  /// CHECK constraint.
  plan::ExprRef checked(plan::ExprRef value, const plan::Columns& row, const plan::Exprs& values,
                        const plan::ExprRef& stays);
  /// Returns whether a CHECK constraint's outcome reveals a stored value: it compares one with a new value, or may
  /// quote one.
  [[nodiscard]] bool tells_of_stored_values(const plan::ExprRef& check, const plan::Columns& row,
                                            const plan::Exprs& values) const;

  std::optional<Binder> own_binder_;
  Binder& binder_;
  const catalog::Relation& table_;
  plan::Columns stored_;
  plan::ColumnSet scanned_;
  std::map<std::size_t, plan::ExprRef> defaults_;
};

/// Adds columns to the rows: each row's number and the count of rows within its value of `row_id`, and then a count of
/// each of `counted`.
plan::PlanRef number_matches(const plan::PlanRef& rows, const plan::Column& row_id, const plan::Ordering& order,
                             const plan::Columns& counted);

}  // namespace firn::bind
