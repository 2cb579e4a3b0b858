#pragma once

#include <mutex>

#include "refresh/history/journal.h"

namespace firn::refresh {

/// Keeps the graph, and the journal's history of it, in step with the catalog. Safe to call from any thread.
class GraphKeeper {
 public:
  GraphKeeper(storage::Store& store, Journal& journal) : store_(store), journal_(journal) {}

  GraphRef current();
  /// Returns the graph of a catalog that may no longer be the current one.
  GraphRef of(const catalog::CatalogRef& catalog);
  /// Returns `graph`, unless a refresh has since changed the columns of one of `tables` or of a table upstream. It then
  /// returns a copy with the new columns, which are what downstream tables will find in the rows.
  GraphRef with_current_columns(const GraphRef& graph, const std::set<ObjectId>& tables);

  /// Suspends a table for its own reason, or resumes it with None, and spreads the effect downstream.
  void set_suspension(ObjectId table, catalog::SuspendReason reason);
  /// Makes each table's suspension agree with those upstream of it, after the graph has changed.
  void settle_suspensions() { set_suspension({}, catalog::SuspendReason::None); }

 private:
  storage::Store& store_;
  Journal& journal_;
  std::mutex mutex_;
  std::mutex suspension_mutex_;
  GraphRef graph_;
};

/// Commits one change of the catalog.
void edit_catalog(storage::Store& store, storage::CatalogEdit edit);

}  // namespace firn::refresh
