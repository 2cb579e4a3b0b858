#include "refresh/refresh.h"

#include <fmt/core.h>

#include "base/error.h"
#include "catalog/access.h"
#include "refresh/custom_refresher.h"
#include "refresh/refresher.h"

namespace firn::refresh {

std::unique_ptr<Refresh> decide_refresh(storage::Store& store, Journal& journal, Request request,
                                        RefreshRecord& record) {
  if (request.node->table.is_custom_incremental())
    return std::make_unique<CustomRefresher>(store, journal, std::move(request), record);
  return std::make_unique<Refresher>(store, journal, std::move(request), record);
}

const catalog::Warehouse& warehouse_for(const Node& node, const catalog::Catalog& catalog, bool initializes) {
  // As in Snowflake, a materialized view is kept up to date without a warehouse of the user's.
  static const catalog::Warehouse kServerless;
  if (node.table.is_hidden()) return kServerless;
  const catalog::DynamicSettings& settings = node.table.dynamic();
  const std::string& first = settings.initialization_warehouse;
  const std::string& name = initializes && !first.empty() ? first : settings.warehouse;
  const catalog::Warehouse* warehouse = catalog.find_warehouse(name);
  if (warehouse == nullptr) {
    throw Error(errc::kWarehouseMissing,
                fmt::format("Dynamic Table '{}' could not be refreshed because warehouse '{}' is missing.",
                            node.name.qualified, name));
  }
  catalog::Access(catalog, {node.table.owner}).require(*warehouse, catalog::kUsage);
  return *warehouse;
}

}  // namespace firn::refresh
