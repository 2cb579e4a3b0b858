#pragma once

#include "refresh/history/journal.h"
#include "storage/statement.h"

// One refresh of a dynamic table of either kind: one that a query defines, or a custom incremental one.
namespace firn::refresh {

/// One table to refresh at one timestamp, after everything upstream of it.
struct Request {
  GraphRef graph;
  NodeRef node;
  storage::ReadPoint read_point;
  /// If the table is being created, this adds it to the catalog in the same commit as its rows.
  storage::CatalogEdit create;
  /// Whether this is a step within a longer refresh, to the last commit before some rows froze. A step has no history
  /// row.
  bool is_step = false;
  /// Whether a later refresh of the wave reads this one, and can sync for both.
  bool is_followed = false;
};

class Refresh {
 public:
  virtual ~Refresh() = default;

  [[nodiscard]] virtual bool needs_warehouse() const = 0;
  [[nodiscard]] virtual bool initializes() const = 0;
  /// Commits rows, hidden state, positions and history together, or throws and leaves all as it was.
  virtual void run(const Watch& watch) = 0;
};

/// Decides from metadata what the refresh will do, and changes nothing. `record` is filled in now, and as the refresh
/// runs. Throws if the table cannot be refreshed.
std::unique_ptr<Refresh> decide_refresh(storage::Store& store, Journal& journal, Request request,
                                        RefreshRecord& record);

/// Returns the warehouse that a refresh runs in. Throws if it is missing, or if the table's owner may not use it.
const catalog::Warehouse& warehouse_for(const Node& node, const catalog::Catalog& catalog, bool initializes);

}  // namespace firn::refresh
