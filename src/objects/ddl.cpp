#include "objects/ddl.h"

#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/attachments.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/lifecycle.h"
#include "refresh/explain/breakage.h"

namespace firn::objects {

using namespace execution;

namespace {

bool lacks_target(const StatementContext& ctx, std::string_view verb, sql::ObjectKind kind, const sql::Name& name) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  return lacks_object(ctx.state.names(*catalog, fmt::format("{} {}", verb, sql::keyword_of(kind))), name, kind);
}

Result create_with_tags(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  // The tags are tried on a stand-in first, so that a wrong one creates nothing.
  catalog::AnyObject stand_in = catalog::Schema();
  attach(ctx.state.names(*before, "CREATE"), stand_in, create.attachments);
  const bool is_kept = create.if_not_exists && holder_of_name(ctx, *before, create) != nullptr;
  Result result = descriptor_of(create.kind).create(ctx, create);
  if (is_kept) return result;
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const catalog::Object* created = holder_of_name(ctx, catalog, create);
    if (created == nullptr) return;
    catalog::AnyObject object = *catalog.objects().at(created->id);
    std::vector<catalog::TagValue>& tags = base_of(object).tags;
    for (const catalog::TagValue& value : base_of(stand_in).tags) {
      std::erase_if(tags, [&](const catalog::TagValue& old) { return old.tag == value.tag; });
      tags.push_back(value);
    }
    catalog.put(std::move(object));
  });
  return result;
}

Result create_any(const StatementContext& ctx, const sql::Create& create) {
  if (create.as<sql::CloneDefinition>() != nullptr) return create_clone(ctx, create);
  // A relation has its tags from the start, since they may mask its rows.
  if (!create.attachments.empty() && !sql::is_relation(create.kind)) return create_with_tags(ctx, create);
  return descriptor_of(create.kind).create(ctx, create);
}

/// Runs DDL, and ends its status with the dynamic tables that it broke. The result keeps its one row and column.
template <class Ddl>
Result warning_of_breakage(const StatementContext& ctx, const Ddl& ddl) {
  const refresh::GraphRef before = ctx.dynamic_tables().graph();
  Result result = ddl();
  if (result.kind != Result::Kind::Status) return result;
  const refresh::GraphRef after = ctx.dynamic_tables().graph();
  const std::string warning =
      refresh::breakage_warning(*before, *after, ctx.state.names(*after->catalog(), "SELECT").access());
  if (!warning.empty()) std::get<std::string>(result.rows.at(0).at(0)) += ' ' + warning;
  return result;
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::Create& create) {
  check_distinct_options(create.options);
  commit_open(ctx.state);
  return warning_of_breakage(ctx, [&] { return create_any(ctx, create); });
}

Result execute(const StatementContext& ctx, const sql::Alter& alter) {
  check_distinct_options(alter.options);
  // REFRESH is not DDL: it commits nothing, and applies IF EXISTS to each of its names.
  if (alter.action != sql::Alter::Action::Refresh) {
    commit_open(ctx.state);
    if (alter.if_exists && !alter.names.empty() && lacks_target(ctx, "ALTER", alter.kind, alter.names.front()))
      return status();
  }
  return warning_of_breakage(ctx, [&] {
    return alter.action == sql::Alter::Action::Attach ? alter_attachments(ctx, alter)
                                                      : descriptor_of(alter.kind).alter(ctx, alter);
  });
}

Result execute(const StatementContext& ctx, const sql::Drop& drop) {
  commit_open(ctx.state);
  if (drop.of_lacking_kind || (drop.if_exists && lacks_target(ctx, "DROP", drop.kind, drop.name)))
    return already_dropped(drop);
  return warning_of_breakage(ctx, [&] { return descriptor_of(drop.kind).drop(ctx, drop); });
}

}  // namespace firn::objects
