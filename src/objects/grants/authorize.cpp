#include "objects/grants/authorize.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.h"
#include "execution/options.h"
#include "objects/descriptor.h"
#include "objects/lifecycle.h"
#include "objects/relations.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::kOwnership;
using catalog::kUsage;
using sql::ObjectKind;
using Action = sql::Alter::Action;

std::string verb_and_kind(std::string_view verb, ObjectKind kind) {
  return fmt::format("{} {}", verb, sql::keyword_of(kind));
}

void require_to_create(const bind::Names& names, ObjectKind kind, const sql::Name& name, bool temporary) {
  const catalog::Object& container = container_for(names, kind, name);
  if (sql::level_of(kind) == sql::ObjectLevel::Schema) names.access().require(container, kUsage);
  if (!temporary) names.access().require(container, verb_and_kind("CREATE", kind));
}

void require_named_warehouses(const bind::Names& names, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (!option.value || !is_one_of(option.name, "WAREHOUSE INITIALIZATION_WAREHOUSE")) continue;
    if (const auto* warehouse = names.catalog().find_warehouse(name_in(option)))
      names.access().require(*warehouse, kUsage);
  }
}

}  // namespace

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Create& create) {
  const Descriptor& kind = descriptor_of(create.kind);
  const bind::Names own = ctx.state.primary_names(catalog, verb_and_kind("CREATE", create.kind));
  require_to_create(own, create.kind, create.name, create.temporary);
  require_named_warehouses(own, create.options);
  // SELECT on a table is checked as its rows are read.
  if (const auto* clone = create.as<sql::CloneDefinition>(); clone != nullptr && create.kind != ObjectKind::Table) {
    const char* privilege = kind.privilege_to_clone;
    own.access().require(object_of_kind(own, clone->source.name, create.kind),
                         privilege != nullptr ? privilege : kUsage);
  }
  kind.authorize_create(ctx, own, create);
  const catalog::Object* holder = create.or_replace || create.or_alter ? holder_of_name(ctx, catalog, create) : nullptr;
  if (holder != nullptr) own.access().require(*holder, kOwnership);
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Alter& alter) {
  // Who may set a tag or policy depends on that too, and is checked as it is set.
  if (alter.action == Action::Attach) return;
  const bind::Names names = ctx.state.names(catalog, verb_and_kind("ALTER", alter.kind));
  const sql::Name current{{alter.kind == ObjectKind::User ? ctx.state.user_name() : ctx.state.context.warehouse}};
  for (const sql::Name& name : alter.names.empty() ? std::vector{current} : alter.names) {
    if (alter.if_exists && lacks_object(names, name, alter.kind)) continue;
    // ALTER TABLE may name a dynamic table or a view, so the object's own kind decides.
    const catalog::Object& object = altered_object(names, name, alter);
    descriptor_of(*catalog.objects().at(object.id)).authorize_alter(ctx, names, object, alter);
  }
}

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Drop& drop) {
  const bind::Names names = ctx.state.names(catalog, verb_and_kind("DROP", drop.kind));
  if (drop.of_lacking_kind || (drop.if_exists && lacks_object(names, drop.name, drop.kind))) return;
  names.access().require(object_of_kind(names, drop.name, drop.kind), kOwnership);
}

// Ownership needs no check here, because UNDROP finds only the dropped objects that the roles own.
void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Undrop& undrop) {
  require_to_create(ctx.state.names(catalog, "UNDROP"), undrop.kind, undrop.name, false);
}

void takes_nothing_more(const StatementContext& /*ctx*/, const bind::Names& /*names*/, const sql::Create& /*create*/) {}

void takes_ownership(const StatementContext& /*ctx*/, const bind::Names& names, const catalog::Object& object,
                     const sql::Alter& alter) {
  require_to_alter(names, object, alter, kOwnership);
}

void require_to_alter(const bind::Names& names, const catalog::Object& object, const sql::Alter& alter,
                      std::string_view privilege) {
  names.access().require(object, privilege);
  require_named_warehouses(names, alter.options);
  if (alter.action == Action::Swap) names.access().require(object_of_kind(names, alter.other, alter.kind), kOwnership);
  const bool moves = alter.action == Action::Rename && sql::level_of(alter.kind) != sql::ObjectLevel::Account &&
                     container_for(names, alter.kind, alter.other).id != object.parent;
  if (moves) require_to_create(names, alter.kind, alter.other, object.is_temporary());
}

bool sets_only(const sql::Alter& alter, std::string_view names) {
  return alter.action == Action::Set && !alter.options.empty() &&
         std::ranges::all_of(alter.options, [&](const sql::Option& option) { return is_one_of(option.name, names); });
}

bool suspends_or_resumes(const sql::Alter& alter) {
  return alter.action == Action::Suspend || alter.action == Action::Resume;
}

}  // namespace firn::objects
