#pragma once

#include <memory>

#include "catalog/access.h"
#include "refresh/history/history.h"
#include "storage/store.h"

// What a table's next refresh would do, for EXPLAIN CHANGES.
namespace firn::refresh {

class Graph;
class Journal;

struct Prediction {
  catalog::RefreshMode mode{};
  std::string mode_reason;
  /// This is None for a table that is yet to be created, and for a refresh that would fail.
  RefreshAction action{};
  std::string reinit_reason;
  /// The refresh's error, as far as the reader may see it. It is empty if none is expected.
  std::string failure;
};

/// Makes the decision of a manual refresh that starts now, without running it. The graph may be of a catalog that is
/// not committed. With `caught_up`, the table is taken to have read all the changes so far.
Prediction predict_refresh(storage::Store& store, Journal& journal, const std::shared_ptr<const Graph>& graph,
                           ObjectId table, const catalog::Access& reader, bool caught_up = false);

}  // namespace firn::refresh
