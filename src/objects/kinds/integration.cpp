// Storage integrations. Their credentials go unused, but they limit the URLs of stages.
#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "files/format.h"
#include "objects/authorize.h"
#include "objects/clone.h"
#include "objects/describe.h"
#include "objects/descriptor.h"
#include "objects/lifecycle.h"
#include "objects/show.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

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

Result create_integration(const StatementContext& ctx, const sql::Create& create) {
  Integration integration{new_object(ctx, bind::simple_name(create.name), {})};
  apply_options(integration, create.options);
  return add_object(ctx, create, integration);
}

Result alter_integration(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action != sql::Alter::Action::Set) throw sql::unsupported("ALTER INTEGRATION, other than SET and UNSET");
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    Integration integration =
        ctx.state.names(catalog, "ALTER INTEGRATION").object<catalog::Integration>(alter.names.front());
    apply_options(integration, alter.options);
    catalog.put(std::move(integration));
  });
  return status();
}

bind::Table show_integrations(const ShowRequest& request) {
  const bind::Names& names = request.names;
  Listing rows("name type category enabled comment created_on:time");
  for (const Integration* integration : names.all<Integration>()) {
    rows.add(object_cells(*integration),
             {{"type", "EXTERNAL_STAGE"}, {"category", "STORAGE"}, {"enabled", true_false(integration->enabled)}});
  }
  return rows.take();
}

bind::Table describe_integration(const DescribeRequest& request) {
  const auto& integration = request.names.object<Integration>(request.name);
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

}  // namespace

constexpr Descriptor kIntegrationDescriptor{
    .privileges = Privileges{"USAGE", "USE_ANY_ROLE"},
    .runs_as_owner = false,
    .find = find_object<catalog::Integration>,
    .authorize_create = takes_nothing_more,
    .create = create_integration,
    .authorize_alter = takes_ownership,
    .alter = alter_integration,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_with_usage,
    .clone = clone_unchanged,
    .show = show_integrations,
    .describe = describe_integration,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
