#include "objects/kinds/function.h"

#include "base/join.h"
#include "bind/functions/registry.h"
#include "bind/query.h"
#include "bind/user_functions.h"
#include "execution/environment.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/authorize.h"
#include "objects/clone.h"
#include "objects/columns.h"
#include "objects/ddl_text.h"
#include "objects/describe.h"
#include "objects/descriptor.h"
#include "objects/lifecycle.h"
#include "objects/show.h"
#include "sql/grammar.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Function;

using catalog::Overload;

sql::Signature signature_of(const Overload& overload) {
  sql::Signature types;
  for (const catalog::Field& parameter : overload.parameters) types.push_back(parameter.type);
  return types;
}

/// Returns the overload's index, or the number of overloads if none matches. Precisions and lengths are ignored.
std::size_t index_of(const Function& function, const sql::Signature& signature) {
  const auto found = std::ranges::find_if(function.overloads, [&](const Overload& overload) {
    return std::ranges::equal(signature_of(overload), signature, {}, &Type::kind, &Type::kind);
  });
  return static_cast<std::size_t>(found - function.overloads.begin());
}

bool exists(const bind::Names& names, const sql::Name& name, const sql::Signature& signature) {
  const Function* function = names.find_function(name);
  return function != nullptr && index_of(*function, signature) < function->overloads.size();
}

/// Returns the function that has the name, schema and session of `like`, or a new one made from `like` if none does.
Function function_for(const StatementContext& ctx, const catalog::Catalog& catalog, const catalog::Object& like) {
  if (bind::find_function(like.name) != nullptr) {
    throw compilation_error(errc::kAlreadyExists,
                            fmt::format("'{}' is a built-in function, so no other can have its name.", like.name));
  }
  const auto* holder = catalog.find<Function>(like.parent, like.name, like.session);
  if (holder == nullptr || holder->session != like.session) return Function{like};
  // All the overloads of a name have one owner, with whose rights they run.
  ctx.state.names(catalog, "CREATE FUNCTION").access().require(*holder, catalog::kOwnership);
  return *holder;
}

Error taken(const Function& function, const Overload& overload) {
  return compilation_error(errc::kAlreadyExists,
                           fmt::format("Object '{}' already exists.", bind::signature_text(function.name, overload)));
}

const Overload& overload_of(const bind::Names& names, const sql::Name& name, const sql::Signature& signature) {
  const auto& function = names.object<Function>(name);
  if (const std::size_t index = index_of(function, signature); index < function.overloads.size())
    return function.overloads[index];
  throw compilation_error(
      errc::kNoSuchObject,
      fmt::format("Function '{}({})' does not exist or not authorized.\nThere is {}.",
                  names.catalog().qualified_name(function), join_text(signature, ", ", bind::signature_name),
                  join_text(function.overloads, ", ",
                            [&](const Overload& each) { return bind::signature_text(function.name, each); })),
      name.location);
}

/// Removes an overload from the catalog and returns it. The function is removed with its last overload.
Overload remove(catalog::Catalog& catalog, const bind::Names& names, const sql::Name& name,
                const sql::Signature& signature) {
  Overload removed = overload_of(names, name, signature);
  Function function = names.object<Function>(name);
  function.overloads.erase(function.overloads.begin() + static_cast<std::ptrdiff_t>(index_of(function, signature)));
  if (function.overloads.empty()) {
    catalog.erase(function.id);
  } else {
    catalog.put(std::move(function));
  }
  return removed;
}

void apply_options(Overload& overload, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name == "COMMENT") {
      overload.comment = option.value.value_or("");
    } else if (option.name == "SECURE") {
      overload.secure = flag_of(option, false);
    } else {
      throw invalid_property(option, "FUNCTION", "COMMENT");
    }
  }
}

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

void add_built_in(Listing& rows, const bind::FunctionInfo& function) {
  rows.add({{"name", function.name},
            {"schema_name", ""},
            {"is_builtin", "Y"},
            {"is_aggregate", y_n(function.kind == bind::FunctionKind::Aggregate)},
            {"is_ansi", "N"},
            {"min_num_arguments", static_cast<std::int64_t>(function.least_arguments)},
            {"max_num_arguments", function.most_arguments ? static_cast<std::int64_t>(*function.most_arguments) : -1},
            {"arguments", fmt::format("{}({}) RETURN ANY", function.name, function.parameters)},
            {"description", function.summary},
            {"catalog_name", ""},
            {"is_table_function", "N"},
            {"valid_for_clustering", "N"},
            {"is_secure", "N"},
            {"is_external_function", "N"},
            {"language", "SQL"},
            {"is_memoizable", "N"},
            {"is_data_metric", "N"}});
}

Result create_function(const StatementContext& ctx, const sql::Create& create) {
  const auto& definition = std::get<sql::FunctionDefinition>(create.definition);
  const catalog::Object object = new_object_for(ctx, *ctx.store().catalog(), create);
  Overload overload{.parameters = fields_of(definition.parameters),
                    .result = definition.result,
                    .columns = fields_of(definition.columns),
                    .body = definition.body,
                    .statement = std::string(ctx.text),
                    .conventions = ctx.state.parameters.conventions,
                    .created_on = object.created_on,
                    .secure = create.secure,
                    .immutable = definition.immutable,
                    .memoizable = definition.memoizable,
                    .strict = definition.strict};
  apply_options(overload, create.options);
  read(ctx, [&](storage::Statement& statement) {
    StatementEnvironment environment(ctx.state, statement);
    bind::check_overload(ctx.state.names(statement.catalog(), "CREATE FUNCTION"), environment, {object}, overload);
  });
  bool existed = false;
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    Function function = function_for(ctx, catalog, object);
    const std::size_t index = index_of(function, signature_of(overload));
    existed = index < function.overloads.size();
    if (existed && create.if_not_exists) return;
    if (existed && !create.or_replace && !create.or_alter) throw taken(function, overload);
    (existed ? function.overloads[index] : function.overloads.emplace_back()) = overload;
    catalog.put(std::move(function));
  });
  return existed && create.if_not_exists ? already_exists(object.name) : created(create.kind, object.name);
}

Result drop_function(const StatementContext& ctx, const sql::Drop& drop) {
  if (drop.if_exists && !exists(ctx.state.names(*ctx.store().catalog(), "DROP FUNCTION"), drop.name, drop.signature)) {
    return already_dropped(drop);
  }
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    remove(catalog, ctx.state.names(catalog, "DROP FUNCTION"), drop.name, drop.signature);
  });
  return status(fmt::format("{} successfully dropped.", drop.name.last()));
}

Result alter_function(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Swap) throw sql::unsupported("SWAP of functions", alter.other.location);
  const sql::Name& name = alter.names.front();
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, "ALTER FUNCTION");
    if (alter.if_exists && !exists(names, name, alter.signature)) return;
    Overload overload = overload_of(names, name, alter.signature);
    Function function = names.object<Function>(name);
    apply_options(overload, alter.options);
    if (alter.action == sql::Alter::Action::Rename) {
      catalog::Object renamed = new_object(ctx, alter.other.last(), names.schema_for(alter.other).id);
      renamed.session = function.session;
      renamed.owner = function.owner;
      renamed.grants = function.grants;
      remove(catalog, names, name, alter.signature);
      function = function_for(ctx, catalog, renamed);
      if (index_of(function, alter.signature) < function.overloads.size()) throw taken(function, overload);
      function.overloads.push_back(std::move(overload));
    } else {
      function.overloads[index_of(function, alter.signature)] = std::move(overload);
    }
    catalog.put(std::move(function));
  });
  return status();
}

bind::Table describe_function(const DescribeRequest& request) {
  const bind::Names& names = request.names;
  const Overload& overload = overload_of(names, request.name, request.signature);
  Listing rows("property value");
  rows.add({{"property", "signature"}, {"value", typed_names(overload.parameters)}});
  rows.add({{"property", "returns"}, {"value", result_text(overload)}});
  rows.add({{"property", "language"}, {"value", "SQL"}});
  if (!overload.secure || names.access().owns(names.object<Function>(request.name)))
    rows.add({{"property", "body"}, {"value", overload.body}});
  return rows.take();
}

bool may_copy_function(const catalog::Access& access, const catalog::AnyObject& object) {
  const auto& function = std::get<Function>(object);
  return access.allows(function, catalog::kUsage) && std::ranges::none_of(function.overloads, &Overload::secure);
}

bind::Table show_functions(const ShowRequest& request) { return list_functions(request.names, request.scope(), true); }

std::string overload_ddl(const bind::Names& names, const Function& function, const Overload& overload) {
  return overload.secure && !names.access().owns(function) ? "" : overload.statement + ";";
}

std::string function_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& function = std::get<catalog::Function>(object);
  return join_text(function.overloads, "\n",
                   [&](const catalog::Overload& overload) { return overload_ddl(style.names, function, overload); });
}

}  // namespace

constexpr Descriptor kFunctionDescriptor{
    .privileges = Privileges{"USAGE", ""},
    .runs_as_owner = true,
    .find = find_object<catalog::Function>,
    .authorize_create = takes_nothing_more,
    .create = create_function,
    .authorize_alter = takes_ownership,
    .alter = alter_function,
    .drop = drop_function,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_function,
    .clone = clone_unchanged,
    .show = show_functions,
    .describe = describe_function,
    .ddl_text = function_ddl,
};

std::string typed_names(const std::vector<catalog::Field>& fields) {
  return fmt::format("({})", join_text(fields, ", ", [](const catalog::Field& field) {
                       return fmt::format("{} {}", catalog::display_name(field.name), bind::signature_name(field.type));
                     }));
}

std::string result_text(const Overload& overload) {
  return overload.is_table() ? "TABLE " + typed_names(overload.columns) : to_string(overload.result);
}

bind::Table list_functions(const bind::Names& names, ObjectId within, bool with_built_in) {
  Listing rows(
      "created_on:time name schema_name is_builtin is_aggregate is_ansi min_num_arguments:number "
      "max_num_arguments:number "
      "arguments description catalog_name is_table_function valid_for_clustering is_secure secrets "
      "external_access_integrations is_external_function language is_memoizable is_data_metric");
  if (with_built_in) {
    for (const bind::FunctionInfo& function : bind::all_functions()) add_built_in(rows, function);
  }
  for (const Function* function : objects_within<Function>(names, within)) {
    for (const Overload& overload : function->overloads) {
      const std::string result = overload.is_table() ? result_text(overload) : bind::signature_name(overload.result);
      rows.add({{"created_on", overload.created_on},
                {"name", function->name},
                {"schema_name", names.catalog().schema_of(*function).name},
                {"is_builtin", "N"},
                {"is_aggregate", "N"},
                {"is_ansi", "N"},
                {"min_num_arguments", std::ranges::count(overload.parameters, "", &catalog::Field::default_sql)},
                {"max_num_arguments", std::ssize(overload.parameters)},
                {"arguments", fmt::format("{} RETURN {}", bind::signature_text(function->name, overload), result)},
                {"description", overload.comment.empty() ? "user-defined function" : overload.comment},
                {"catalog_name", names.catalog().database_of(*function).name},
                {"is_table_function", y_n(overload.is_table())},
                {"valid_for_clustering", "N"},
                {"is_secure", y_n(overload.secure)},
                {"is_external_function", "N"},
                {"language", "SQL"},
                {"is_memoizable", y_n(overload.memoizable)},
                {"is_data_metric", "N"}});
    }
  }
  return rows.take();
}

std::string ddl_of_overload(const bind::Names& names, const sql::Name& name, std::string_view signature) {
  sql::Cursor in(signature, {}, {});
  const Overload& overload = overload_of(names, name, sql::grammar::signature(in, sql::ObjectKind::Function));
  return overload_ddl(names, names.object<Function>(name), overload);
}

}  // namespace firn::objects
