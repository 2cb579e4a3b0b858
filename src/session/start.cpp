#include "session/start.h"

#include "execution/statements/use.h"
#include "sql/parser.h"

namespace firn::session {

using namespace execution;

void start_session(SessionState& state, const SessionContext& start) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const auto use = [&](sql::ObjectKind kind, const std::string& name) {
    if (!name.empty()) execution::execute({state, {}, {}}, sql::Use{kind, sql::parse_name(name)});
  };
  // A default that the role cannot use is passed over.
  const auto try_to_use = [&](std::optional<sql::ObjectKind> kind, const std::string& name) {
    try {
      if (!name.empty()) execution::execute({state, {}, {}}, sql::Use{kind, sql::parse_name(name)});
    } catch (const Error&) {
      return;
    }
  };
  const auto* user = catalog->get<catalog::User>(start.login.user);
  std::map<std::string, std::string> defaults =
      user != nullptr ? user->properties : std::map<std::string, std::string>{};
  state.context.login = start.login;
  state.context.user = start.login.method == Login::Method::Local ? start.user : start.login.user_name;
  state.context.role = state.context.user.empty() ? kDefaultRole : catalog::kPublicRole;
  if (const auto* only = catalog->get<catalog::Role>(start.login.role))
    defaults["DEFAULT_ROLE"] = catalog::display_name(only->name);
  if (start.user == kTaskUser) state.context.role = sql::parse_name(start.role).last();
  state.all_secondary_roles = user != nullptr && user->all_secondary_roles && !start.login.is_restricted();
  state.parameters.inherit(state.services.account_parameters.parameters());
  for (const auto& [name, value] : user != nullptr ? user->parameters : std::map<std::string, std::string>{})
    state.parameters.apply({name, value, true});
  try_to_use(sql::ObjectKind::Role, defaults["DEFAULT_ROLE"]);
  // A task has its role already, which may be a database role.
  if (start.user != kTaskUser) use(sql::ObjectKind::Role, start.role);
  try_to_use(sql::ObjectKind::Database, kDefaultDatabase);
  try_to_use(std::nullopt, defaults["DEFAULT_NAMESPACE"]);
  try_to_use(sql::ObjectKind::Warehouse, kDefaultWarehouse);
  try_to_use(sql::ObjectKind::Warehouse, defaults["DEFAULT_WAREHOUSE"]);
  use(sql::ObjectKind::Database, start.database);
  use(sql::ObjectKind::Schema, start.schema);
  use(sql::ObjectKind::Warehouse, start.warehouse);
}

}  // namespace firn::session
