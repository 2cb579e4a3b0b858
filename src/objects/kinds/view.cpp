#include "objects/kinds/view.h"

#include <fmt/format.h>

#include <algorithm>

#include "bind/definition.h"
#include "bind/query.h"
#include "execution/environment.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/attachment_listings.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/relation_listings.h"
#include "objects/listings/show.h"
#include "objects/relations.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Relation;
using catalog::RelationKind;

Result create_view(const StatementContext& ctx, const sql::Create& create) {
  return add_view(
      ctx, create,
      new_relation(ctx, *ctx.store().catalog(), create, catalog::View{.secure = create.secure}, apply_view_option));
}

Result alter_view(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_relation(ctx, alter, apply_view_option);
}

bool hides_definition(const bind::Names& names, const Relation& view) {
  return view.is_secure() && !names.access().owns(view);
}

bind::Table show_views(const ShowRequest& request) {
  Listing rows = request.listing(
      "created_on:time name reserved database_name schema_name owner comment text is_secure is_materialized "
      "owner_role_type change_tracking");
  for (const Relation* relation : relations_in_scope(request)) {
    if (relation->kind() == RelationKind::View)
      rows.add(relation_cells(request, *relation), view_cells(request.names, *relation));
  }
  return rows.take();
}

}  // namespace

void apply_view_option(Relation& view, const sql::Option& option) {
  if (option.name != "SECURE") return apply_relation_option(view, option);
  std::get<catalog::View>(view.payload).secure = flag_of(option, false);
}

Result add_view(const StatementContext& ctx, const sql::Create& create, Relation view,
                const std::function<void(const Relation&)>& check) {
  const catalog::CatalogRef before = ctx.store().catalog();
  const auto& definition = std::get<sql::ViewDefinition>(create.definition);
  view.definition() = stored_definition(ctx, create, definition, definition.query);
  const Relation* holder = name_holder(*before, view, create);
  if (holder != nullptr && create.if_not_exists) return already_exists(view.name);
  if (check) check(view);
  storage::Transaction(ctx.store()).run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    StatementEnvironment environment(ctx.state, statement);
    const bind::BoundQuery bound =
        bind::bind_view(ctx.state.names(statement.catalog(), "CREATE VIEW"), environment, view);
    for (const bind::Dependency& dependency : bound.dependencies) {
      const Relation& input = *statement.catalog().get<Relation>(dependency.id);
      if (input.parent != view.parent || input.name != view.name) continue;
      throw compilation_error(errc::kViewExpansion, fmt::format("View '{}' would read itself.", view.name));
    }
    view.fields = bound.fields;
    statement.edit_catalog([&](catalog::Catalog& catalog) { put_new(ctx, catalog, view, create); });
  });
  return created(create.kind, view.name);
}

Cells view_cells(const bind::Names& names, const Relation& view) {
  return {{"reserved", ""},
          {"text", hides_definition(names, view) ? "" : view.definition().statement},
          {"is_secure", true_false(view.is_secure())},
          {"is_materialized", true_false(view.is_materialized())}};
}

bind::Table describe_view(const DescribeRequest& request) {
  return describe_columns(request, request.names.relation(request.name, "View"));
}

std::string view_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& view = std::get<Relation>(object);
  if (hides_definition(style.names, view)) return "";
  return fmt::format("create or replace {}{}view {}{}{}{}{} as {};", view.is_secure() ? "secure " : "",
                     view.is_materialized() ? "materialized " : "", style.name(view), column_list(style.names, view),
                     attachments_text(style.names, view), cluster_clause(view),
                     literal_clause(" COMMENT=", view.comment), view.definition().query);
}

constexpr Descriptor kViewDescriptor{
    .privileges = Privileges{"SELECT,REFERENCES", "INSERT UPDATE DELETE TRUNCATE"},
    .runs_as_owner = true,
    .find = find_relation<sql::ObjectKind::View>,
    .authorize_create = takes_nothing_more,
    .create = create_view,
    .authorize_alter = takes_ownership,
    .alter = alter_view,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_with_select,
    .clone = clone_unchanged,
    .show = show_views,
    .describe = describe_view,
    .ddl_text = view_ddl,
};

}  // namespace firn::objects
