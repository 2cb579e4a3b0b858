#include "access/user_stages.h"

namespace firn::access {

using namespace execution;

using catalog::User;

ObjectId owner_of_user_stage(const SessionState& state, const catalog::Catalog& catalog) {
  const SessionContext& context = state.context;
  if (context.login.user != ObjectId{}) return context.login.user;
  // All tasks run as one user, so each role's tasks get a stage of their own.
  if (context.user == kTaskUser) return state.names(catalog, "LIST").role(sql::Name{{context.role}}).id;
  const auto* user = catalog.find<User>({}, kDefaultUser);
  return user != nullptr ? user->id : account_of(catalog).id;
}

void adopt_user_stages(storage::Store& store) {
  const catalog::CatalogRef catalog = store.catalog();
  store.stage_folders().adopt_named_folders([&](const std::string& name) {
    const catalog::Object* owner = catalog->find<User>({}, name);
    if (name == kTaskUser) owner = catalog->find<catalog::Role>({}, catalog::kAccountAdmin);
    if (name == kDefaultUser && owner == nullptr) owner = &account_of(*catalog);
    return owner != nullptr ? std::optional(owner->id) : std::nullopt;
  });
}

}  // namespace firn::access
