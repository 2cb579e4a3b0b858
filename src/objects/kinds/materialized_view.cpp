// Materialized views. refresh/materialized_views.h keeps their rows.

#include "catalog/hidden_tables.h"
#include "execution/options.h"
#include "objects/clone.h"
#include "objects/grants/authorize.h"
#include "objects/kinds/view.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/relation_listings.h"
#include "objects/listings/show.h"
#include "objects/relations.h"
#include "refresh/graph.h"
#include "refresh/materialized_views.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Relation;

void apply_materialized_option(Relation& view, const sql::Option& option) {
  if (option.name != "CLUSTER_BY") return apply_view_option(view, option);
  view.cluster_by = option.value.value_or("");
}

void materialize_named(const StatementContext& ctx, const sql::Name& name) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const Relation* view = ctx.state.names(*catalog, "SELECT").find_relation(name);
  if (view != nullptr && view->is_materialized())
    refresh::materialize(ctx.store(), ctx.dynamic_tables(), view->id, ctx.watch);
}

Result create_materialized_view(const StatementContext& ctx, const sql::Create& create) {
  const catalog::View payload{.secure = create.secure, .materialized = true};
  const auto check = [&](const Relation& view) {
    try {
      std::ignore =
          ctx.dynamic_tables().predict_create(refresh::new_materialization(ctx.store(), view), std::nullopt, ctx.watch);
    } catch (const Error& error) {
      if (error.code() != errc::kUnsupported && error.code() != errc::kInvalidDynamicTable) throw;
      throw Error(error.code(), fmt::format("{} A materialized view has the limits of a dynamic table.", error.what()),
                  error.location());
    }
  };
  Result result = add_view(
      ctx, create, new_relation(ctx, *ctx.store().catalog(), create, payload, apply_materialized_option), check);
  materialize_named(ctx, create.name);
  return result;
}

Result alter_materialized_view(const StatementContext& ctx, const sql::Alter& alter) {
  if (!suspends_or_resumes(alter)) return alter_relation(ctx, alter, apply_materialized_option);
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    Relation view =
        relation_of_kind(ctx.state.names(catalog, "ALTER MATERIALIZED VIEW"), alter.names.front(), alter.kind);
    std::get<catalog::View>(view.payload).suspended = alter.action == sql::Alter::Action::Suspend;
    catalog.put(std::move(view));
  });
  return status();
}

/// Returns the cells that name the first table which the view reads, if the roles see that.
Cells base_table_cells(const bind::Names& names, const refresh::Node& node) {
  const catalog::Catalog& catalog = names.catalog();
  for (const bind::Dependency& input : node.bound.dependencies) {
    const auto* table = catalog.get<Relation>(input.id);
    if (table == nullptr || !input.secure_object.empty() || !names.sees(*table)) continue;
    return {{"source_database_name", catalog.database_of(*table).name},
            {"source_schema_name", catalog.schema_of(*table).name},
            {"source_table_name", table->name}};
  }
  return {};
}

/// Returns the cells that describe the stored rows. They would tell of rows that a secure view or a policy hides, so
/// only the view's owner gets them.
Cells stored_row_cells(const ShowRequest& request, const Relation& view) {
  const auto& [ctx, names, show] = request;
  const Relation* table = hidden_table_of(names.catalog(), view);
  const refresh::NodeRef node = table != nullptr ? ctx.dynamic_tables().graph()->find(table->id) : nullptr;
  if (!node || !names.access().owns(view)) return {};
  const storage::TableSize size = ctx.store().sizes().of(*table, ctx.watch);
  const Instant now = ctx.store().now();
  const Duration behind =
      now - refresh::first_unread_commit(ctx.store(), ctx.dynamic_tables(), table->id).value_or(now);
  Cells cells = base_table_cells(names, *node);
  cells.insert(cells.end(), {{"rows", size.rows},
                             {"bytes", size.bytes},
                             {"refreshed_on", ctx.dynamic_tables().status(table->id).data_timestamp}});
  if (node->bound.redaction.object.empty())
    cells.emplace_back("behind_by", fmt::format("{}s", std::chrono::floor<std::chrono::seconds>(behind).count()));
  if (node->error) cells.insert(cells.end(), {{"invalid", "true"}, {"invalid_reason", node->error->what()}});
  return cells;
}

bind::Table show_materialized_views(const ShowRequest& request) {
  Listing rows = request.listing(
      "created_on:time name reserved database_name schema_name cluster_by rows:number bytes:number "
      "source_database_name "
      "source_schema_name source_table_name refreshed_on:time compacted_on:time owner invalid invalid_reason behind_by "
      "comment text is_secure automatic_clustering owner_role_type");
  for (const Relation* view : relations_in_scope(request)) {
    if (!view->is_materialized()) continue;
    const bool suspended = view->as<catalog::View>()->suspended;
    Cells cells = object_cells(request.names.catalog(), *view);
    std::ranges::move(view_cells(request.names, *view), std::back_inserter(cells));
    cells.insert(cells.end(), {{"kind", "MATERIALIZED_VIEW"},
                               {"cluster_by", view->cluster_by},
                               {"automatic_clustering", "OFF"},
                               {"invalid", true_false(suspended)},
                               {"invalid_reason", unless_empty(suspended ? "It is suspended." : "")}});
    rows.add(std::move(cells), stored_row_cells(request, *view));
  }
  return rows.take();
}

}  // namespace

constexpr Descriptor kMaterializedViewDescriptor{
    .privileges = Privileges{"SELECT,REFERENCES", "APPLYBUDGET INSERT UPDATE DELETE TRUNCATE"},
    .runs_as_owner = true,
    .find = find_relation<sql::ObjectKind::MaterializedView>,
    .authorize_create = takes_nothing_more,
    .create = create_materialized_view,
    .authorize_alter = takes_ownership,
    .alter = alter_materialized_view,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_with_select,
    .clone = clone_unchanged,
    .show = show_materialized_views,
    .describe = describe_view,
    .ddl_text = view_ddl,
};

}  // namespace firn::objects
