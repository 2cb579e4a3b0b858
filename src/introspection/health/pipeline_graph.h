// The table function PIPELINE_GRAPH, which says what feeds what, from the sources to the sinks.
#pragma once

#include <map>
#include <mutex>

#include "bind/definition.h"
#include "bind/environment.h"
#include "execution/session_state.h"

namespace firn::introspection {

/// Remembers what the views of one catalog read, since the console asks every second. Safe to call from any thread.
class ViewInputs {
 public:
  /// Returns nothing if the view does not bind as a dynamic table's input would.
  std::optional<std::vector<bind::Dependency>> of(const catalog::CatalogRef& catalog, const catalog::Relation& view);

 private:
  std::mutex mutex_;
  catalog::CatalogRef catalog_;
  std::map<ObjectId, std::optional<std::vector<bind::Dependency>>> known_;
};

bind::TableFunction pipeline_graph_function(const execution::SessionState& state, ViewInputs& views);

}  // namespace firn::introspection
