#include "catalog/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "catalog/role_keys.h"

namespace firn::catalog {
namespace {

/// Returns the object's schema or database, or null if it has none or that is dropped.
const Object* container_of(const Catalog& catalog, const Object& object) {
  const auto found = catalog.objects().find(object.parent);
  return found == catalog.objects().end() ? nullptr : &base_of(*found->second);
}

const char* privilege_to_read(const Stage& stage) { return stage.url.empty() ? "READ" : kUsage; }

/// Returns the pipe or source whose error table this is, or null.
const Object* rejecter_of(const Catalog& catalog, const Object& table) {
  if (const auto* pipe = catalog.get<Pipe>(table.host)) return pipe;
  return catalog.get<Source>(table.host);
}

bool is_on(const Grant& grant, std::string_view overload) {
  return grant.overload.empty() || grant.overload == overload;
}

}  // namespace

Access::Access(const Catalog& catalog, const std::vector<std::string>& roles)
    : catalog_(&catalog), unlimited_(roles.empty()) {
  std::vector<std::string> next = roles;
  next.emplace_back(kPublicRole);
  while (!next.empty()) {
    const auto [name, is_new] = roles_.insert(std::move(next.back()));
    next.pop_back();
    if (!is_new) continue;
    if (const auto* role = catalog.find<Role>({}, *name)) {
      std::ranges::transform(role->roles, std::back_inserter(next), &Grant::role);
    } else if (const DatabaseRole* local = find_database_role(catalog, *name)) {
      std::ranges::transform(local->roles, std::back_inserter(next), &Grant::role);
      databases_.insert(local->parent);
    }
  }
  const auto* account = catalog.find<Account>({}, "");
  manages_grants_ = unlimited_ || (account != nullptr && allows(*account, "MANAGE GRANTS"));
}

bool Access::allows(const Object& object, std::string_view privilege) const {
  if (databases_.contains(object.id) && privilege == kUsage) return true;
  return owns(object) || std::ranges::any_of(object.grants, [&](const Grant& grant) {
           const bool covers = grant.privilege == privilege || (privilege == "MONITOR" && grant.privilege == "OPERATE");
           return covers && grant.future_kind.empty() && has_role(grant.role);
         });
}

bool Access::may_grant(const Object& object, std::string_view privilege, std::string_view overload) const {
  const auto* schema = catalog_->get<Schema>(object.parent);
  if (schema != nullptr && schema->managed) return manages_grants_ || owns(*schema);
  return manages_grants_ || owns(object) || std::ranges::any_of(object.grants, [&](const Grant& grant) {
           return grant.with_option && grant.privilege == privilege && is_on(grant, overload) &&
                  grant.future_kind.empty() && has_role(grant.role);
         });
}

bool Access::may_call(const Object& routine, const Overload& overload) const {
  return owns(routine) || std::ranges::any_of(routine.grants, [&](const Grant& grant) {
           return grant.privilege == kUsage && has_role(grant.role) && is_on(grant, overload.key());
         });
}

void Access::require_to_call(const Object& routine, const Overload& overload) const {
  if (may_call(routine, overload)) return;
  throw not_authorized(
      fmt::format("Insufficient privileges to call '{}{}'. That takes USAGE on it.", routine.name, overload.key()));
}

bool Access::sees(const Object& object) const {
  if (object.is_hidden()) return false;
  if (manages_grants_ || databases_.contains(object.id)) return true;
  const Object* container = container_of(*catalog_, object);
  const auto is_theirs = [&](const Grant& grant) { return grant.future_kind.empty() && has_role(grant.role); };
  return (owns(object) || std::ranges::any_of(object.grants, is_theirs)) && (container == nullptr || sees(*container));
}

void Access::require(const Object& object, std::string_view privilege) const {
  // A stage's directory table is open to those who may read its files.
  if (const auto* stage = catalog_->get<Stage>(object.host)) return require(*stage, privilege_to_read(*stage));
  if (const Object* host = rejecter_of(*catalog_, object); host != nullptr && !unlimited_) {
    // Rejected records are raw, and no grant or policy of the target table covers them.
    if (privilege == "SELECT") return require(*host, kOwnership);
    if (privilege == "TRUNCATE") return require(*host, "OPERATE");
    throw not_authorized("An error table can only be read or truncated.");
  }
  if (const Object* container = container_of(*catalog_, object)) require(*container, kUsage);
  if (allows(object, privilege)) return;
  const auto found = catalog_->objects().find(object.id);
  const std::string kind = found != catalog_->objects().end() ? ascii_lower(keyword_of(*found->second)) : "object";
  throw not_authorized(fmt::format("Insufficient privileges to operate on {}{}. That takes {} on it.", kind,
                                   object.name.empty() ? "" : fmt::format(" '{}'", object.name), privilege));
}

void Access::require_indirectly(const Object& object, std::string_view privilege) const {
  const Object* host = catalog_->get<Stage>(object.host);
  if (host == nullptr) host = rejecter_of(*catalog_, object);
  if (sees(host != nullptr ? *host : object)) return require(object, privilege);
  throw not_authorized(fmt::format(
      "Insufficient privileges to operate on an object that this one reads. That takes {} on it.", privilege));
}

const Account& account_of(const Catalog& catalog) {
  const auto* account = catalog.find<Account>({}, "");
  if (account == nullptr) throw internal_error("The catalog has no account.");
  return *account;
}

std::string full_name(const Catalog& catalog, const Object& object) {
  const Object* container = container_of(catalog, object);
  return (container != nullptr ? full_name(catalog, *container) + "." : "") + display_name(object.name);
}

std::vector<std::string> role_names(const std::vector<Grant>& roles) {
  std::vector<std::string> names{kPublicRole};
  std::ranges::transform(roles, std::back_inserter(names), &Grant::role);
  return names;
}

Error not_authorized(std::string_view detail) {
  return {errc::kNotAuthorized, fmt::format("SQL access control error:\n{}", detail)};
}

}  // namespace firn::catalog
