#include "connectors/login.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "access/secrets.h"
#include "base/uuid.h"
#include "catalog/access.h"
#include "catalog/sources.h"

namespace firn::connectors {

Login login_of(storage::Store& store, const catalog::Catalog& catalog, const catalog::Connector& connector) {
  const std::optional<catalog::Reference>& reference = connector.endpoint.secret;
  if (!reference) return {connector.endpoint, connector.endpoint.option("USER")};
  const auto* secret = catalog::resolve<catalog::Secret>(catalog, *reference);
  if (secret == nullptr) {
    throw Error(errc::kNoSuchObject, fmt::format("The secret {} was dropped. Create it again, or set another SECRET.",
                                                 catalog::display_name(reference->name)));
  }
  access::Credential credential = access::read_secret(store, {catalog, {connector.owner}}, *secret);
  if (credential.type != "PASSWORD") {
    throw Error(errc::kInvalidValue,
                fmt::format("The secret {} must have TYPE = PASSWORD.", catalog::display_name(secret->name)));
  }
  return {connector.endpoint, std::move(credential.username), std::move(credential.value)};
}

std::vector<std::string> list_option(const catalog::Endpoint& endpoint, const std::string& name) {
  return nlohmann::json::parse(endpoint.option(name, "[]")).get<std::vector<std::string>>();
}

std::string new_token() {
  std::string token = "firn_" + random_uuid();
  std::erase(token, '-');
  return token;
}

}  // namespace firn::connectors
