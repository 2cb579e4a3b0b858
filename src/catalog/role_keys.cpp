#include "catalog/role_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "catalog/access.h"

namespace firn::catalog {

namespace {

constexpr std::string_view kIdMark = " (database role ";

}  // namespace

std::string key_of(const DatabaseRole& role) { return fmt::format("{}{}{})", role.name, kIdMark, raw(role.id)); }

bool is_database_role(std::string_view key) {
  return key.ends_with(')') && key.rfind(kIdMark) != std::string_view::npos;
}

const DatabaseRole* find_database_role(const Catalog& catalog, std::string_view key) {
  if (!is_database_role(key)) return nullptr;
  const std::string_view digits = key.substr(key.rfind(kIdMark) + kIdMark.size());
  std::int64_t id = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), id);
  return catalog.get<DatabaseRole>(ObjectId{id});
}

std::string role_name(std::string_view key) {
  return std::string(is_database_role(key) ? key.substr(0, key.rfind(kIdMark)) : key);
}

std::string qualified_role_name(const Catalog& catalog, std::string_view key) {
  const DatabaseRole* role = find_database_role(catalog, key);
  return role != nullptr ? full_name(catalog, *role) : role_name(key);
}

const char* role_type(std::string_view key) { return is_database_role(key) ? "DATABASE_ROLE" : "ROLE"; }

ObjectId enclosing_database(const Catalog& catalog, const Object& object) {
  if (catalog.get<Database>(object.id) != nullptr) return object.id;
  const auto* schema = catalog.get<Schema>(object.parent);
  return schema != nullptr ? schema->parent : object.parent;
}

void confine_database_roles(const Catalog& before, Catalog& after) {
  if (before.all<DatabaseRole>().empty()) return;
  std::vector<AnyObject> changed;
  for (const auto& [id, any] : after.objects()) {
    const Object& object = base_of(*any);
    const auto is_foreign = [&](const std::string& key) {
      if (!is_database_role(key)) return false;
      const DatabaseRole* role = find_database_role(after, key);
      return role == nullptr || role->parent != enclosing_database(after, object);
    };
    if (is_foreign(object.owner)) {
      throw not_authorized(fmt::format("The database role {} cannot own an object outside its database.",
                                       qualified_role_name(before, object.owner)));
    }
    if (std::ranges::any_of(object.grants, is_foreign, &Grant::role))
      std::erase_if(base_of(changed.emplace_back(*any)).grants,
                    [&](const Grant& grant) { return is_foreign(grant.role); });
  }
  for (AnyObject& object : changed) after.put(std::move(object));
}

}  // namespace firn::catalog
