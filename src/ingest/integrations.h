// How a storage integration limits the URLs of its stages.
#pragma once

#include "catalog/catalog.h"

namespace firn::ingest {

/// Whether the URL is at or below one of the locations.
bool covers(const std::vector<std::string>& locations, const std::string& url);

/// Throws unless the stage's integration is enabled and allows `url`. An integration that was never created allows
/// every URL, since a script often leaves its creation to an administrator.
void check_integration(const catalog::Catalog& catalog, const catalog::Stage& stage, const std::string& url);

}  // namespace firn::ingest
