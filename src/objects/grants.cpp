// GRANT and REVOKE.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "access/checks.h"
#include "base/words.h"
#include "execution/stored_expressions.h"
#include "objects/privileges.h"

namespace firn::session {
namespace {

using catalog::AnyObject;
using catalog::Grant;
using catalog::kOwnership;
using On = sql::Grant::On;

auto find_like(std::vector<Grant>& grants, const Grant& grant) {
  return std::ranges::find_if(grants, [&](const Grant& each) {
    return each.privilege == grant.privilege && each.role == grant.role && each.future_kind == grant.future_kind;
  });
}

void add(std::vector<Grant>& grants, const Grant& grant) {
  const auto known = find_like(grants, grant);
  if (known == grants.end()) {
    grants.push_back(grant);
  } else {
    known->with_option = known->with_option || grant.with_option;
  }
}

/// With `grant.with_option`, takes away only that.
void remove(std::vector<Grant>& grants, const Grant& grant) {
  const auto known = find_like(grants, grant);
  if (known == grants.end()) return;
  if (known->grantor.empty()) throw catalog::not_authorized("What the system roles start with cannot be revoked.");
  if (grant.with_option) {
    known->with_option = false;
  } else {
    grants.erase(known);
  }
}

Error dependent_grant(const catalog::Object& object, const Grant& grant, std::string_view remedy) {
  return {errc::kDependentGrant,
          fmt::format(
              "SQL execution error: Dependent grant of privilege '{}' on securable '{}' to role '{}' exists. Add {}.",
              grant.privilege, object.name, grant.role, remedy)};
}

bool is_code(std::string_view kind) { return is_one_of(kind, "VIEW TASK FUNCTION") || kind == "DYNAMIC TABLE"; }

bool has_code(const catalog::Relation& table) {
  return std::ranges::any_of(table.fields, uses_other_objects, &catalog::Field::default_sql) ||
         std::ranges::any_of(table.keys, uses_other_objects, &catalog::Key::condition);
}

/// Whether the object that this statement makes will act with its owner's rights.
bool will_run_as_owner(const Run& run, const catalog::Catalog& catalog, const sql::Create& create) {
  if (create.kind != sql::ObjectKind::Table) return is_code(sql::keyword_of(create.kind));
  if (create.like || create.clone) {
    const sql::Name& source = create.like ? *create.like : create.clone.value().name;
    return has_code(run.state.names(catalog, "CREATE").relation(source));
  }
  const auto has_such_default = [](const sql::ColumnDefinition& column) {
    return column.default_value && uses_other_objects(column.default_value->text);
  };
  return std::ranges::any_of(create.columns, has_such_default) ||
         std::ranges::any_of(create.keys, uses_other_objects, &sql::KeyDefinition::condition);
}

class Granter {
 public:
  Granter(const Run& run, const sql::Grant& statement, const catalog::Catalog& before)
      : statement_(statement),
        names_(run.state.names(before, "GRANT")),
        model_{"", names_.role(statement.role).name, run.state.context.role, run.store().now(), statement.option} {}

  /// Returns how many objects it was on.
  std::size_t apply(catalog::Catalog& catalog) const {
    const std::vector<ObjectId> ids = targets();
    for (const ObjectId id : ids) {
      AnyObject object = *names_.catalog().objects().at(id);
      apply_to(object);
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
      return id == container || kind_of(object) != sql::keyword_of(*statement_.kind) ||
             base_of(object).is_temporary() || !names_.sees(base_of(object));
    });
    return ids;
  }

  void apply_to(AnyObject& object) const {
    catalog::Object& base = base_of(object);
    const bool future = statement_.on == On::Future;
    const std::string kind(future ? sql::keyword_of(statement_.kind.value()) : kind_of(object));
    std::vector<std::string> privileges;
    for (const sql::Identifier& privilege : statement_.privileges)
      privileges.push_back(checked_privilege(kind, privilege));
    if (statement_.privileges.empty()) privileges = all_privileges(kind);
    if (statement_.privileges.empty() && statement_.revoke) {
      for (const Grant& grant : base.grants) {
        if (grant.role == model_.role && grant.privilege != kOwnership) privileges.push_back(grant.privilege);
      }
    }
    // It is judged by the object as it was, so that a role can give up its own privilege among others.
    const catalog::Object& original = base_of(*names_.catalog().objects().at(base.id));
    const auto may_grant = [&](const std::string& privilege) {
      return names_.access().may_grant(original, future ? kOwnership : privilege);
    };
    if (statement_.privileges.empty() && std::ranges::any_of(privileges, may_grant))
      std::erase_if(privileges, std::not_fn(may_grant));
    for (const std::string& privilege : privileges) {
      if (!may_grant(privilege)) throw refusal(original, privilege);
      Grant grant = model_;
      grant.privilege = privilege;
      if (future) grant.future_kind = kind;
      if (privilege == kOwnership && !future) {
        transfer(object);
      } else if (statement_.revoke) {
        revoke(base, grant);
      } else {
        if (privilege == kOwnership) {
          check_new_owner();
          std::erase_if(base.grants,
                        [&](const Grant& old) { return old.privilege == kOwnership && old.future_kind == kind; });
        }
        add(base.grants, grant);
      }
    }
  }

  static Error refusal(const catalog::Object& object, const std::string& privilege) {
    return catalog::not_authorized(
        fmt::format("Insufficient privileges to grant or revoke {} on '{}'. That takes MANAGE GRANTS; or ownership or "
                    "the grant option, "
                    "or with managed access ownership of the schema.",
                    privilege, object.name));
  }

  /// With the grants that the role passed on, if it loses the right to.
  void revoke(catalog::Object& object, const Grant& grant) const {
    const catalog::Access grantee(names_.catalog(), {grant.role});
    const bool could_pass_on = grantee.may_grant(object, grant.privilege);
    remove(object.grants, grant);
    if (!could_pass_on || grantee.may_grant(object, grant.privilege)) return;
    const auto is_dependent = [&](const Grant& each) {
      return each.grantor == grant.role && each.privilege == grant.privilege && each.future_kind.empty();
    };
    for (auto found = std::ranges::find_if(object.grants, is_dependent); found != object.grants.end();
         found = std::ranges::find_if(object.grants, is_dependent)) {
      if (!statement_.cascade) throw dependent_grant(object, *found, "CASCADE");
      revoke(object, {found->privilege, found->role});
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

template <class Grantee>
void change_roles(catalog::Catalog& catalog, Grantee grantee, const Grant& grant, bool revoke) {
  (revoke ? remove : add)(grantee.roles, grant);
  catalog.put(std::move(grantee));
}

}  // namespace

Result execute(const Run& run, const sql::Grant& grant) {
  commit_open(run.state);
  std::size_t count = 0;
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    const catalog::Catalog before = catalog;
    count = Granter(run, grant, before).apply(catalog);
  });
  return grant.on == On::All ? status(fmt::format("Statement executed successfully. {} objects affected.", count))
                             : status();
}

Result execute(const Run& run, const sql::GrantRole& grant) {
  commit_open(run.state);
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    for (const sql::Name& name : grant.roles) {
      const bind::Names names = run.state.names(catalog, "GRANT");
      const Grant role{catalog::kUsage, names.role(name).name, run.state.context.role, run.store().now()};
      if (grant.grantee_kind == sql::ObjectKind::User) {
        change_roles(catalog, names.user(grant.grantee), role, grant.revoke);
        continue;
      }
      const catalog::Role& grantee = names.role(grant.grantee);
      if (!grant.revoke && grantee.name != catalog::kPublicRole &&
          catalog::Access(catalog, {role.role}).has_role(grantee.name)) {
        throw Error(errc::kCyclicGrant,
                    fmt::format("Role '{}' cannot be granted to '{}', which it has already.", role.role, grantee.name));
      }
      change_roles(catalog, grantee, role, grant.revoke);
    }
  });
  return status();
}

bool runs_as_owner(const AnyObject& object) {
  const auto* table = std::get_if<catalog::Relation>(&object);
  return is_code(kind_of(object)) || (table != nullptr && has_code(*table));
}

void give_first_grants(const Run& run, const catalog::Catalog& catalog, const sql::Create& create,
                       catalog::Object& object) {
  const catalog::Object* holder =
      create.copy_grants || create.or_alter ? holder_of_name(run, catalog, create) : nullptr;
  if (holder == nullptr && create.copy_grants && (create.clone || create.like)) {
    holder = &object_of_kind(run.state.names(catalog, "CREATE"), create.like ? *create.like : create.clone.value().name,
                             create.kind);
  }
  if (holder != nullptr) {
    object.grants = holder->grants;
    if (create.or_alter) object.owner = holder->owner;
    return;
  }
  // A schema's future grants for a kind take the place of its database's.
  bool found = create.temporary;
  for (auto container = catalog.objects().find(object.parent); container != catalog.objects().end() && !found;
       container = catalog.objects().find(base_of(*container->second).parent)) {
    for (Grant grant : base_of(*container->second).grants) {
      if (std::exchange(grant.future_kind, "") != sql::keyword_of(create.kind)) continue;
      found = true;
      grant.created_on = object.created_on;
      if (grant.privilege != kOwnership) {
        object.grants.push_back(std::move(grant));
      } else if (!will_run_as_owner(run, catalog, create) ||
                 run.state.names(catalog, "CREATE").access().may_act_for(grant.role)) {
        object.owner = grant.role;
      }
    }
  }
}

}  // namespace firn::session
