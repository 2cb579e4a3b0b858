#include "objects/privileges.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "base/words.h"
#include "bind/text_match.h"
#include "catalog/access.h"

namespace firn::session {
namespace {

struct KindPrivileges {
  std::string_view kind;
  /// With commas between them.
  std::string_view privileges;
  /// The first words of those that it takes too, most of them for what Firn lacks.
  std::string_view others;
};

constexpr auto kKinds = std::to_array<KindPrivileges>({
    {"ACCOUNT",
     "CREATE DATABASE,CREATE WAREHOUSE,CREATE ROLE,CREATE USER,CREATE INTEGRATION,MANAGE GRANTS,EXECUTE TASK,EXECUTE "
     "MANAGED TASK",
     "APPLY ATTACH AUDIT BIND CREATE DATABASE EXECUTE IMPORT IMPORTED MANAGE MODIFY MONITOR OVERRIDE PURCHASE READ "
     "RESOLVE USE VIEW"},
    {"DATABASE", "USAGE,MODIFY,MONITOR,CREATE SCHEMA", "APPLYBUDGET CREATE EXECUTE REFERENCE_USAGE"},
    {"SCHEMA",
     "USAGE,MODIFY,MONITOR,CREATE TABLE,CREATE VIEW,CREATE DYNAMIC TABLE,CREATE STREAM,CREATE TASK,CREATE STAGE,"
     "CREATE FILE FORMAT,CREATE SEQUENCE,CREATE FUNCTION",
     "ADD APPLYBUDGET CREATE EXECUTE"},
    {"WAREHOUSE", "USAGE,OPERATE,MODIFY,MONITOR", "APPLYBUDGET"},
    {"TABLE", "SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES", "APPLYBUDGET EVOLVE REBUILD"},
    {"VIEW", "SELECT,REFERENCES", "INSERT UPDATE DELETE TRUNCATE"},
    {"DYNAMIC TABLE", "SELECT,OPERATE,MONITOR", "INSERT UPDATE DELETE"},
    {"STREAM", "SELECT", ""},
    {"TASK", "OPERATE,MONITOR", "APPLYBUDGET"},
    {"STAGE", "USAGE,READ,WRITE", ""},
    {"FILE FORMAT", "USAGE", ""},
    {"SEQUENCE", "USAGE", ""},
    {"FUNCTION", "USAGE", ""},
    {"INTEGRATION", "USAGE", "USE_ANY_ROLE"},
    {"ROLE", "", ""},
    {"USER", "MONITOR,MODIFY PROGRAMMATIC AUTHENTICATION METHODS", ""},
});

const KindPrivileges& entry_of(std::string_view kind) {
  const auto* const found = std::ranges::find(kKinds, kind, &KindPrivileges::kind);
  if (found == kKinds.end()) throw internal_error("A kind of object has no privileges.");
  return *found;
}

}  // namespace

std::vector<std::string> all_privileges(std::string_view kind) {
  std::vector<std::string> names;
  for (const std::string_view name : split_text(entry_of(kind).privileges, ",")) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

std::string checked_privilege(std::string_view kind, const sql::Identifier& privilege) {
  const std::string& name = privilege.name;
  const std::vector<std::string> known = all_privileges(kind);
  if (std::ranges::find(known, name) != known.end() || (name == catalog::kOwnership && kind != "ACCOUNT")) return name;
  if (is_one_of(name.substr(0, name.find(' ')), entry_of(kind).others)) return name;
  throw compilation_error(
      errc::kInvalidPrivilege,
      fmt::format("Invalid object type '{}' for privilege '{}'.{}", kind, name, bind::did_you_mean(name, known)),
      privilege.location);
}

}  // namespace firn::session
