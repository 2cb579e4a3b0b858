#include "objects/load_options.h"

#include "base/join.h"
#include "ingest/copy_options.h"
#include "ingest/stage_files.h"
#include "types/json.h"

namespace firn::objects {

using namespace execution;

namespace {

/// Returns a value as DESCRIBE shows it, with escapes for invisible characters.
std::string shown(const std::string& value, std::string_view type) {
  const auto escaped = [](const std::string& text) {
    const std::string quoted = json::string(text);
    return quoted.substr(1, quoted.size() - 2);
  };
  return type == "List" ? '[' + join_text(files::list_items(value), ", ", escaped) + ']' : escaped(value);
}

}  // namespace

files::Properties nested_options(const sql::Option& option) {
  // This check comes first, because the error from nested_properties would quote the value, which may be a secret.
  if (option.value && !option.value->starts_with('{')) {
    files::throw_invalid_value(option.name, "...", "It takes options in parentheses.");
  }
  return option.value ? files::nested_properties(option.name, *option.value) : files::Properties{};
}

files::Properties checked_copy_options(const sql::Option& option) {
  sql::Options each;
  for (const auto& [name, value] : nested_options(option)) each.push_back({name, value});
  files::Properties options = ingest::options_by_name(each, ingest::kCopyOptionNames, option.name);
  ingest::make_copy_options(options);
  return options;
}

bool apply_load_default(catalog::LoadDefaults& defaults, const sql::Option& option) {
  if (option.name == "STAGE_COPY_OPTIONS") {
    defaults.copy_options = checked_copy_options(option);
    return true;
  }
  if (option.name != "STAGE_FILE_FORMAT") return false;
  defaults.format = nested_options(option);
  if (!defaults.format.contains("FORMAT_NAME")) files::make_format(defaults.format);
  return true;
}

Cells property_cells(const files::PropertyDescription& property) {
  return {{"property", property.name},
          {"property_type", property.type},
          {"property_value", shown(property.value, property.type)},
          {"property_default", shown(property.default_value, property.type)}};
}

}  // namespace firn::objects
