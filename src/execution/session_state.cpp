#include "execution/session_state.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "bind/text_match.h"
#include "catalog/role_keys.h"
#include "execution/binds/bind_columns.h"
#include "execution/result_pages.h"
#include "sql/lexer.h"
#include "sql/placeholders.h"

namespace firn::execution {
namespace {

const Variable& bound_value(const Request& request, const std::string& key, const sql::Identifier& name) {
  static const Variable kUnbound;
  if (request.columns != nullptr && request.columns->has(name))
    throw sql::unsupported("an array bind here", name.location);
  auto found = request.bindings.find(key);
  if (found == request.bindings.end()) found = request.bindings.find(ascii_upper(key));
  if (found != request.bindings.end()) return found->second;
  if (const Variable* variable = request.script != nullptr ? request.script->find({ascii_upper(key)}) : nullptr)
    return *variable;
  if (request.describe_only) return kUnbound;
  throw compilation_error(errc::kUnboundVariable, fmt::format("Bind variable :{} not set.", key), name.location);
}

}  // namespace

bool SessionState::may_use_role(const catalog::Catalog& catalog, const std::string& role) const {
  // Only a task or a procedure that a database role owns runs with that role.
  if (find_database_role(catalog, role) != nullptr) return context.user == kTaskUser && role == context.role;
  if (catalog.find<catalog::Role>({}, role) == nullptr) return false;
  if (context.user.empty()) return true;
  if (context.user == kTaskUser) return role == context.role;
  if (context.login.is_restricted()) {
    const auto* only = catalog.get<catalog::Role>(context.login.role);
    if (only == nullptr || !catalog::Access(catalog, {only->name}).has_role(role)) return false;
  }
  const auto* user = catalog.get<catalog::User>(context.login.user);
  return user != nullptr && !user->disabled && catalog::Access(catalog, role_names(user->roles)).has_role(role);
}

std::vector<std::string> SessionState::active_roles(const catalog::Catalog& catalog) const {
  const auto* user = all_secondary_roles ? catalog.find<catalog::User>({}, user_name()) : nullptr;
  std::vector<std::string> roles = user != nullptr ? role_names(user->roles) : secondary_roles;
  std::erase_if(roles, [&](const std::string& role) {
    return catalog::is_database_role(role) ? context.login.is_restricted() : !may_use_role(catalog, role);
  });
  roles.push_back(context.role);
  return roles;
}

ResultRef SessionState::result_of(const std::string& statement) const {
  constexpr std::size_t kLongestIndex = 10;
  const std::int64_t index = statement.size() < kLongestIndex ? std::strtol(statement.c_str(), nullptr, 10) : 0;
  const Value id = index == 0 ? Value(statement) : history->query_id(index);
  const std::string query_id = is_null(id) ? "NULL" : std::get<std::string>(id);
  ResultRef result = history->result(query_id);
  if (!result && request->others != nullptr) result = request->others->result(query_id);
  if (!result) throw history->no_result(query_id);
  return result;
}

const Variable& SessionState::variable(const sql::Identifier& name) const {
  if (const auto placeholder = sql::placeholder_of(name.name)) return bound_value(*request, *placeholder, name);
  if (const auto found = variables.find(name.name); found != variables.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(variables.size());
  for (const auto& [other, value] : variables) known.push_back(other);
  throw compilation_error(
      errc::kNoSuchVariable,
      fmt::format("Session variable '${}' does not exist{}", name.name, bind::did_you_mean(name.name, known)),
      name.location);
}

std::string SessionState::usable_role(const catalog::Catalog& catalog, const sql::Name& name) const {
  const std::string& role = names(catalog, "USE").role(name).name;
  if (may_use_role(catalog, role)) return role;
  throw catalog::not_authorized(fmt::format("Requested role '{}' is not assigned to the executing user.", role));
}

}  // namespace firn::execution
