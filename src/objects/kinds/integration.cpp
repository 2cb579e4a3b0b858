// Storage integrations limit the URLs of stages, and their credentials go unused. Notification integrations say where
// tasks/notifier.h delivers.
#include "objects/kinds/integration.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "files/format.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "tasks/notifier.h"
#include "types/json.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Integration;

constexpr std::string_view kCloudProperties =
    "STORAGE_PROVIDER STORAGE_AWS_ROLE_ARN STORAGE_AWS_EXTERNAL_ID STORAGE_AWS_OBJECT_ACL AZURE_TENANT_ID "
    "USE_PRIVATELINK_ENDPOINT";

constexpr std::string_view kWebhookProperties = "WEBHOOK_URL WEBHOOK_SECRET WEBHOOK_BODY_TEMPLATE WEBHOOK_HEADERS";
constexpr std::string_view kEmailProperties = "ALLOWED_RECIPIENTS DEFAULT_RECIPIENTS DEFAULT_SUBJECT";
constexpr std::string_view kQueueProperties =
    "DIRECTION NOTIFICATION_PROVIDER AWS_SNS_TOPIC_ARN AWS_SNS_ROLE_ARN GCP_PUBSUB_TOPIC_NAME "
    "GCP_PUBSUB_SUBSCRIPTION_NAME AZURE_EVENT_GRID_TOPIC_ENDPOINT AZURE_STORAGE_QUEUE_PRIMARY_URI AZURE_TENANT_ID "
    "USE_PRIVATELINK_ENDPOINT";

std::string type_of_integration(const Integration& integration) {
  return integration.notifies() ? integration.notification_type : "EXTERNAL_STAGE";
}

/// Returns the properties of the integration's type that are only kept and shown.
std::string_view unused_properties(const Integration& integration) {
  if (!integration.notifies()) return kCloudProperties;
  if (integration.is_webhook()) return "";
  return integration.notification_type == "EMAIL" ? kEmailProperties : kQueueProperties;
}

void apply_webhook_option(catalog::Webhook& webhook, const sql::Option& option, const bind::Names& names) {
  if (!names.access().has_role(catalog::kAccountAdmin)) {
    throw catalog::not_authorized(
        fmt::format("Insufficient privileges to set {}. Only ACCOUNTADMIN can make Firn contact a host.", option.name));
  }
  if (option.name == "WEBHOOK_URL") {
    webhook.url = option.value.value_or("");
  } else if (option.name == "WEBHOOK_BODY_TEMPLATE") {
    webhook.body_template = option.value.value_or("");
  } else if (option.name == "WEBHOOK_HEADERS") {
    webhook.headers.clear();
    for (const auto& [name, value] : json::members(option.value.value_or("{}")))
      webhook.headers[name] = json::unquote(value);
  } else if (option.is_string) {
    // The error does not quote the string, which may be the secret's value.
    throw compilation_error(errc::kInvalidValue, "WEBHOOK_SECRET takes the name of a secret, without quotes.");
  } else {
    const auto* secret = option.value ? &names.object<catalog::Secret>(sql::parse_name(*option.value)) : nullptr;
    webhook.secret_schema = secret != nullptr ? secret->parent : ObjectId{};
    webhook.secret_name = secret != nullptr ? secret->name : "";
  }
}

/// Another role may take locations off an administrator's list, but those that it adds only limit stages' URLs.
void approve_locations(Integration& integration, const catalog::Access& access) {
  if (access.has_role(catalog::kAccountAdmin)) integration.approved = integration.allowed;
  std::erase_if(integration.approved,
                [&](const std::string& location) { return std::ranges::count(integration.allowed, location) == 0; });
}

void apply_option(Integration& integration, const sql::Option& option, const bind::Names& names) {
  constexpr std::string_view kLocations = "STORAGE_ALLOWED_LOCATIONS STORAGE_BLOCKED_LOCATIONS";
  if (option.name == "COMMENT") {
    integration.comment = option.value.value_or("");
  } else if (option.name == "ENABLED") {
    integration.enabled = flag_of(option, true);
  } else if (option.name == "TYPE") {
    if (word_of(option) != type_of_integration(integration))
      throw invalid_value(option, type_of_integration(integration));
  } else if (!integration.notifies() && is_one_of(option.name, kLocations)) {
    (option.name == "STORAGE_ALLOWED_LOCATIONS" ? integration.allowed : integration.blocked) =
        option.value ? files::list_items(*option.value) : std::vector<std::string>{};
    if (option.name == "STORAGE_ALLOWED_LOCATIONS") approve_locations(integration, names.access());
  } else if (integration.is_webhook() && is_one_of(option.name, kWebhookProperties)) {
    apply_webhook_option(integration.webhook, option, names);
  } else if (!is_one_of(option.name, unused_properties(integration))) {
    const std::string_view own = integration.is_webhook() ? kWebhookProperties : unused_properties(integration);
    throw invalid_property(option, "INTEGRATION",
                           fmt::format("COMMENT ENABLED {}", integration.notifies() ? own : kLocations));
  } else if (option.value) {
    integration.properties[option.name] = *option.value;
  } else {
    integration.properties.erase(option.name);
  }
}

void apply_options(const StatementContext& ctx, const catalog::Catalog& catalog, Integration& integration,
                   const sql::Options& options) {
  const bind::Names names = ctx.state.names(catalog, "SELECT");
  for (const sql::Option& option : options) apply_option(integration, option, names);
  if (!integration.notifies() && integration.allowed.empty())
    throw compilation_error(errc::kInvalidValue, "A storage integration needs STORAGE_ALLOWED_LOCATIONS.");
  if (!integration.is_webhook()) return;
  if (integration.webhook.url.empty())
    throw compilation_error(errc::kMissingOption, "Missing option(s): [WEBHOOK_URL]");
  if (find_option(options, kWebhookProperties) == nullptr) return;
  tasks::check_webhook(integration.webhook);
  if (ctx.strict() && !integration.webhook.url.starts_with("https:"))
    throw compilation_error(errc::kInvalidValue, "Snowflake needs WEBHOOK_URL to use https.");
  // Whoever says where a secret goes must be able to use it.
  tasks::secret_of(catalog, names.access(), integration.webhook);
}

Result create_integration(const StatementContext& ctx, const sql::Create& create) {
  Integration integration{new_object(ctx, bind::simple_name(create.name), {})};
  if (create.notifies) {
    const sql::Option* type = find_option(create.options, "TYPE");
    if (type == nullptr) throw compilation_error(errc::kMissingOption, "Missing option(s): [TYPE]");
    choice_of(*type, "WEBHOOK EMAIL QUEUE");
    integration.notification_type = word_of(*type);
  }
  apply_options(ctx, *ctx.store().catalog(), integration, create.options);
  return add_object(ctx, create, integration);
}

Result alter_integration(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action != sql::Alter::Action::Set) throw sql::unsupported("ALTER INTEGRATION, other than SET and UNSET");
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    Integration integration =
        ctx.state.names(catalog, "ALTER INTEGRATION").object<catalog::Integration>(alter.names.front());
    apply_options(ctx, catalog, integration, alter.options);
    catalog.put(std::move(integration));
  });
  return status();
}

bind::Table show_integrations(const ShowRequest& request) {
  const bind::Names& names = request.names;
  Listing rows("name type category enabled comment created_on:time");
  for (const Integration* integration : names.all<Integration>()) {
    const char* category = integration->notifies() ? "NOTIFICATION" : "STORAGE";
    if (!request.show.category.empty() && request.show.category != category) continue;
    rows.add(object_cells(*integration), {{"type", type_of_integration(*integration)},
                                          {"category", category},
                                          {"enabled", true_false(integration->enabled)}});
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
  if (integration.is_webhook()) {
    const catalog::Webhook& webhook = integration.webhook;
    const catalog::Catalog& catalog = request.names.catalog();
    const auto* secret = catalog.find<catalog::Secret>(webhook.secret_schema, webhook.secret_name);
    const auto header_text = [](const auto& header) { return header.first + '=' + header.second; };
    add("WEBHOOK_URL", "String", webhook.url, "");
    add("WEBHOOK_SECRET", "String", secret != nullptr ? catalog.qualified_name(*secret) : webhook.secret_name, "");
    add("WEBHOOK_BODY_TEMPLATE", "String", webhook.body_template, "");
    add("WEBHOOK_HEADERS", "Map", '{' + join_text(webhook.headers, ", ", header_text) + '}', "{}");
  } else if (!integration.notifies()) {
    add("STORAGE_ALLOWED_LOCATIONS", "List", join_text(integration.allowed, ","), "[]");
    add("STORAGE_BLOCKED_LOCATIONS", "List", join_text(integration.blocked, ","), "[]");
  }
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

std::string notification_integration(const bind::Names& names, const sql::Option& option) {
  if (!option.value) return "";
  const auto& integration = names.object<Integration>({{name_in(option)}, option.location});
  names.access().require(integration, catalog::kUsage);
  if (!integration.notifies()) throw invalid_value(option, "a notification integration");
  return integration.name;
}

}  // namespace firn::objects
