#include "objects/relations.h"

#include <fmt/format.h>

#include <algorithm>

#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/alter_table.h"
#include "objects/attachments.h"
#include "objects/columns.h"
#include "objects/descriptor.h"
#include "objects/lifecycle.h"
#include "objects/retention.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Relation;
using Action = sql::Alter::Action;

void set_row_timestamp(Relation& table, bool is_on) {
  if (table.row_timestamp && !is_on) ++table.row_timestamp_resets;
  table.row_timestamp = is_on;
}

void swap_tables(catalog::Catalog& catalog, Relation first, Relation second) {
  if (first.kind() != second.kind() || first.session != second.session) {
    throw compilation_error(
        errc::kMisplaced,
        fmt::format("'{}' and '{}' are of different kinds, so they cannot be swapped.", first.name, second.name));
  }
  catalog.erase(first.id);
  std::swap(first.name, second.name);
  std::swap(first.parent, second.parent);
  catalog.put(std::move(second));
  catalog.put(std::move(first));
}

}  // namespace

void apply_relation_option(Relation& relation, const sql::Option& option) {
  const bool has_no_effect = apply_telemetry_level(relation.telemetry, option) ||
                             (option.name == "ENABLE_SCHEMA_EVOLUTION" && !flag_of(option, false));
  if (option.name == "COMMENT") {
    relation.comment = option.value.value_or("");
  } else if (option.name == "CHANGE_TRACKING") {
    relation.change_tracking = flag_of(option, false);
  } else if (!has_no_effect) {
    throw invalid_property(option, name_of(relation.kind()),
                           "COMMENT CHANGE_TRACKING DATA_RETENTION_TIME_IN_DAYS MAX_DATA_EXTENSION_TIME_IN_DAYS "
                           "TARGET_LAG WAREHOUSE REFRESH_MODE INITIALIZE");
  }
}

bool apply_storage_option(Relation& table, const sql::Option& option) {
  if (option.name == "ROW_TIMESTAMP") {
    set_row_timestamp(table, flag_of(option, false));
  } else if (option.name == "CLUSTER_BY") {
    table.cluster_by = option.value.value_or("");
  } else {
    return apply_retention_option(table, option);
  }
  return true;
}

void keep_row_timestamp(Relation& table, const Relation& old, const sql::Create& create) {
  table.row_timestamp = old.row_timestamp;
  table.row_timestamp_resets = old.row_timestamp_resets;
  if (const sql::Option* option = find_option(create.options, "ROW_TIMESTAMP")) apply_storage_option(table, *option);
}

const catalog::Object& altered_object(const bind::Names& names, const sql::Name& name, const sql::Alter& alter) {
  const bool of_column = alter.kind == sql::ObjectKind::Table && !alter.changes.empty() &&
                         alter.changes.front().kind == sql::TableChange::Kind::SetComment;
  return of_column ? names.relation(name, "Table") : object_of_kind(names, name, alter.kind);
}

Relation new_relation(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Create& create,
                      Relation::Payload payload, ApplyOption apply) {
  Relation relation{new_object_for(ctx, catalog, create), std::move(payload)};
  const catalog::Schema& schema = catalog.schema_of(relation);
  relation.transient = create.transient || schema.transient;
  relation.retention_days =
      relation.transient || create.temporary ? std::min(schema.retention_days, 1) : schema.retention_days;
  relation.max_extension_days = schema.max_extension_days;
  relation.row_timestamp =
      relation.has_rows() &&
      schema.row_timestamp_default.value_or(
          catalog.database_of(relation).row_timestamp_default.value_or(account_of(catalog).row_timestamp_default));
  for (const sql::Option& option : create.options) apply(relation, option);
  const Relation* old = create.or_alter || create.copy_tags
                            ? catalog.find_relation(relation.parent, relation.name, relation.session)
                            : nullptr;
  if (old != nullptr && old->session == relation.session) {
    relation.tags = old->tags;
    if (create.or_alter) relation.policies = old->policies;
  }
  attach_declared(ctx.state.names(catalog, "CREATE"), relation, create);
  return relation;
}

catalog::Definition stored_definition(const StatementContext& ctx, const sql::Create& create,
                                      const sql::ColumnList& list, const sql::StoredQuery& query) {
  return {.query = std::string(query.text),
          .statement = std::string(ctx.text),
          .declared = declared_fields(create, list),
          .time_zone = ctx.state.parameters.time_zone,
          .line = query.location.line,
          .position = query.location.position,
          .conventions = ctx.state.parameters.conventions};
}

const Relation* name_holder(const catalog::Catalog& catalog, const Relation& relation, const sql::Create& create) {
  const Relation* holder = catalog.find_relation(relation.parent, relation.name, relation.session);
  if (holder == nullptr || holder->session != relation.session) return nullptr;
  const std::string name = catalog::display_name(relation.name);
  if (kind_of(*holder) != kind_of(relation)) {
    throw compilation_error(errc::kAlreadyExists,
                            fmt::format("Object '{}' already exists as {}", name, kind_name_of(*holder)));
  }
  if (create.or_replace || create.or_alter || create.if_not_exists) return holder;
  throw compilation_error(errc::kAlreadyExists, fmt::format("Object '{}' already exists.", name));
}

void put_new(const StatementContext& ctx, catalog::Catalog& catalog, const Relation& relation,
             const sql::Create& create) {
  const Relation* holder = name_holder(catalog, relation, create);
  if (holder != nullptr && create.if_not_exists) return;
  check_attachments(catalog, relation, relation.fields);
  if (holder != nullptr) catalog.drop(holder->id, ctx.store().now());
  catalog.put(relation);
}

void edit_relation(const StatementContext& ctx, catalog::Catalog& catalog, const sql::Alter& alter, ApplyOption apply) {
  const bind::Names names = ctx.state.names(catalog, fmt::format("ALTER {}", sql::keyword_of(alter.kind)));
  Relation relation = relation_of_kind(names, alter.names.front(), alter.kind);
  if (alter.action == Action::Swap) {
    swap_tables(catalog, relation, relation_of_kind(names, alter.other, alter.kind));
    return;
  }
  if (alter.action == Action::Rename) {
    relation.parent = names.schema(bind::container_of(alter.other)).id;
    relation.name = alter.other.last();
  }
  for (const sql::Option& option : alter.options) apply(relation, option);
  catalog.put(std::move(relation));
}

Result alter_relation(const StatementContext& ctx, const sql::Alter& alter, ApplyOption apply) {
  const std::string action = fmt::format("ALTER {}", sql::keyword_of(alter.kind));
  const catalog::CatalogRef before = ctx.store().catalog();
  const bind::Names names_before = ctx.state.names(*before, action);
  if (alter.action == Action::Reshape) {
    return reshape_relation(ctx, altered_object(names_before, alter.names.front(), alter).id, alter.changes);
  }
  const Relation& found = relation_of_kind(names_before, alter.names.front(), alter.kind);

  std::vector<ObjectId> locked = tables_in(*before, found.id);
  if (alter.action == Action::Swap && !locked.empty()) locked.push_back(names_before.relation(alter.other, "Table").id);
  edit_catalog(ctx, [&](catalog::Catalog& catalog) { edit_relation(ctx, catalog, alter, apply); }, locked);
  return status();
}

bool may_copy_with_select(const catalog::Access& access, const catalog::AnyObject& object) {
  const auto& relation = std::get<Relation>(object);
  return !relation.is_secure() && access.allows(relation, "SELECT");
}

}  // namespace firn::objects
