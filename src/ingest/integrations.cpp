#include "ingest/integrations.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/access.h"

namespace firn::ingest {

using catalog::Integration;

bool covers(const std::vector<std::string>& locations, const std::string& url) {
  return std::ranges::any_of(locations, [&](const std::string& location) {
    return location == "*" || (url + '/').starts_with(location.ends_with('/') ? location : location + '/');
  });
}

void check_integration(const catalog::Catalog& catalog, const catalog::Stage& stage, const std::string& url) {
  const auto* integration = catalog.find<Integration>({}, stage.storage_integration);
  if (integration == nullptr) return;
  if (!integration->enabled)
    throw catalog::not_authorized(fmt::format("Integration {} is disabled.", integration->name));
  if (covers(integration->allowed, url) && !covers(integration->blocked, url)) return;
  throw catalog::not_authorized(fmt::format("Location '{}' is not allowed by integration {}.", url, integration->name));
}

}  // namespace firn::ingest
