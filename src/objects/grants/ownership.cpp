#include "objects/grants/ownership.h"

#include <algorithm>
#include <utility>

#include "execution/stored_expressions.h"
#include "objects/descriptor.h"
#include "objects/lifecycle.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Grant;
using catalog::kOwnership;

/// Whether a default or a check of the table uses other objects.
bool has_code(const catalog::Relation& table) {
  return std::ranges::any_of(table.fields, uses_other_objects, &catalog::Field::default_sql) ||
         std::ranges::any_of(table.keys, uses_other_objects, &catalog::Key::condition);
}

/// Returns the name after CLONE or LIKE, or null.
const sql::Name* copied_object(const sql::Create& create) {
  if (const auto* clone = create.as<sql::CloneDefinition>()) return &clone->source.name;
  const auto* table = create.as<sql::TableDefinition>();
  return table != nullptr && table->like ? &*table->like : nullptr;
}

/// Whether the object that this statement makes will act with its owner's rights.
bool will_run_as_owner(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Create& create) {
  if (create.kind != sql::ObjectKind::Table) return descriptor_of(create.kind).runs_as_owner;
  if (const sql::Name* source = copied_object(create))
    return has_code(ctx.state.names(catalog, "CREATE").relation(*source));
  const auto& table = std::get<sql::TableDefinition>(create.definition);
  const auto has_such_default = [](const sql::ColumnDefinition& column) {
    return column.default_value && uses_other_objects(column.default_value->text);
  };
  return std::ranges::any_of(table.columns, has_such_default) ||
         std::ranges::any_of(table.keys, uses_other_objects, &sql::KeyDefinition::condition);
}

}  // namespace

bool runs_as_owner(const catalog::AnyObject& object) {
  const auto* table = std::get_if<catalog::Relation>(&object);
  return descriptor_of(object).runs_as_owner || (table != nullptr && has_code(*table));
}

void give_first_grants(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Create& create,
                       catalog::Object& object) {
  const catalog::Object* holder =
      create.copy_grants || create.or_alter ? holder_of_name(ctx, catalog, create) : nullptr;
  if (const sql::Name* source = copied_object(create); holder == nullptr && create.copy_grants && source != nullptr)
    holder = &object_of_kind(ctx.state.names(catalog, "CREATE"), *source, create.kind);
  if (holder != nullptr) {
    object.grants = holder->grants;
    if (create.or_alter) {
      object.owner = holder->owner;
      object.tags = holder->tags;
    }
    return;
  }
  // A schema's future grants for a kind take the place of its database's.
  bool found = create.temporary;
  for (auto container = catalog.objects().find(object.parent); container != catalog.objects().end() && !found;
       container = catalog.objects().find(base_of(*container->second).parent)) {
    for (Grant grant : base_of(*container->second).grants) {
      if (std::exchange(grant.future_kind, "") != sql::keyword_of(create.kind)) continue;
      found = true;
      grant.created_on = object.created_on;
      if (grant.privilege != kOwnership) {
        object.grants.push_back(std::move(grant));
      } else if (!will_run_as_owner(ctx, catalog, create) ||
                 ctx.state.names(catalog, "CREATE").access().may_act_for(grant.role)) {
        object.owner = grant.role;
      }
    }
  }
}

}  // namespace firn::objects
