#include "execution/statements/use.h"

#include <fmt/core.h>

#include "base/error.h"
#include "execution/lookup.h"
#include "execution/options.h"
#include "execution/statements/queries.h"
#include "execution/transactions.h"
#include "sql/lexer.h"

namespace firn::execution {
namespace {

void use_object(SessionContext& context, const bind::Names& names, sql::ObjectKind kind, const sql::Name& name) {
  if (kind == sql::ObjectKind::Warehouse) {
    context.warehouse = names.warehouse(name).name;
  } else if (kind == sql::ObjectKind::Database ? names.is_system_database(name)
                                               : kind == sql::ObjectKind::Schema && names.is_account_usage(name)) {
    context.database = bind::kSystemDatabase;
    context.schema = kind == sql::ObjectKind::Schema ? bind::kAccountUsage : "";
  } else if (kind == sql::ObjectKind::Database) {
    const catalog::Database& database = names.database(name);
    context.database = database.name;
    context.schema = names.catalog().find_schema(database.id, kDefaultSchema) != nullptr ? kDefaultSchema : "";
  } else if (kind == sql::ObjectKind::Schema && name.last() == bind::kInformationSchema) {
    const sql::Name home = bind::container_of(name);
    context.database = names.is_system_database(home) ? bind::kSystemDatabase : names.database(home).name;
    context.schema = name.last();
  } else if (kind == sql::ObjectKind::Schema) {
    const catalog::Schema& schema = names.schema(name);
    context.database = names.catalog().get<catalog::Database>(schema.parent)->name;
    context.schema = schema.name;
  }
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::Use& use) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const auto kind = use.kind.value_or(use.name.parts.size() == 1 ? sql::ObjectKind::Database : sql::ObjectKind::Schema);
  try {
    if (kind == sql::ObjectKind::Role) ctx.state.context.role = ctx.state.usable_role(*catalog, use.name);
    use_object(ctx.state.context, ctx.state.names(*catalog, "USE"), kind, use.name);
  } catch (const Error& error) {
    throw no_such_container(error);
  }
  return status();
}

Result execute(const StatementContext& ctx, const sql::SetVariables& statement) {
  auto& variables = ctx.state.variables;
  if (!statement.values) {
    for (const sql::Identifier& name : statement.names) std::ignore = ctx.state.variable(name);
    for (const sql::Identifier& name : statement.names) variables.erase(name.name);
    return status();
  }
  const Result values = execute(ctx, statement.values);
  if (values.columns.size() != statement.names.size()) {
    throw compilation_error(
        errc::kColumnCount,
        fmt::format("SET has {} variables and {} values.", statement.names.size(), values.columns.size()),
        statement.values->location);
  }
  if (values.rows.size() > 1) throw Error(errc::kTooManyRows, "Single-row subquery returns more than one row.");
  const Instant now = ctx.store().now();
  for (std::size_t i = 0; i < statement.names.size(); ++i) {
    Variable& variable = variables.try_emplace(statement.names[i].name, Variable{.created_on = now}).first->second;
    variable = {values.rows.empty() ? Value{} : values.rows.front()[i], values.columns[i].type, variable.created_on,
                now};
  }
  return status();
}

Result execute(const StatementContext& ctx, const sql::AlterSession& alter) {
  check_distinct_options(alter.options);
  Parameters parameters = ctx.state.parameters;
  for (const sql::Option& option : alter.options) parameters.apply(option);
  if (std::ranges::count(alter.options, "SEARCH_PATH", &sql::Option::name) != 0) {
    const catalog::CatalogRef catalog = ctx.store().catalog();
    const bind::Names names = ctx.state.names(*catalog, "ALTER SESSION");
    // Each schema must exist, except that `$current` and `$public` need not.
    for (const sql::Name& schema : parameters.search_path) {
      if (schema.parts.size() > 1 || (!schema.parts.empty() && schema.last() != "PUBLIC"))
        std::ignore = names.schema(schema);
    }
  }
  if (std::ranges::find(alter.options, "AUTOCOMMIT", &sql::Option::name) != alter.options.end()) commit_open(ctx.state);
  ctx.state.parameters = std::move(parameters);
  return status();
}

Result execute(const StatementContext& ctx, const sql::UseSecondaryRoles& use) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  std::vector<std::string> roles;
  for (const sql::Name& name : use.roles) roles.push_back(ctx.state.usable_role(*catalog, name));
  ctx.state.secondary_roles = std::move(roles);
  ctx.state.all_secondary_roles = use.all;
  return status();
}

}  // namespace firn::execution
