#include "objects/containers.h"

#include "execution/statements/use.h"
#include "execution/transactions.h"
#include "objects/grants/authorize.h"
#include "objects/grants/ownership.h"
#include "objects/lifecycle.h"

namespace firn::objects {

using namespace execution;

Result add_and_use(const StatementContext& ctx, const sql::Create& create, const catalog::Catalog& before,
                   const catalog::Object* existing, const std::vector<catalog::AnyObject>& objects) {
  if (existing != nullptr && create.if_not_exists) return already_exists(existing->name);
  if (existing != nullptr && create.or_alter) {
    edit_catalog(ctx, [&](catalog::Catalog& catalog) {
      catalog::AnyObject altered = objects.front();
      catalog::base_of(altered).id = existing->id;
      catalog::base_of(altered).created_on = existing->created_on;
      give_first_grants(ctx, catalog, create, catalog::base_of(altered));
      catalog.put(std::move(altered));
    });
    return status();
  }
  const bool replaces = existing != nullptr && create.or_replace;
  const auto edit = [&](catalog::Catalog& catalog) {
    if (replaces) catalog.drop(existing->id, ctx.store().now());
    for (const catalog::AnyObject& object : objects) catalog.put(object);
  };
  edit_catalog(ctx, edit, replaces ? tables_in(before, existing->id) : std::vector<ObjectId>{});
  execution::execute(ctx, sql::Use{create.kind, create.name});
  return created(create.kind, create.name.last());
}

void takes_modify(const StatementContext& /*ctx*/, const bind::Names& names, const catalog::Object& object,
                  const sql::Alter& alter) {
  const bool modifies =
      alter.action == sql::Alter::Action::Set && find_option(alter.options, "MANAGED_ACCESS") == nullptr;
  const char* privilege = modifies ? "MODIFY" : catalog::kOwnership;
  require_to_alter(names, object, alter, suspends_or_resumes(alter) ? "OPERATE" : privilege);
}

bind::Table describe_contents(const bind::Names& names, ObjectId container) {
  Listing rows("created_on:time name kind");
  const auto add = [&](const catalog::Object& object, std::string_view kind) {
    if (object.parent == container)
      rows.add({{"created_on", object.created_on}, {"name", object.name}, {"kind", kind}});
  };
  for (const auto* schema : names.all<catalog::Schema>()) add(*schema, "SCHEMA");
  for (const auto* relation : names.all<catalog::Relation>()) add(*relation, kind_name_of(*relation));
  return rows.take();
}

}  // namespace firn::objects
