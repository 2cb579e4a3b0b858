#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "catalog/catalog.h"

namespace firn::catalog {

inline constexpr const char* kAccountAdmin = "ACCOUNTADMIN";
inline constexpr const char* kSysAdmin = "SYSADMIN";
/// The role that everyone has.
inline constexpr const char* kPublicRole = "PUBLIC";
inline constexpr const char* kOwnership = "OWNERSHIP";
inline constexpr const char* kUsage = "USAGE";

/// Access decides what a set of roles may do, including all that they inherit. Every question of privilege is answered
/// here. It must not outlive its catalog.
class Access {
 public:
  /// With no roles, it allows everything. Firn's own look-ups use that.
  Access(const Catalog& catalog, const std::vector<std::string>& roles);

  [[nodiscard]] bool has_role(std::string_view role) const { return unlimited_ || roles_.contains(role); }
  [[nodiscard]] bool owns(const Object& object) const { return has_role(object.owner); }
  /// Returns whether the roles have the privilege. An owner has every privilege. The object's database and schema are
  /// not considered.
  [[nodiscard]] bool allows(const Object& object, std::string_view privilege) const;
  [[nodiscard]] bool may_grant(const Object& object, std::string_view privilege, std::string_view overload = {}) const;
  /// Returns whether the roles have USAGE on this very overload of a function or procedure.
  [[nodiscard]] bool may_call(const Object& routine, const Overload& overload) const;
  [[nodiscard]] bool manages_grants() const { return manages_grants_; }
  /// Returns whether the roles may make `role` the owner of an object that acts with its owner's rights.
  [[nodiscard]] bool may_act_for(std::string_view role) const { return manages_grants_ || has_role(role); }
  /// Returns whether the object exists for these roles: they have some privilege on it and on its containers.
  [[nodiscard]] bool sees(const Object& object) const;
  /// Throws unless the roles have the privilege, and USAGE on the object's containers.
  void require(const Object& object, std::string_view privilege) const;
  /// Throws unless `may_call`.
  void require_to_call(const Object& routine, const Overload& overload) const;
  /// Does as `require` for an object that the statement did not name. The error names it only if the roles see it.
  void require_indirectly(const Object& object, std::string_view privilege) const;

 private:
  const Catalog* catalog_;
  std::set<std::string, std::less<>> roles_;
  /// The databases of the database roles among them, on which those imply USAGE.
  std::set<ObjectId> databases_;
  bool unlimited_;
  bool manages_grants_ = false;
};

/// Returns the account object, and throws if the catalog has none.
const Account& account_of(const Catalog& catalog);
/// Returns the object's name, qualified by those of its containers.
std::string full_name(const Catalog& catalog, const Object& object);
std::vector<std::string> role_names(const std::vector<Grant>& roles);
Error not_authorized(std::string_view detail);

}  // namespace firn::catalog
