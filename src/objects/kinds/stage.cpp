// Named stages. ingest/stage_files.h has the files in them.
#include <fmt/core.h>

#include "access/checks.h"
#include "base/strings.h"
#include "base/words.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "ingest/bucket_access.h"
#include "ingest/directory_table.h"
#include "ingest/integrations.h"
#include "ingest/stage_files.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "objects/load_options.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "types/json.h"

namespace firn::objects {

using namespace execution;

namespace {

constexpr std::string_view kStageOptionNames =
    "COMMENT URL STORAGE_INTEGRATION CREDENTIALS ENCRYPTION DIRECTORY FILE_FORMAT COPY_OPTIONS ENDPOINT REGION "
    "AWS_ACCESS_POINT_ARN USE_PRIVATELINK_ENDPOINT";

/// A format in the stage's schema is kept by its bare name, so that a clone of the schema uses its own.
files::Properties checked_format(const bind::Names& names, const catalog::Stage& stage, const sql::Option& option) {
  files::Properties format = nested_options(option);
  files::make_format(ingest::resolved_format(names, format, stage.parent));
  if (const auto text = ingest::option_text(format, "FORMAT_NAME")) {
    const sql::Name name = sql::parse_name(*text);
    const bool nearby = name.parts.size() == 1 && names.catalog().find<catalog::FileFormat>(
                                                      stage.parent, name.last(), names.path().session) != nullptr;
    format["FORMAT_NAME"] = nearby ? catalog::display_name(name.last())
                                   : names.catalog().qualified_name(names.object<catalog::FileFormat>(name));
  }
  return format;
}

void apply_options(storage::Store& store, catalog::Stage& stage, const bind::Names& names,
                   const sql::Options& options) {
  const files::Properties given = ingest::options_by_name(options, kStageOptionNames, "STAGE");
  for (const sql::Option& option : options) {
    const std::string value = option.value.value_or("");
    if (option.name == "COMMENT") {
      stage.comment = value;
    } else if (option.name == "URL") {
      ingest::check_cloud_url(value);
      stage.url = value;
    } else if (option.name == "STORAGE_INTEGRATION") {
      stage.storage_integration = value;
    } else if (option.name == "ENCRYPTION") {
      stage.has_encryption_key = nested_options(option).contains("MASTER_KEY");
    } else if (option.name == "DIRECTORY") {
      stage.directory = ingest::option_flag(nested_options(option), "ENABLE");
      stage.auto_refresh = ingest::option_flag(nested_options(option), "AUTO_REFRESH");
    } else if (option.name == "FILE_FORMAT") {
      stage.defaults.format = checked_format(names, stage, option);
    } else if (option.name == "COPY_OPTIONS") {
      stage.defaults.copy_options = checked_copy_options(option);
    }
  }
  ingest::check_integration(names.catalog(), stage, stage.url);
  if (find_option(options, "URL ENDPOINT REGION CREDENTIALS STORAGE_INTEGRATION") == nullptr) return;
  ingest::set_bucket_access(store, names, given, stage);
  ingest::require_approved_endpoint(stage);
}

void require_same_kind(const catalog::Stage& before, const catalog::Stage& after) {
  if (before.url.empty() == after.url.empty()) return;
  throw compilation_error(errc::kInvalidValue, "An internal stage cannot become an external one, nor the reverse.");
}

/// Checks that the roles may use the URL and the integration that the options name.
void authorize_location(const SessionState& state, const bind::Names& names, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (!option.value) continue;
    if (option.name == "URL") access::authorize_url(state, names);
    if (option.name != "STORAGE_INTEGRATION") continue;
    if (const auto* integration = names.catalog().find<catalog::Integration>({}, *option.value))
      names.access().require(*integration, catalog::kUsage);
  }
}

void authorize_new_stage(const StatementContext& ctx, const bind::Names& names, const sql::Create& create) {
  authorize_location(ctx.state, names, create.options);
  // A clone keeps the URL of its source.
  const auto* clone = create.as<sql::CloneDefinition>();
  if (clone != nullptr && !names.access().owns(names.object<catalog::Stage>(clone->source.name)))
    access::authorize_url(ctx.state, names);
}

Result create_stage(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*before, "CREATE STAGE");
  catalog::Stage stage{new_object_for(ctx, *before, create)};
  apply_options(ctx.store(), stage, names, create.options);
  const auto* holder = names.find<catalog::Stage>(create.name);
  if (create.or_alter && holder != nullptr && holder->session == stage.session) {
    // A stage's files are stored under its id, so keeping the id keeps them.
    require_same_kind(*holder, stage);
    stage.id = holder->id;
    stage.created_on = holder->created_on;
  }
  Result result = add_object(ctx, create, stage);
  if (ctx.store().catalog()->get<catalog::Stage>(stage.id) == nullptr) return result;
  return status(fmt::format("Stage area {} successfully created.", stage.name));
}

void authorize_stage_change(const StatementContext& ctx, const bind::Names& names, const catalog::Object& object,
                            const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Refresh)
    return access::require_to_write_stage(ctx, names.catalog(), {sql::StageLocation::Kind::Named, alter.names.front()});
  takes_ownership(ctx, names, object, alter);
  authorize_location(ctx.state, names, alter.options);
}

Result refresh_stage(const StatementContext& ctx, const sql::Alter& alter) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "ALTER STAGE");
  if (alter.if_exists && lacks_object(names, alter.names.front(), alter.kind)) return status();
  const auto& stage = names.object<catalog::Stage>(alter.names.front());
  if (stage.directory)
    ingest::refresh_directory_table(ctx, stage, alter.options.empty() ? "" : alter.options.front().value.value_or(""));
  return status();
}

Result alter_stage(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Refresh) return refresh_stage(ctx, alter);
  if (alter.action == sql::Alter::Action::Swap) throw compilation_error(errc::kSyntax, "Stages cannot be swapped.");
  return alter_object<catalog::Stage>(ctx, alter, [&](catalog::Stage& stage, const bind::Names& names) {
    const catalog::Stage before = stage;
    apply_options(ctx.store(), stage, names, alter.options);
    require_same_kind(before, stage);
  });
}

bool may_copy_stage(const catalog::Access& access, const catalog::AnyObject& object) {
  const auto& stage = std::get<catalog::Stage>(object);
  if (stage.url.empty()) return access.allows(stage, "READ");
  return access.allows(stage, catalog::kUsage) && access.has_role(catalog::kSysAdmin);
}

void clone_stage(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& stage = std::get<catalog::Stage>(copy);
  // A copy with the keys would outlast the grant that lets the roles use them.
  const catalog::Access access = clone.ctx().state.names(clone.sources(), "CLONE").access();
  if (!access.owns(base_of(source)) && !access.has_role(catalog::kAccountAdmin)) {
    stage.bucket = {stage.bucket.endpoint, stage.bucket.region};
    stage.has_credentials = false;
  }
  clone.refuse_options(base_of(source));
  if (stage.url.empty() && clone.is_root(base_of(source))) throw sql::unsupported("CLONE of an internal stage");
}

std::optional<std::string> cloud_of(const catalog::Stage& stage) {
  if (stage.url.empty()) return std::nullopt;
  if (starts_ignoring_case(stage.url, "s3")) return "AWS";
  return starts_ignoring_case(stage.url, "gcs") ? "GCP" : "AZURE";
}

bind::Table show_stages(const ShowRequest& request) {
  const bind::Names& names = request.names;
  Listing rows(
      "created_on:time name database_name schema_name url has_credentials has_encryption_key owner comment region type "
      "cloud notification_channel storage_integration endpoint owner_role_type directory_enabled");
  for (const auto* stage : objects_within<catalog::Stage>(names, request.scope())) {
    const std::string type = stage->url.empty() ? "INTERNAL" : "EXTERNAL";
    rows.add(object_cells(names.catalog(), *stage), {{"url", stage->url},
                                                     {"has_credentials", y_n(stage->has_credentials)},
                                                     {"has_encryption_key", y_n(stage->has_encryption_key)},
                                                     {"type", stage->is_temporary() ? type + " TEMPORARY" : type},
                                                     {"cloud", cloud_of(*stage)},
                                                     {"region", unless_empty(stage->bucket.region)},
                                                     {"endpoint", unless_empty(stage->bucket.endpoint)},
                                                     {"storage_integration", unless_empty(stage->storage_integration)},
                                                     {"directory_enabled", y_n(stage->directory)}});
  }
  return rows.take();
}

bind::Table describe_stage(const DescribeRequest& request) {
  const auto& stage = request.names.object<catalog::Stage>(request.name);
  Listing rows("parent_property property property_type property_value property_default");
  const auto add = [&](std::string_view parent, const files::PropertyDescription& property) {
    rows.add({{"parent_property", parent}}, property_cells(property));
  };
  if (const auto format = ingest::option_text(stage.defaults.format, "FORMAT_NAME")) {
    add("STAGE_FILE_FORMAT", {"FORMAT_NAME", "String", *format, ""});
  } else {
    for (const auto& property : files::describe_format(stage.defaults.format)) add("STAGE_FILE_FORMAT", property);
  }
  const std::vector<files::PropertyDescription> copy_options{{"ON_ERROR", "String", "", "ABORT_STATEMENT"},
                                                             {"SIZE_LIMIT", "Long", "", ""},
                                                             {"PURGE", "Boolean", "", "false"},
                                                             {"RETURN_FAILED_ONLY", "Boolean", "", "false"},
                                                             {"ENFORCE_LENGTH", "Boolean", "", "true"},
                                                             {"TRUNCATECOLUMNS", "Boolean", "", "false"},
                                                             {"FORCE", "Boolean", "", "false"}};
  for (files::PropertyDescription property : copy_options) {
    property.value = ingest::option_text(stage.defaults.copy_options, property.name).value_or(property.default_value);
    property.value = property.type == "Boolean" ? ascii_lower(property.value) : ascii_upper(property.value);
    add("STAGE_COPY_OPTIONS", property);
  }
  rows.add({{"parent_property", "STAGE_LOCATION"},
            {"property", "URL"},
            {"property_type", "String"},
            {"property_value", stage.url.empty() ? "" : json::array({json::string(stage.url)})},
            {"property_default", ""}});
  if (!stage.bucket.endpoint.empty()) add("STAGE_LOCATION", {"ENDPOINT", "String", stage.bucket.endpoint, ""});
  if (!stage.storage_integration.empty()) {
    add("STAGE_INTEGRATION", {"STORAGE_INTEGRATION", "String", stage.storage_integration, ""});
  }
  add("DIRECTORY", {"ENABLE", "Boolean", json::boolean(stage.directory), "false"});
  return rows.take();
}

}  // namespace

constexpr Descriptor kStageDescriptor{
    .privileges = Privileges{"USAGE,READ,WRITE", ""},
    .runs_as_owner = false,
    .find = find_object<catalog::Stage>,
    .authorize_create = authorize_new_stage,
    .create = create_stage,
    .authorize_alter = authorize_stage_change,
    .alter = alter_stage,
    .drop = drop_object,
    .privilege_to_clone = catalog::kUsage,
    .may_copy = may_copy_stage,
    .clone = clone_stage,
    .show = show_stages,
    .describe = describe_stage,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
