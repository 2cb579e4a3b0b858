#pragma once

#include "catalog/catalog.h"
#include "storage/store.h"

// What CHANGES gives in the statement of REFRESH USING.
namespace firn::refresh {

/// The versions between which one refresh reads a table's changes.
struct ChangeSpan {
  /// This is empty if nothing has been read yet, so that every row is an insert.
  std::optional<storage::Version> from;
  storage::Version to;
};
using ChangeSpans = std::map<ObjectId, ChangeSpan>;

/// Returns the changes of `source`, whose plan is `rows`, in the form that bind::Past gives.
plan::PlanRef changes_within(storage::Store& store, const catalog::Catalog& catalog, const ChangeSpans& spans,
                             const plan::PlanRef& rows, const catalog::Relation& source, bool append_only);

/// Throws if the table's statement asks for the changes of a view that cannot give them.
void check_changes_are_readable(const catalog::Catalog& catalog, const catalog::Relation& table);

}  // namespace firn::refresh
