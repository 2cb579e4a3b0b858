#pragma once

// The binder's entry points for queries. Binding resolves names and types, and turns syntax into a plan.

#include "bind/definition.h"
#include "bind/environment.h"
#include "bind/names.h"
#include "sql/query.h"

namespace firn::bind {

struct BoundQuery {
  plan::PlanRef plan;
  /// There is a field for each column of the plan, with ids from 1. A bare NULL is a VARCHAR.
  std::vector<catalog::Field> fields;
  std::vector<Dependency> dependencies;
};

/// Binds a query whose rows go to the user.
BoundQuery bind_result(const Names& names, Environment& environment, const sql::Query& query);
/// Binds the query of CREATE TABLE AS. It takes its names, and any types, from `declared` unless that is empty.
BoundQuery bind_new_table(const Names& names, Environment& environment, const sql::Query& query,
                          const std::vector<catalog::Field>& declared);
/// Binds the query of a view, which need not be in the catalog.
BoundQuery bind_view(const Names& names, Environment& environment, const catalog::Relation& view);

/// Binds an expression of a script. Returns null if its value takes more than the environment's variables and clock.
plan::ExprRef bind_plain_expression(const Names& names, Environment& environment, const sql::Expr& expr);
/// Binds a table's or view's rows, now or `at` a past instant, without its own policies.
plan::PlanRef bind_origin(const Names& names, Environment& environment, const catalog::Relation& relation,
                          const std::optional<sql::TimePoint>& at);
/// Does the same for a table with ROW_TIMESTAMP, and adds each row's commit time as a last column.
plan::PlanRef bind_origin_with_commit_times(const Names& names, Environment& environment,
                                            const catalog::Relation& table, const std::optional<sql::TimePoint>& at);
/// Returns the instant that AT or BEFORE names.
Instant bind_instant(const Names& names, Environment& environment, const sql::TimePoint& point);
/// Throws if two fields have the same name.
void check_distinct_names(const std::vector<catalog::Field>& fields);

}  // namespace firn::bind
