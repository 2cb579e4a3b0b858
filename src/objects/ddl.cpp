#include "objects/ddl.h"

#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/lifecycle.h"

namespace firn::objects {

using namespace execution;

namespace {

bool lacks_target(const StatementContext& ctx, std::string_view verb, sql::ObjectKind kind, const sql::Name& name) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  return lacks_object(ctx.state.names(*catalog, fmt::format("{} {}", verb, sql::keyword_of(kind))), name, kind);
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::Create& create) {
  check_distinct_options(create.options);
  commit_open(ctx.state);
  if (create.as<sql::CloneDefinition>() != nullptr) return create_clone(ctx, create);
  return descriptor_of(create.kind).create(ctx, create);
}

Result execute(const StatementContext& ctx, const sql::Alter& alter) {
  check_distinct_options(alter.options);
  // REFRESH is not DDL: it commits nothing, and applies IF EXISTS to each of its names.
  if (alter.action != sql::Alter::Action::Refresh) {
    commit_open(ctx.state);
    if (alter.if_exists && !alter.names.empty() && lacks_target(ctx, "ALTER", alter.kind, alter.names.front()))
      return status();
  }
  return descriptor_of(alter.kind).alter(ctx, alter);
}

Result execute(const StatementContext& ctx, const sql::Drop& drop) {
  commit_open(ctx.state);
  if (drop.of_lacking_kind || (drop.if_exists && lacks_target(ctx, "DROP", drop.kind, drop.name)))
    return already_dropped(drop);
  return descriptor_of(drop.kind).drop(ctx, drop);
}

}  // namespace firn::objects
