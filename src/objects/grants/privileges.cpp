#include "objects/grants/privileges.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/words.h"
#include "bind/text_match.h"
#include "objects/descriptor.h"

namespace firn::objects {
namespace {

constexpr Privileges kAccountPrivileges{
    "MANAGE GRANTS,EXECUTE TASK,EXECUTE MANAGED TASK,EXECUTE ALERT,EXECUTE MANAGED ALERT,"
    "APPLY MASKING POLICY,APPLY ROW ACCESS POLICY,APPLY TAG",
    "APPLY ATTACH AUDIT BIND CREATE DATABASE EXECUTE IMPORT IMPORTED MANAGE MODIFY "
    "MONITOR OVERRIDE PURCHASE READ RESOLVE USE VIEW"};

Privileges privileges_of(std::optional<sql::ObjectKind> kind) {
  if (kind) return descriptor_of(*kind).privileges;
  return kAccountPrivileges;
}

void add_creation_privileges(std::vector<std::string>& privileges, sql::ObjectLevel level) {
  // Only ACCOUNTADMIN creates these kinds, so there is no privilege for that.
  constexpr std::array kReserved{sql::ObjectKind::ResourceMonitor, sql::ObjectKind::Source, sql::ObjectKind::Sink};
  for (const sql::KindSyntax& syntax : sql::kObjectKinds) {
    if (syntax.level == level && std::ranges::count(kReserved, syntax.kind) == 0)
      privileges.push_back(fmt::format("CREATE {}", syntax.keyword));
  }
}

}  // namespace

std::vector<std::string> all_privileges(std::optional<sql::ObjectKind> kind) {
  std::vector<std::string> privileges;
  if (!kind) add_creation_privileges(privileges, sql::ObjectLevel::Account);
  for (const std::string_view name : split_text(privileges_of(kind).grantable, ",")) {
    if (!name.empty()) privileges.emplace_back(name);
  }
  if (kind == sql::ObjectKind::Database) add_creation_privileges(privileges, sql::ObjectLevel::Database);
  if (kind == sql::ObjectKind::Schema) add_creation_privileges(privileges, sql::ObjectLevel::Schema);
  return privileges;
}

std::string checked_privilege(std::optional<sql::ObjectKind> kind, const sql::Identifier& privilege) {
  const std::string& name = privilege.name;
  const std::vector<std::string> known = all_privileges(kind);
  if (std::ranges::find(known, name) != known.end() || (name == catalog::kOwnership && kind)) return name;
  if (is_one_of(name.substr(0, name.find(' ')), privileges_of(kind).tolerated)) return name;
  throw compilation_error(errc::kInvalidPrivilege,
                          fmt::format("Invalid object type '{}' for privilege '{}'.{}",
                                      kind ? sql::keyword_of(*kind) : "ACCOUNT", name, bind::did_you_mean(name, known)),
                          privilege.location);
}

}  // namespace firn::objects
