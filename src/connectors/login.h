// What it takes to connect to another system.
#pragma once

#include "storage/store.h"

namespace firn::connectors {

struct Login {
  catalog::Endpoint endpoint;
  std::string user;
  /// It must reach no result, error or log.
  std::string password;
};

/// Reads the connector's secret with the rights of its owner. Throws if it is gone, or the owner may not read it.
Login login_of(storage::Store& store, const catalog::Catalog& catalog, const catalog::Connector& connector);

/// Returns the items of an option that is a list, or none if it is not set.
std::vector<std::string> list_option(const catalog::Endpoint& endpoint, const std::string& name);

/// Returns a new value for Connector::token, which every system takes as a name.
std::string new_token();

}  // namespace firn::connectors
