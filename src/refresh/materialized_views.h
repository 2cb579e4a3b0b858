// A materialized view keeps its rows in a hidden dynamic table, which has no schedule and is refreshed when a query
// finds it behind. A query reads those rows only if they provably equal what the view's own plan would give it.
#pragma once

#include "refresh/dynamic_tables.h"

namespace firn::refresh {

/// Returns the hidden table for a view, as `DynamicTables::create` takes it.
catalog::Relation new_materialization(storage::Store& store, const catalog::Relation& view);

/// Creates the view's hidden table if there is none, and refreshes it. A failure is not reported, since it only makes
/// queries compute the view themselves.
void materialize(storage::Store& store, DynamicTables& tables, ObjectId view, const Watch& watch);

struct Materialized {
  /// This is null unless the stored rows can stand in for the query. It has the query's columns.
  plan::PlanRef rows;
  /// Whether they could after `materialize`.
  bool is_behind = false;
};

/// `query` is the view's plan as the statement has bound it, with its reader's policies, time zone and clock.
Materialized find_materialized(storage::Store& store, const DynamicTables& tables, storage::Statement& statement,
                               const catalog::Relation& view, const plan::PlanRef& query);

/// Returns when the first commit was made that the hidden table has not read, if there is one.
std::optional<Instant> first_unread_commit(storage::Store& store, const DynamicTables& tables, ObjectId table);

}  // namespace firn::refresh
