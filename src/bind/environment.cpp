#include "bind/environment.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/words.h"
#include "bind/names.h"
#include "bind/text_match.h"
#include "catalog/access.h"
#include "catalog/role_keys.h"
#include "sql/lexer.h"
#include "types/json.h"

namespace firn::bind {

FileRows Environment::staged_files(const Names& /*names*/, const sql::StageTable& table) {
  throw sql::unsupported("a stage in the query of a dynamic table", table.location.name.location);
}

namespace {

template <class Role>
std::string held_roles(const catalog::Catalog& catalog, const std::vector<std::string>& roles) {
  const catalog::Access access(catalog, roles);
  std::vector<std::string> keys;
  for (const Role* role : catalog.all<Role>()) {
    if (access.has_role(key_of(*role))) keys.push_back(json::string(key_of(*role)));
  }
  std::ranges::sort(keys);
  return json::array(keys);
}

}  // namespace

std::string granted_roles(const catalog::Catalog& catalog, const std::vector<std::string>& roles) {
  return held_roles<catalog::Role>(catalog, roles);
}

std::string granted_database_roles(const catalog::Catalog& catalog, const std::vector<std::string>& roles) {
  return held_roles<catalog::DatabaseRole>(catalog, roles);
}

Value installation_value(std::string_view function) {
  if (function.starts_with("CURRENT_ACCOUNT") || function == "CURRENT_ORGANIZATION_NAME") return std::string("FIRN");
  if (function == "CURRENT_REGION") return std::string("LOCAL");
  if (function == "CURRENT_VERSION") return std::string(FIRN_VERSION);
  return {};
}

Error unknown_table_function(const sql::Name& name, std::vector<std::string> known) {
  known.insert(known.end(), {"FLATTEN", "GENERATOR", "GETNEXTVAL", "SPLIT_TO_TABLE", "STRTOK_SPLIT_TO_TABLE"});
  const std::string advice = did_you_mean(name.last(), known);
  const bool in_snowflake = name.parts.front() == "SNOWFLAKE" || name.last().starts_with("SYSTEM$") ||
                            (advice.empty() && name.last().ends_with("_HISTORY")) ||
                            is_one_of(name.last(),
                                      "VALIDATE TO_QUERY COMPLETE_TASK_GRAPHS CURRENT_TASK_GRAPHS "
                                      "POLICY_REFERENCES TAG_REFERENCES GET_QUERY_OPERATOR_STATS");

  if (in_snowflake) return sql::unsupported(name.last(), name.location);
  return compilation_error(errc::kUnknownFunction, fmt::format("Unknown table function {}{}", display(name), advice),
                           name.location);
}

}  // namespace firn::bind
