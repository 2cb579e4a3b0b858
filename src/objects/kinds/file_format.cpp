// Named file formats.
#include <fmt/format.h>

#include <algorithm>

#include "base/join.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "objects/load_options.h"
#include "types/json.h"

namespace firn::objects {

using namespace execution;

namespace {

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

Result create_file_format(const StatementContext& ctx, const sql::Create& create) {
  catalog::FileFormat format{new_object_for(ctx, *ctx.store().catalog(), create)};
  apply_options(format, create.options);
  return add_object(ctx, create, format);
}

Result alter_file_format(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Swap)
    throw compilation_error(errc::kSyntax, "File formats cannot be swapped.");
  return alter_object<catalog::FileFormat>(ctx, alter, [&](catalog::FileFormat& format, const bind::Names&) {
    const std::string type = type_of(format);
    apply_options(format, alter.options);
    if (type_of(format) != type) {
      files::throw_invalid_value("TYPE", type_of(format), "It cannot be changed: replace the file format.");
    }
  });
}

std::string options_json(const catalog::FileFormat& format) {
  json::Members members;
  for (const auto& [name, type, value, default_value] : files::describe_format(format.options)) {
    members.emplace_back(name,
                         type == "String" ? json::string(value) : json::parse(value).value_or(json::string(value)));
  }
  return json::object(std::move(members));
}

bind::Table show_file_formats(const ShowRequest& request) {
  const bind::Names& names = request.names;
  Listing rows("created_on:time name database_name schema_name type owner comment format_options owner_role_type");
  for (const auto* format : objects_within<catalog::FileFormat>(names, request.scope())) {
    rows.add(object_cells(names.catalog(), *format),
             {{"type", type_of(*format)}, {"format_options", options_json(*format)}});
  }
  return rows.take();
}

bind::Table describe_file_format(const DescribeRequest& request) {
  Listing rows("property property_type property_value property_default");
  for (const auto& property : files::describe_format(request.names.object<catalog::FileFormat>(request.name).options)) {
    rows.add(property_cells(property));
  }
  return rows.take();
}

std::string option_literal(std::string_view option, const std::string& value) {
  if (option != "NULL_IF" || !value.starts_with('[')) return string_literal(value);
  return "(" +
         join_text(json::elements(value), ", ",
                   [](std::string_view mark) { return string_literal(json::unquote(mark)); }) +
         ")";
}

std::string file_format_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& format = std::get<catalog::FileFormat>(object);
  std::string options;
  for (const auto& [option, value] : format.options)
    options += fmt::format("\n\t{} = {}", option, option_literal(option, value));
  return fmt::format("create or replace file format {}{}{};", style.name(format), options,
                     literal_clause("\n\tCOMMENT = ", format.comment));
}

}  // namespace

constexpr Descriptor kFileFormatDescriptor{
    .privileges = Privileges{"USAGE", ""},
    .runs_as_owner = false,
    .find = find_object<catalog::FileFormat>,
    .authorize_create = takes_nothing_more,
    .create = create_file_format,
    .authorize_alter = takes_ownership,
    .alter = alter_file_format,
    .drop = drop_object,
    .privilege_to_clone = catalog::kUsage,
    .may_copy = may_copy_with_usage,
    .clone = clone_unchanged,
    .show = show_file_formats,
    .describe = describe_file_format,
    .ddl_text = file_format_ddl,
};

}  // namespace firn::objects
