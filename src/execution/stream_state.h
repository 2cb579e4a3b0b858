// What a stream reads, how far it has read, and whether it is stale.
#pragma once

#include "catalog/catalog.h"
#include "plan/plan.h"
#include "storage/store.h"

namespace firn::execution {

/// Returns the tables that a table's or view's plan reads. Throws if the plan's changes cannot be derived.
std::vector<ObjectId> tables_with_changes(const plan::PlanRef& rows);

/// Returns a text that changes when a relation or function under the view is replaced. It is empty for a table.
std::string definitions_under(const catalog::Catalog& catalog, const catalog::Relation& source);

struct StreamState {
  Instant offset;
  bool consumed = false;
  /// When the stream goes stale if nothing consumes it. Changes that it has yet to read are kept until then.
  Instant stale_after;
  /// Why the stream is stale. It is empty if the stream is not.
  std::string stale_because;
  /// What `stale_after` would be if a table had changed right after the offset.
  Instant fresh_until = Instant::max();
};

StreamState state_of_stream(storage::Store& store, const catalog::Catalog& catalog, const catalog::Relation& stream);

/// Returns the error for a view whose changes cannot be derived.
Error no_changes(std::string_view reason);

}  // namespace firn::execution
