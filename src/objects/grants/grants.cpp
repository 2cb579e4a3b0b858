#include "objects/grants/grants.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "access/grants.h"
#include "catalog/role_keys.h"
#include "execution/transactions.h"
#include "objects/descriptor.h"
#include "objects/grants/ownership.h"
#include "objects/grants/privileges.h"
#include "objects/overloads.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::AnyObject;
using catalog::Grant;
using catalog::kOwnership;
using On = sql::Grant::On;

Error dependent_grant(const catalog::Object& object, const Grant& grant, std::string_view remedy) {
  return {errc::kDependentGrant,
          fmt::format(
              "SQL execution error: Dependent grant of privilege '{}' on securable '{}' to role '{}' exists. Add {}.",
              grant.privilege, object.name, catalog::role_name(grant.role), remedy)};
}

/// Returns none unless the object is a function or procedure.
std::span<const catalog::Overload> overloads_of(const AnyObject& object) {
  if (const auto* function = std::get_if<catalog::Function>(&object)) return function->overloads;
  if (const auto* procedure = std::get_if<catalog::Procedure>(&object)) return procedure->overloads;
  return {};
}

class Granter {
 public:
  Granter(const StatementContext& ctx, const sql::Grant& statement, const catalog::Catalog& before)
      : statement_(statement),
        names_(ctx.state.names(before, "GRANT")),
        model_{"", names_.role_key(statement.role_kind, statement.role), ctx.state.context.role, ctx.store().now(),
               statement.option} {}

  /// Returns how many objects the statement applied to.
  std::size_t apply(catalog::Catalog& catalog) const {
    const std::vector<ObjectId> ids = targets();
    for (const ObjectId id : ids) {
      AnyObject object = *names_.catalog().objects().at(id);
      spread_grants(base_of(object), overloads_of(object));
      for (const std::string& overload : named_overloads(object)) apply_to(object, overload);
      catalog.put(std::move(object));
    }
    return ids.size();
  }

 private:
  [[nodiscard]] std::vector<ObjectId> targets() const {
    const catalog::Catalog& catalog = names_.catalog();
    if (statement_.on == On::Account) return {account_of(catalog).id};
    if (statement_.on == On::Object) {
      const sql::ObjectKind kind = statement_.kind.value();
      return {kind == sql::ObjectKind::Table ? names_.relation(statement_.name, "Table").id
                                             : object_of_kind(names_, statement_.name, kind).id};
    }
    const ObjectId container = object_of_kind(names_, statement_.name, statement_.container).id;
    if (!statement_.kind) return {};
    if (statement_.on == On::Future) return {container};
    std::vector<ObjectId> ids = catalog.with_contents(container);
    std::erase_if(ids, [&](ObjectId id) {
      const AnyObject& object = *catalog.objects().at(id);
      return id == container || kind_of(object) != statement_.kind || base_of(object).is_temporary() ||
             !names_.sees(base_of(object));
    });
    return ids;
  }

  /// Returns the keys of the overloads that the statement is about, or one empty key for a whole object.
  [[nodiscard]] std::vector<std::string> named_overloads(const AnyObject& object) const {
    std::vector<std::string> keys;
    std::ranges::transform(overloads_of(object), std::back_inserter(keys), &catalog::Overload::key);
    if (keys.empty()) return {""};
    if (statement_.on == On::All) return keys;
    const std::string key = catalog::signature_key(statement_.signature);
    if (std::ranges::count(keys, key) > 0) return {key};
    throw compilation_error(errc::kNoSuchObject,
                            fmt::format("'{}{}' does not exist or not authorized.", base_of(object).name, key),
                            statement_.name.location);
  }

  void apply_to(AnyObject& object, const std::string& overload) const {
    catalog::Object& base = base_of(object);
    const bool future = statement_.on == On::Future;
    const std::optional<sql::ObjectKind> kind = future ? statement_.kind : kind_of(object);
    std::vector<std::string> privileges;
    for (const sql::Identifier& privilege : statement_.privileges)
      privileges.push_back(checked_privilege(kind, privilege));
    if (statement_.privileges.empty()) privileges = all_privileges(kind);
    if (statement_.privileges.empty() && statement_.revoke) {
      for (const Grant& grant : base.grants) {
        if (grant.role == model_.role && grant.privilege != kOwnership) privileges.push_back(grant.privilege);
      }
    }
    // The grantor is checked against the object as it was, so that a role can revoke its own privilege along with
    // others.
    const catalog::Object& original = base_of(*names_.catalog().objects().at(base.id));
    const auto may_grant = [&](const std::string& privilege) {
      return names_.access().may_grant(original, future ? kOwnership : privilege, overload);
    };
    if (statement_.privileges.empty() && std::ranges::any_of(privileges, may_grant))
      std::erase_if(privileges, std::not_fn(may_grant));
    for (const std::string& privilege : privileges) {
      if (!may_grant(privilege)) throw refusal(original, privilege);
      if (!statement_.revoke) check_scope(original, privilege == kOwnership && !future);
      Grant grant = model_;
      grant.privilege = privilege;
      grant.overload = overload;
      if (future) grant.future_kind = sql::keyword_of(kind.value());
      if (privilege == kOwnership && !future) {
        check_whole_routine(object);
        transfer(object);
      } else if (statement_.revoke) {
        revoke(base, grant);
      } else {
        if (privilege == kOwnership) {
          check_new_owner();
          std::erase_if(base.grants, [&](const Grant& old) {
            return old.privilege == kOwnership && old.future_kind == grant.future_kind;
          });
        }
        access::add_grant(base.grants, grant);
      }
    }
  }

  /// The overloads of a name share an owner, so one of them cannot change hands alone.
  void check_whole_routine(const AnyObject& object) const {
    const catalog::Object& routine = base_of(object);
    if (statement_.on == On::All || overloads_of(object).size() < 2 || routine.owner == model_.role) return;
    throw compilation_error(
        errc::kUnsupported,
        fmt::format(
            "'{}' has {} overloads, which share an owner. Give them all away with GRANT OWNERSHIP ON ALL {}S IN "
            "SCHEMA, or have the other role create them.",
            routine.name, overloads_of(object).size(), keyword_of(object)),
        statement_.name.location);
  }

  /// Throws if the grantee is a database role, and the object is outside its database or it would own that database.
  void check_scope(const catalog::Object& object, bool transfers) const {
    const catalog::Catalog& catalog = names_.catalog();
    const catalog::DatabaseRole* role = find_database_role(catalog, model_.role);
    if (role == nullptr ||
        (enclosing_database(catalog, object) == role->parent && (!transfers || object.id != role->parent)))
      return;
    throw compilation_error(
        errc::kInvalidPrivilege,
        fmt::format("The database role {} can have privileges only within its database, and cannot own that database.",
                    full_name(catalog, *role)),
        statement_.role.location);
  }

  static Error refusal(const catalog::Object& object, const std::string& privilege) {
    return catalog::not_authorized(
        fmt::format("Insufficient privileges to grant or revoke {} on '{}'. That takes MANAGE GRANTS; or ownership or "
                    "the grant option, "
                    "or with managed access ownership of the schema.",
                    privilege, object.name));
  }

  /// Revokes the grant. If the role thereby loses the right to grant the privilege, the grants that it made go too.
  void revoke(catalog::Object& object, const Grant& grant) const {
    const catalog::Access grantee(names_.catalog(), {grant.role});
    const bool could_pass_on = grantee.may_grant(object, grant.privilege, grant.overload);
    access::remove_grant(object.grants, grant);
    if (!could_pass_on || grantee.may_grant(object, grant.privilege, grant.overload)) return;
    const auto is_dependent = [&](const Grant& each) {
      return each.grantor == grant.role && each.privilege == grant.privilege && each.future_kind.empty() &&
             (each.overload.empty() || each.overload == grant.overload);
    };
    for (auto found = std::ranges::find_if(object.grants, is_dependent); found != object.grants.end();
         found = std::ranges::find_if(object.grants, is_dependent)) {
      if (!statement_.cascade) throw dependent_grant(object, *found, "CASCADE");
      revoke(object, {.privilege = found->privilege, .role = found->role, .overload = found->overload});
    }
  }

  void check_new_owner() const {
    if (names_.access().may_act_for(model_.role)) return;
    throw catalog::not_authorized(
        "Insufficient privileges to give this ownership to a role that is not below yours. That takes MANAGE GRANTS.");
  }

  void transfer(AnyObject& any) const {
    catalog::Object& object = base_of(any);
    if (statement_.revoke || object.owner.empty()) {
      throw catalog::not_authorized("Ownership can only be granted to another role, and not that of a system role.");
    }
    if (runs_as_owner(any)) check_new_owner();
    const auto is_present = [](const Grant& grant) { return grant.future_kind.empty(); };
    const auto dependent = std::ranges::find_if(object.grants, is_present);
    if (!statement_.keep_grants && dependent != object.grants.end()) {
      throw dependent_grant(object, *dependent, "COPY CURRENT GRANTS or REVOKE CURRENT GRANTS");
    }
    if (statement_.keep_grants == false) std::erase_if(object.grants, is_present);
    object.owner = model_.role;
  }

  const sql::Grant& statement_;
  bind::Names names_;
  Grant model_;
};

}  // namespace

Result execute(const StatementContext& ctx, const sql::Grant& grant) {
  commit_open(ctx.state);
  std::size_t count = 0;
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const catalog::Catalog before = catalog;
    count = Granter(ctx, grant, before).apply(catalog);
  });
  return grant.on == On::All ? status(fmt::format("Statement executed successfully. {} objects affected.", count))
                             : status();
}

}  // namespace firn::objects
