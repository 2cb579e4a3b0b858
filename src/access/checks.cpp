#include "access/checks.h"

#include <fmt/format.h>

#include "access/authentication.h"
#include "base/overloaded.h"
#include "execution/statements/dml.h"

namespace firn::access {

using namespace execution;

namespace {

void require_on_table(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Name& name,
                      const std::string& privilege) {
  const bind::Names names = ctx.state.names(catalog, privilege);
  names.access().require(names.relation(name, "Table"), privilege);
}

void may_insert(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Name& table, bool overwrite) {
  require_on_table(ctx, catalog, table, "INSERT");
  if (overwrite) require_on_table(ctx, catalog, table, "DELETE");
}

}  // namespace

void require_valid_session(const SessionState& state, const catalog::Catalog& catalog,
                           const sql::Statement::Node& statement) {
  if (!is_current(catalog, state.context.login, state.services.store.now())) throw session_gone();
  const std::string& role = state.context.role;
  const auto* use = std::get_if<sql::Use>(&statement);
  const bool needs_role = !std::holds_alternative<sql::TransactionControl>(statement) &&
                          (use == nullptr || use->kind != sql::ObjectKind::Role);
  if (needs_role && !state.may_use_role(catalog, role)) {
    throw catalog::not_authorized(
        fmt::format("The role '{}' was dropped, or is no longer yours. USE ROLE another.", role));
  }
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Insert& insert) {
  may_insert(ctx, catalog, insert.table, insert.overwrite);
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::MultiInsert& insert) {
  for (const auto& branch : insert.branches) {
    for (const auto& into : branch.targets) may_insert(ctx, catalog, into.table, insert.overwrite);
  }
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Update& update) {
  require_on_table(ctx, catalog, update.target.name, "UPDATE");
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Delete& statement) {
  require_on_table(ctx, catalog, statement.target.name, "DELETE");
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Merge& merge) {
  constexpr std::array kPrivileges{"INSERT", "UPDATE", "DELETE"};
  for (const sql::MergeClause& clause : merge.clauses)
    require_on_table(ctx, catalog, merge.target.name, kPrivileges.at(static_cast<std::size_t>(clause.action)));
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Truncate& truncate) {
  if (!has_nothing_to_truncate(ctx.state.names(catalog, "TRUNCATE"), truncate))
    require_on_table(ctx, catalog, truncate.table, "TRUNCATE");
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::CopyIntoTable& copy) {
  require_on_table(ctx, catalog, copy.table, "INSERT");
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Unload& unload) {
  require_to_write_stage(ctx, catalog, unload.stage);
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::FileCommand& command) {
  if (command.verb == sql::FileCommand::Verb::Put || command.verb == sql::FileCommand::Verb::Remove)
    require_to_write_stage(ctx, catalog, command.stage);
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::CopyFiles& copy) {
  require_to_write_stage(ctx, catalog, copy.target);
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::ExplainPlan& explain) {
  std::visit(Overloaded{[](const sql::QueryPtr& /*query*/) {}, [&](const auto& dml) { authorize(ctx, catalog, dml); }},
             explain.statement);
}

void require_to_write_stage(const StatementContext& ctx, const catalog::Catalog& catalog,
                            const sql::StageLocation& location) {
  if (location.kind != sql::StageLocation::Kind::Named) return;
  const bind::Names names = ctx.state.names(catalog, "COPY");
  const auto& stage = names.object<catalog::Stage>(location.name);
  names.access().require(stage, stage.url.empty() ? "WRITE" : catalog::kUsage);
}

void authorize_url(const SessionState& state, const bind::Names& names) {
  if (state.context.user.empty() || names.access().has_role(catalog::kSysAdmin)) return;
  throw catalog::not_authorized(
      "Insufficient privileges to use a cloud URL. That takes the role SYSADMIN, or a stage with that URL.");
}

std::function<bool(ObjectId)> may_monitor(const SessionState& state) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  return [catalog, access = state.names(*catalog, "SELECT").access()](ObjectId id) {
    for (const auto* objects : {&catalog->objects(), &catalog->dropped()}) {
      const auto found = objects->find(id);
      if (found != objects->end() && access.allows(base_of(*found->second), "MONITOR")) return true;
    }
    return access.has_role(catalog::kAccountAdmin);
  };
}

}  // namespace firn::access
