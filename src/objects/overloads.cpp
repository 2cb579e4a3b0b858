#include "objects/overloads.h"

#include "base/join.h"
#include "base/words.h"
#include "bind/query.h"
#include "bind/user_functions.h"
#include "execution/listing.h"
#include "execution/options.h"
#include "ingest/stage_files.h"
#include "objects/columns.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Overload;

std::vector<catalog::Field> fields_of(const std::vector<sql::ColumnDefinition>& columns) {
  std::vector<catalog::Field> fields;
  for (const sql::ColumnDefinition& column : columns) {
    if (!column.default_value && !fields.empty() && !fields.back().default_sql.empty()) {
      throw compilation_error(errc::kSyntax, "A parameter without a default cannot follow one that has a default.",
                              column.name.location);
    }
    fields.push_back(field_of(column, {}, sql::ObjectKind::Table));
  }
  bind::check_distinct_names(fields);
  return fields;
}

std::vector<std::string> strings_in(const sql::Option& option) {
  const std::string text = option.value.value_or("");
  if (option.is_string) return {text};
  sql::Cursor in(text, {.start = option.location}, {});
  return in.accept("( )") ? std::vector<std::string>() : in.parenthesized_list(&sql::Cursor::string);
}

catalog::Import import_of(const StatementContext& ctx, const std::string& location) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const auto stage = ingest::StageFiles::open(ctx.state, ctx.state.names(*catalog, "IMPORTS"),
                                              sql::parse_stage_location(location), ctx.watch.stop);
  const files::FileInfo file = stage.file(location);
  return {location, file.name.substr(file.name.rfind('/') + 1), ctx.store().stage_folders().keep_import(file.path)};
}

/// Applies an option that only Python has, and returns whether it was one.
bool apply_python_option(const StatementContext& ctx, Overload& overload, const sql::Option& option) {
  if (option.name == "HANDLER") {
    overload.handler = option.value.value_or("");
  } else if (option.name == "RUNTIME_VERSION") {
    overload.runtime_version = option.value.value_or("");
  } else if (is_one_of(option.name, "PACKAGES ARTIFACT_REPOSITORY_PACKAGES")) {
    std::ranges::move(strings_in(option), std::back_inserter(overload.packages));
  } else if (option.name == "IMPORTS") {
    for (const std::string& location : strings_in(option)) {
      catalog::Import file = import_of(ctx, location);
      if (std::ranges::count(overload.imports, file.name, &catalog::Import::name) > 0)
        throw invalid_value(option, fmt::format("files with different names, and not two named {}", file.name));
      overload.imports.push_back(std::move(file));
    }
  } else {
    // These say where Snowflake finds packages and machines. Firn uses those that it is given.
    return is_one_of(option.name, "ARTIFACT_REPOSITORY RESOURCE_CONSTRAINT");
  }
  return true;
}

}  // namespace

void apply_overload_option(Overload& overload, sql::ObjectKind kind, const sql::Option& option) {
  if (option.name == "COMMENT") {
    overload.comment = option.value.value_or("");
  } else if (option.name == "SECURE") {
    overload.secure = flag_of(option, false);
  } else if (option.name == "EXECUTE_AS" && kind == sql::ObjectKind::Procedure) {
    overload.runs_as_caller = word_of(option) == "CALLER";
  } else if (is_one_of(option.name, "EXTERNAL_ACCESS_INTEGRATIONS SECRETS")) {
    throw sql::unsupported(fmt::format("{}, since user code has no network", option.name), option.location);
  } else if (!is_telemetry_level(option)) {
    throw invalid_property(option, sql::keyword_of(kind), "COMMENT");
  }
}

Overload new_overload(const StatementContext& ctx, const sql::Create& create) {
  const auto& definition = std::get<sql::RoutineDefinition>(create.definition);
  Overload overload{.parameters = fields_of(definition.parameters),
                    .result = definition.result,
                    .columns = fields_of(definition.columns),
                    .body = definition.body,
                    .statement = std::string(ctx.text),
                    .conventions = ctx.state.parameters.conventions,
                    .created_on = ctx.store().now(),
                    .secure = create.secure,
                    .immutable = definition.immutable,
                    .memoizable = definition.memoizable,
                    .strict = definition.strict,
                    .language = definition.language,
                    .not_null = definition.not_null,
                    .returns_any_table = definition.returns_table && definition.columns.empty(),
                    .outputs = definition.outputs};
  const bool is_python = overload.language == sql::Language::Python;
  for (const sql::Option& option : create.options) {
    if (!is_python || !apply_python_option(ctx, overload, option)) apply_overload_option(overload, create.kind, option);
  }
  if (is_python && overload.handler.empty())
    throw compilation_error(errc::kMissingOption, "Missing option(s): [HANDLER]");
  if (overload.language != sql::Language::Sql && !overload.outputs.empty())
    throw sql::unsupported(fmt::format("OUT parameters in {}", sql::keyword_of(overload.language)),
                           create.name.location);
  if (overload.language == sql::Language::JavaScript && create.kind == sql::ObjectKind::Procedure &&
      overload.is_table())
    throw sql::unsupported("RETURNS TABLE in a JavaScript procedure", create.name.location);
  return overload;
}

void spread_grants(catalog::Object& routine, std::span<const Overload> overloads) {
  if (overloads.empty()) return;
  const std::vector<catalog::Grant> grants = std::exchange(routine.grants, {});
  for (const Overload& overload : overloads) replace_grants(routine, overload, grants);
}

void replace_grants(catalog::Object& routine, const Overload& overload, const std::vector<catalog::Grant>& grants) {
  const std::string key = overload.key();
  std::erase_if(routine.grants, [&](const catalog::Grant& grant) { return grant.overload == key; });
  for (const catalog::Grant& grant : grants) {
    if (grant.overload.empty() || grant.overload == key) routine.grants.emplace_back(grant).overload = key;
  }
}

bool shows_body(const catalog::Access& access, const catalog::Function& function, const Overload& overload) {
  return (!overload.secure && access.may_call(function, overload)) || access.owns(function);
}

bool shows_body(const catalog::Access& access, const catalog::Procedure& procedure, const Overload& overload) {
  return (!overload.secure && overload.runs_as_caller && access.may_call(procedure, overload)) ||
         access.owns(procedure);
}

std::string typed_names(const std::vector<catalog::Field>& fields) {
  return fmt::format("({})", join_text(fields, ", ", [](const catalog::Field& field) {
                       return fmt::format("{} {}", catalog::display_name(field.name),
                                          catalog::signature_name(field.type));
                     }));
}

std::string result_text(const Overload& overload) {
  return overload.is_table() ? "TABLE " + typed_names(overload.columns) : to_string(overload.result);
}

bind::Table describe_overload(const Overload& overload, sql::ObjectKind kind, bool with_body) {
  Listing rows("property value");
  const auto add = [&](std::string_view property, std::string_view value) {
    rows.add({{"property", property}, {"value", value}});
  };
  add("signature", typed_names(overload.parameters));
  add("returns", result_text(overload));
  add("language", sql::keyword_of(overload.language));
  if (overload.language != sql::Language::Sql) {
    add("null handling", overload.strict ? "RETURNS NULL ON NULL INPUT" : "CALLED ON NULL INPUT");
    add("volatility", overload.immutable ? "IMMUTABLE" : "VOLATILE");
  }
  if (kind == sql::ObjectKind::Procedure) add("execute as", overload.runs_as_caller ? "CALLER" : "OWNER");
  if (!with_body) return rows.take();
  add("body", overload.body);
  if (overload.language == sql::Language::Python) {
    add("imports", fmt::format("[{}]", join_text(overload.imports, ",",
                                                 [](const catalog::Import& file) { return file.location; })));
    add("handler", overload.handler);
    add("runtime_version", overload.runtime_version);
    add("packages", fmt::format("[{}]", join_text(overload.packages, ",",
                                                  [](const std::string& name) { return "'" + name + "'"; })));
  }
  return rows.take();
}

}  // namespace firn::objects
