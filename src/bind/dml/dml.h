#pragma once

#include "bind/environment.h"
#include "bind/names.h"
#include "bind/scope.h"
#include "sql/statement.h"

// DML, as the plans that storage::Statement takes. Each plan fails on a value that its column cannot hold.
namespace firn::bind {

class Binder;

/// Where a DML statement is bound, and the table that its target resolved to.
struct DmlContext {
  const Names& names;
  Environment& environment;
  const catalog::Relation& table;
  /// If this is set, it binds the statement, and so collects what that reads.
  Binder* binder = nullptr;
};

/// Returns the rows to insert, with a column for each field.
plan::PlanRef bind_insert(const DmlContext& context, const sql::Insert& insert);
/// Does as `bind_insert`, from rows that have a column for each of `columns`.
plan::PlanRef bind_append(const DmlContext& context, const plan::PlanRef& rows, const sql::Identifiers& columns);

/// Binds the query of a multi-table INSERT. The plan ends with a column for each branch, which says whether a row takes
/// it.
Source bind_multi_source(const Names& names, Environment& environment, const sql::MultiInsert& insert);
/// Returns the rows for one INTO, with a column for each field. `rows` are some of those from `bind_multi_source`.
plan::PlanRef bind_into(const DmlContext& context, const Source& rows, const sql::MultiInsert::Into& into);

// These give changes: a row id, whether the row stays, and a column for each field.

/// With FROM, a last column counts the rows of FROM that each target row joined.
plan::PlanRef bind_update(const DmlContext& context, const sql::Update& update);
plan::PlanRef bind_delete(const DmlContext& context, const sql::Delete& statement);
/// Binds INSERT OVERWRITE ... DELETING WHERE.
plan::PlanRef bind_partial_overwrite(const DmlContext& context, const sql::Insert& insert);
/// If several source rows would change one target row, it fails, or with `pick_one` takes one of them.
plan::PlanRef bind_merge(const DmlContext& context, const sql::Merge& merge, bool pick_one);

/// Returns the DEFAULT of the table's field at this position, in its type.
plan::ExprRef bind_default(const DmlContext& context, std::size_t field);
/// Throws unless each field's DEFAULT is valid for it, and the CHECK constraints are valid too.
void check_defaults(const DmlContext& context);

}  // namespace firn::bind
