// CREATE, ALTER, SHOW and DESCRIBE of stages and file formats.
#include <fmt/core.h>

#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "execution/flag_words.h"
#include "ingest/copy_into.h"
#include "ingest/copy_options.h"
#include "ingest/stage_files.h"
#include "objects/kinds/integration.h"
#include "objects/schema_objects.h"
#include "sql/parser.h"
#include "types/json.h"

namespace firn::session {
namespace {

constexpr std::string_view kStageOptionNames =
    "COMMENT URL STORAGE_INTEGRATION CREDENTIALS ENCRYPTION DIRECTORY FILE_FORMAT COPY_OPTIONS ENDPOINT "
    "AWS_ACCESS_POINT_ARN USE_PRIVATELINK_ENDPOINT";

files::Properties nested(const sql::Option& option) {
  // Not through nested_properties' own error, which would quote a secret.
  if (option.value && !option.value->starts_with('{')) {
    files::throw_invalid_value(option.name, "...", "It takes options in parentheses.");
  }
  return option.value ? files::nested_properties(option.name, *option.value) : files::Properties{};
}

files::Properties checked_copy_options(const sql::Option& option) {
  sql::Options each;
  for (const auto& [name, value] : nested(option)) each.push_back({name, value});
  files::Properties options = options_by_name(each, kCopyOptionNames, option.name);
  make_copy_options(options);
  return options;
}

/// A format in the stage's schema is kept by its bare name, so that a clone of the schema uses its own.
files::Properties checked_format(const bind::Names& names, const catalog::Stage& stage, const sql::Option& option) {
  files::Properties format = nested(option);
  files::make_format(resolved_format(names, format, stage.parent));
  if (const auto text = option_text(format, "FORMAT_NAME")) {
    const sql::Name name = sql::parse_name(*text);
    const bool nearby = name.parts.size() == 1 && names.catalog().find<catalog::FileFormat>(
                                                      stage.parent, name.last(), names.path().session) != nullptr;
    format["FORMAT_NAME"] = nearby ? catalog::display_name(name.last())
                                   : names.catalog().qualified_name(names.object<catalog::FileFormat>(name));
  }
  return format;
}

void apply_options(catalog::Stage& stage, const bind::Names& names, const sql::Options& options) {
  options_by_name(options, kStageOptionNames, "STAGE");
  for (const sql::Option& option : options) {
    const std::string value = option.value.value_or("");
    if (option.name == "COMMENT") {
      stage.comment = value;
    } else if (option.name == "URL") {
      check_cloud_url(value);
      stage.url = value;
    } else if (option.name == "STORAGE_INTEGRATION") {
      stage.storage_integration = value;
    } else if (option.name == "CREDENTIALS") {
      stage.has_credentials = !nested(option).empty();
    } else if (option.name == "ENCRYPTION") {
      stage.has_encryption_key = nested(option).contains("MASTER_KEY");
    } else if (option.name == "DIRECTORY") {
      stage.directory = option_flag(nested(option), "ENABLE");
    } else if (option.name == "FILE_FORMAT") {
      stage.defaults.format = checked_format(names, stage, option);
    } else if (option.name == "COPY_OPTIONS") {
      stage.defaults.copy_options = checked_copy_options(option);
    }
  }
  check_integration(names.catalog(), stage, stage.url);
}

void apply_options(catalog::FileFormat& format, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name == "COMMENT") {
      format.comment = option.value.value_or("");
    } else if (option.value) {
      format.options[option.name] = *option.value;
    } else {
      format.options.erase(option.name);
    }
  }
  files::make_format(format.options);
}

std::string type_of(const catalog::FileFormat& format) { return files::describe_format(format.options).front().value; }

/// As DESCRIBE shows a value, with escapes for the characters that cannot be seen.
std::string shown(const std::string& value, std::string_view type) {
  const auto escaped = [](const std::string& text) {
    const std::string quoted = json::string(text);
    return quoted.substr(1, quoted.size() - 2);
  };
  return type == "List" ? '[' + join_text(files::list_items(value), ", ", escaped) + ']' : escaped(value);
}

Cells property_cells(const files::PropertyDescription& property) {
  return {{"property", property.name},
          {"property_type", property.type},
          {"property_value", shown(property.value, property.type)},
          {"property_default", shown(property.default_value, property.type)}};
}

std::string options_json(const catalog::FileFormat& format) {
  json::Members members;
  for (const auto& [name, type, value, default_value] : files::describe_format(format.options)) {
    members.emplace_back(name,
                         type == "String" ? json::string(value) : json::parse(value).value_or(json::string(value)));
  }
  return json::object(std::move(members));
}

std::optional<std::string> cloud_of(const catalog::Stage& stage) {
  if (stage.url.empty()) return std::nullopt;
  if (starts_ignoring_case(stage.url, "s3")) return "AWS";
  return starts_ignoring_case(stage.url, "gcs") ? "GCP" : "AZURE";
}

void require_same_kind(const catalog::Stage& before, const catalog::Stage& after) {
  if (before.url.empty() == after.url.empty()) return;
  throw compilation_error(errc::kInvalidValue, "An internal stage cannot become an external one, nor the reverse.");
}

}  // namespace

Result create_stage(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  const bind::Names names = run.state.names(*before, "CREATE STAGE");
  catalog::Stage stage{new_in_schema(run, *before, create)};
  apply_options(stage, names, create.options);
  const auto* holder = names.find<catalog::Stage>(create.name);
  if (create.or_alter && holder != nullptr && holder->session == stage.session) {
    // Its files go with its id.
    require_same_kind(*holder, stage);
    stage.id = holder->id;
    stage.created_on = holder->created_on;
  }
  Result result = add_to_schema(run, create, stage);
  if (run.store().catalog()->get<catalog::Stage>(stage.id) == nullptr) return result;
  return status(fmt::format("Stage area {} successfully created.", stage.name));
}

Result create_file_format(const Run& run, const sql::Create& create) {
  catalog::FileFormat format{new_in_schema(run, *run.store().catalog(), create)};
  apply_options(format, create.options);
  return add_to_schema(run, create, format);
}

Result alter_stage(const Run& run, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Swap) throw compilation_error(errc::kSyntax, "Stages cannot be swapped.");
  return alter_in_schema<catalog::Stage>(run, alter, [&](catalog::Stage& stage, const bind::Names& names) {
    const catalog::Stage before = stage;
    apply_options(stage, names, alter.options);
    require_same_kind(before, stage);
  });
}

Result alter_file_format(const Run& run, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Swap)
    throw compilation_error(errc::kSyntax, "File formats cannot be swapped.");
  return alter_in_schema<catalog::FileFormat>(run, alter, [&](catalog::FileFormat& format, const bind::Names&) {
    const std::string type = type_of(format);
    apply_options(format, alter.options);
    if (type_of(format) != type) {
      files::throw_invalid_value("TYPE", type_of(format), "It cannot be changed: replace the file format.");
    }
  });
}

bool apply_load_default(catalog::LoadDefaults& defaults, const sql::Option& option) {
  if (option.name == "STAGE_COPY_OPTIONS") {
    defaults.copy_options = checked_copy_options(option);
    return true;
  }
  if (option.name != "STAGE_FILE_FORMAT") return false;
  defaults.format = nested(option);
  if (!defaults.format.contains("FORMAT_NAME")) files::make_format(defaults.format);
  return true;
}

bind::Table list_stages(const bind::Names& names, ObjectId within) {
  Listing rows(
      "created_on:time name database_name schema_name url has_credentials has_encryption_key owner comment region type "
      "cloud notification_channel storage_integration endpoint owner_role_type directory_enabled");
  for (const auto* stage : objects_within<catalog::Stage>(names, within)) {
    const std::string type = stage->url.empty() ? "INTERNAL" : "EXTERNAL";
    rows.add(object_cells(names.catalog(), *stage), {{"url", stage->url},
                                                     {"has_credentials", y_n(stage->has_credentials)},
                                                     {"has_encryption_key", y_n(stage->has_encryption_key)},
                                                     {"type", stage->is_temporary() ? type + " TEMPORARY" : type},
                                                     {"cloud", cloud_of(*stage)},
                                                     {"storage_integration", unless_empty(stage->storage_integration)},
                                                     {"directory_enabled", y_n(stage->directory)}});
  }
  return rows.take();
}

bind::Table list_file_formats(const bind::Names& names, ObjectId within) {
  Listing rows("created_on:time name database_name schema_name type owner comment format_options owner_role_type");
  for (const auto* format : objects_within<catalog::FileFormat>(names, within)) {
    rows.add(object_cells(names.catalog(), *format),
             {{"type", type_of(*format)}, {"format_options", options_json(*format)}});
  }
  return rows.take();
}

bind::Table describe_file_format(const bind::Names& names, const sql::Name& name) {
  Listing rows("property property_type property_value property_default");
  for (const auto& property : files::describe_format(names.object<catalog::FileFormat>(name).options)) {
    rows.add(property_cells(property));
  }
  return rows.take();
}

bind::Table describe_stage(const bind::Names& names, const sql::Name& name) {
  const auto& stage = names.object<catalog::Stage>(name);
  Listing rows("parent_property property property_type property_value property_default");
  const auto add = [&](std::string_view parent, const files::PropertyDescription& property) {
    rows.add({{"parent_property", parent}}, property_cells(property));
  };
  if (const auto format = option_text(stage.defaults.format, "FORMAT_NAME")) {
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
    property.value = option_text(stage.defaults.copy_options, property.name).value_or(property.default_value);
    property.value = property.type == "Boolean" ? ascii_lower(property.value) : ascii_upper(property.value);
    add("STAGE_COPY_OPTIONS", property);
  }
  rows.add({{"parent_property", "STAGE_LOCATION"},
            {"property", "URL"},
            {"property_type", "String"},
            {"property_value", stage.url.empty() ? "" : json::array({json::string(stage.url)})},
            {"property_default", ""}});
  if (!stage.storage_integration.empty()) {
    add("STAGE_INTEGRATION", {"STORAGE_INTEGRATION", "String", stage.storage_integration, ""});
  }
  add("DIRECTORY", {"ENABLE", "Boolean", json::boolean(stage.directory), "false"});
  return rows.take();
}

}  // namespace firn::session
