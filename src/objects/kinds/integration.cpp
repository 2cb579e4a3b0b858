#include "objects/kinds/integration.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "files/format.h"
#include "objects/schema_objects.h"
#include "sql/lexer.h"

namespace firn::session {
namespace {

using catalog::Integration;

constexpr std::string_view kCloudProperties =
    "STORAGE_PROVIDER STORAGE_AWS_ROLE_ARN STORAGE_AWS_EXTERNAL_ID STORAGE_AWS_OBJECT_ACL AZURE_TENANT_ID "
    "USE_PRIVATELINK_ENDPOINT";

void apply_option(Integration& integration, const sql::Option& option) {
  const auto locations = [&] { return option.value ? files::list_items(*option.value) : std::vector<std::string>{}; };
  if (option.name == "COMMENT") {
    integration.comment = option.value.value_or("");
  } else if (option.name == "ENABLED") {
    integration.enabled = flag_of(option, true);
  } else if (option.name == "STORAGE_ALLOWED_LOCATIONS") {
    integration.allowed = locations();
  } else if (option.name == "STORAGE_BLOCKED_LOCATIONS") {
    integration.blocked = locations();
  } else if (option.name == "TYPE") {
    if (!same_ignoring_case(option.value.value_or(""), "EXTERNAL_STAGE")) throw invalid_value(option, "EXTERNAL_STAGE");
  } else if (!is_one_of(option.name, kCloudProperties)) {
    throw invalid_property(option, "INTEGRATION",
                           "COMMENT ENABLED STORAGE_ALLOWED_LOCATIONS STORAGE_BLOCKED_LOCATIONS");
  } else if (option.value) {
    integration.properties[option.name] = *option.value;
  } else {
    integration.properties.erase(option.name);
  }
}

void apply_options(Integration& integration, const sql::Options& options) {
  for (const sql::Option& option : options) apply_option(integration, option);
  if (!integration.allowed.empty()) return;
  throw compilation_error(errc::kInvalidValue, "A storage integration needs STORAGE_ALLOWED_LOCATIONS.");
}

}  // namespace

bool covers(const std::vector<std::string>& locations, const std::string& url) {
  return std::ranges::any_of(locations, [&](const std::string& location) {
    return location == "*" || (url + '/').starts_with(location.ends_with('/') ? location : location + '/');
  });
}

Result create_integration(const Run& run, const sql::Create& create) {
  Integration integration{new_object(run, bind::simple_name(create.name), {})};
  apply_options(integration, create.options);
  return add_to_schema(run, create, integration);
}

Result alter_integration(const Run& run, const sql::Alter& alter) {
  if (alter.action != sql::Alter::Action::Set) throw sql::unsupported("ALTER INTEGRATION, other than SET and UNSET");
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    Integration integration = run.state.names(catalog, "ALTER INTEGRATION").integration(alter.names.front());
    apply_options(integration, alter.options);
    catalog.put(std::move(integration));
  });
  return status();
}

bind::Table list_integrations(const bind::Names& names) {
  Listing rows("name type category enabled comment created_on:time");
  for (const Integration* integration : names.all<Integration>()) {
    rows.add(object_cells(*integration),
             {{"type", "EXTERNAL_STAGE"}, {"category", "STORAGE"}, {"enabled", true_false(integration->enabled)}});
  }
  return rows.take();
}

bind::Table describe_integration(const Integration& integration) {
  Listing rows("property property_type property_value property_default");
  const auto add = [&](const std::string& name, const char* type, const std::string& value, const char* usual) {
    rows.add({{"property", name}, {"property_type", type}, {"property_value", value}, {"property_default", usual}});
  };
  add("ENABLED", "Boolean", true_false(integration.enabled), "true");
  add("STORAGE_ALLOWED_LOCATIONS", "List", join_text(integration.allowed, ","), "[]");
  add("STORAGE_BLOCKED_LOCATIONS", "List", join_text(integration.blocked, ","), "[]");
  for (const auto& [name, value] : integration.properties) add(name, "String", value, "");
  add("COMMENT", "String", integration.comment, "");
  return rows.take();
}

void check_integration(const catalog::Catalog& catalog, const catalog::Stage& stage, const std::string& url) {
  const auto* integration = catalog.find<Integration>({}, stage.storage_integration);
  if (integration == nullptr) return;
  if (!integration->enabled)
    throw catalog::not_authorized(fmt::format("Integration {} is disabled.", integration->name));
  if (covers(integration->allowed, url) && !covers(integration->blocked, url)) return;
  throw catalog::not_authorized(fmt::format("Location '{}' is not allowed by integration {}.", url, integration->name));
}

}  // namespace firn::session
