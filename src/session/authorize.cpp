// What each kind of statement takes. A new kind does not compile until it is named here.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "access/authentication.h"
#include "access/checks.h"
#include "base/words.h"
#include "execution/options.h"
#include "sql/parser.h"

namespace firn::session {
namespace {

using catalog::kOwnership;
using catalog::kUsage;
using sql::ObjectKind;
using Action = sql::Alter::Action;

bool is_in_schema(ObjectKind kind) {
  return kind != ObjectKind::Database && kind != ObjectKind::Schema && kind != ObjectKind::Warehouse &&
         kind != ObjectKind::Role && kind != ObjectKind::User && kind != ObjectKind::Integration;
}

bool sets_only(const sql::Alter& alter, std::string_view names) {
  return alter.action == Action::Set && !alter.options.empty() &&
         std::ranges::all_of(alter.options, [&](const sql::Option& option) { return is_one_of(option.name, names); });
}

std::string_view privilege_to(const sql::Alter& alter) {
  if (alter.action == Action::Suspend || alter.action == Action::Resume) return "OPERATE";
  if (alter.kind == ObjectKind::User && sets_only(alter, "RSA_PUBLIC_KEY RSA_PUBLIC_KEY_2"))
    return kModifyAuthentication;
  if (sets_only(alter, "TARGET_LAG LAG WAREHOUSE INITIALIZATION_WAREHOUSE SCHEDULER") && alter.kind != ObjectKind::Task)
    return "OPERATE";
  const bool takes_modify =
      alter.kind == ObjectKind::Warehouse || alter.kind == ObjectKind::Database || alter.kind == ObjectKind::Schema;
  const bool changes_access = std::ranges::count(alter.options, "MANAGED_ACCESS", &sql::Option::name) > 0;
  return takes_modify && alter.action == Action::Set && !changes_access ? "MODIFY" : kOwnership;
}

/// Besides SELECT on any rows. A clone shows its source's definition.
std::string_view privilege_to_clone(ObjectKind kind) {
  if (kind == ObjectKind::DynamicTable) return "MONITOR";
  return kind == ObjectKind::Task || kind == ObjectKind::Stream ? kOwnership : kUsage;
}

bool is_users_own_choice(const sql::Option& option) {
  return is_one_of(option.name, "PASSWORD DEFAULT_ROLE DEFAULT_WAREHOUSE DEFAULT_NAMESPACE DEFAULT_SECONDARY_ROLES") ||
         !is_user_property(option.name);
}

class Authorizer {
 public:
  Authorizer(const Run& run, const catalog::Catalog& catalog) : run_(run), catalog_(catalog) {}

  void operator()(const sql::Insert& insert) const { may_insert(insert.table, insert.overwrite); }
  void operator()(const sql::MultiInsert& insert) const {
    for (const auto& branch : insert.branches) {
      for (const auto& into : branch.targets) may_insert(into.table, insert.overwrite);
    }
  }
  void operator()(const sql::Update& update) const { on_table(update.target.name, "UPDATE"); }
  void operator()(const sql::Delete& statement) const { on_table(statement.target.name, "DELETE"); }
  void operator()(const sql::Merge& merge) const {
    constexpr std::array kPrivileges{"INSERT", "UPDATE", "DELETE"};
    for (const sql::MergeClause& clause : merge.clauses)
      on_table(merge.target.name, kPrivileges.at(static_cast<std::size_t>(clause.action)));
  }
  void operator()(const sql::Truncate& truncate) const {
    if (!truncate.if_exists || !is_missing(names("TRUNCATE"), truncate.table, ObjectKind::Table))
      on_table(truncate.table, "TRUNCATE");
  }

  void operator()(const sql::CopyIntoTable& copy) const { on_table(copy.table, "INSERT"); }
  void operator()(const sql::Unload& unload) const { authorize_stage_write(run_, unload.stage); }
  void operator()(const sql::FileCommand& command) const {
    if (command.verb == sql::FileCommand::Verb::Put || command.verb == sql::FileCommand::Verb::Remove)
      authorize_stage_write(run_, command.stage);
  }

  void operator()(const sql::Create& create) const {
    const bind::Names own = run_.state.primary_names(catalog_, verb("CREATE", create.kind));
    may_create(own, create.kind, create.name, create.temporary);
    may_use(own, create.kind, create.options);
    for (const sql::Name& name : create.task.after) own.access().require(own.object<catalog::Task>(name), kOwnership);
    if (create.clone && create.kind != ObjectKind::Table) {
      const catalog::Object& source = object_of_kind(own, create.clone->name, create.kind);
      own.access().require(source, privilege_to_clone(create.kind));
      if (create.kind == ObjectKind::Stage && !own.access().owns(source)) authorize_url(run_.state, own);
    }
    const catalog::Object* holder =
        create.or_replace || create.or_alter ? holder_of_name(run_, catalog_, create) : nullptr;
    if (holder != nullptr) own.access().require(*holder, kOwnership);
  }

  void operator()(const sql::Drop& drop) const {
    const bind::Names found = names(verb("DROP", drop.kind));
    if (drop.of_lacking_kind) return;
    if (drop.if_exists && is_missing(found, drop.name, drop.kind)) return;
    found.access().require(object_of_kind(found, drop.name, drop.kind), kOwnership);
  }

  /// Only a dropped object that the roles own is found.
  void operator()(const sql::Undrop& undrop) const { may_create(names("UNDROP"), undrop.kind, undrop.name, false); }

  void operator()(const sql::Alter& alter) const {
    if (alter.kind == ObjectKind::Session) return;
    const bind::Names found = names(verb("ALTER", alter.kind));
    const sql::Name current{{alter.kind == ObjectKind::User ? run_.state.user_name() : run_.state.context.warehouse}};
    for (const sql::Name& name : alter.names.empty() ? std::vector{current} : alter.names) {
      if (!alter.if_exists || !is_missing(found, name, alter.kind))
        may_alter(found, altered_object(found, name, alter), alter);
    }
  }

  void operator()(const sql::AlterAccount& /*alter*/) const {
    names("ALTER ACCOUNT").access().require(account_of(catalog_), kOwnership);
  }

  void operator()(const sql::ExecuteTask& statement) const {
    const bind::Names found = names("EXECUTE TASK");
    found.access().require(found.object<catalog::Task>(statement.name), "OPERATE");
  }

  void operator()(const sql::Explain& explain) const {
    const auto* name = std::get_if<sql::Name>(&explain.table);
    const bind::Names found = names("EXPLAIN");
    if (name != nullptr) found.access().require(relation_of_kind(found, *name, ObjectKind::DynamicTable), "MONITOR");
  }

  void operator()(const sql::Describe& describe) const {
    const bind::Names found = names("DESCRIBE");
    if (describe.kind == ObjectKind::User && describe.name.last() != run_.state.user_name())
      found.access().require(found.user(describe.name), "MONITOR");
  }

  void operator()(const sql::GrantRole& grant) const {
    const bind::Names found = names("GRANT");
    for (const sql::Name& name : grant.roles) {
      if (!found.access().manages_grants()) found.access().require(found.role(name), kOwnership);
    }
  }

  /// These show or use only what the roles see. GRANT goes object by object, and EXECUTE IMMEDIATE comes back here.
  /// The statements about access tokens check their user as they find it.
  template <class Statement>
    requires std::disjunction_v<
        std::is_same<Statement, sql::QueryPtr>, std::is_same<Statement, sql::SetVariables>,
        std::is_same<Statement, sql::Show>, std::is_same<Statement, sql::ShowGrants>, std::is_same<Statement, sql::Use>,
        std::is_same<Statement, sql::UseSecondaryRoles>, std::is_same<Statement, sql::Grant>,
        std::is_same<Statement, sql::CallProcedure>, std::is_same<Statement, sql::ExecuteImmediate>,
        std::is_same<Statement, sql::AlterAccessToken>, std::is_same<Statement, sql::ShowAccessTokens>,
        std::is_same<Statement, sql::TransactionControl>>
  void operator()(const Statement& /*statement*/) const {}

 private:
  static std::string verb(std::string_view word, ObjectKind kind) {
    return fmt::format("{} {}", word, sql::keyword_of(kind));
  }
  [[nodiscard]] bind::Names names(std::string action) const { return run_.state.names(catalog_, std::move(action)); }

  void on_table(const sql::Name& name, const std::string& privilege) const {
    const bind::Names found = names(privilege);
    found.access().require(found.relation(name, "Table"), privilege);
  }

  void may_insert(const sql::Name& table, bool overwrite) const {
    on_table(table, "INSERT");
    if (overwrite) on_table(table, "DELETE");
  }

  void may_create(const bind::Names& found, ObjectKind kind, const sql::Name& name, bool temporary) const {
    const catalog::Object* container = &account_of(catalog_);
    if (kind == ObjectKind::Schema) container = &found.database(bind::container_of(name));
    if (is_in_schema(kind)) container = &found.schema_for(name);
    if (is_in_schema(kind)) found.access().require(*container, kUsage);
    if (!temporary) found.access().require(*container, verb("CREATE", kind));
  }

  /// The other objects that its options name.
  void may_use(const bind::Names& found, ObjectKind kind, const sql::Options& options) const {
    for (const sql::Option& option : options) {
      if (!option.value) continue;
      if (kind == ObjectKind::Stage && option.name == "URL") authorize_url(run_.state, found);
      const auto* integration =
          option.name == "STORAGE_INTEGRATION" ? catalog_.find<catalog::Integration>({}, *option.value) : nullptr;
      if (integration != nullptr) found.access().require(*integration, kUsage);
      if (option.name == "FINALIZE")
        found.access().require(found.object<catalog::Task>(sql::parse_name(*option.value)), kOwnership);
      const auto* warehouse = is_one_of(option.name, "WAREHOUSE INITIALIZATION_WAREHOUSE")
                                  ? catalog_.find_warehouse(name_in(option))
                                  : nullptr;
      if (warehouse != nullptr) found.access().require(*warehouse, kUsage);
    }
  }

  void may_alter(const bind::Names& found, const catalog::Object& object, const sql::Alter& alter) const {
    const catalog::Access& access = found.access();
    if (alter.action == Action::Refresh) {
      for (const ObjectId id : run_.dynamic_tables().with_upstream(object.id)) {
        if (const auto* table = catalog_.get<catalog::Relation>(id)) access.require_indirectly(*table, "OPERATE");
      }
      return;
    }
    const bool is_self = alter.kind == ObjectKind::User && object.name == run_.state.user_name() &&
                         !run_.state.context.login.is_restricted();
    if (is_self && alter.action == Action::Set && std::ranges::all_of(alter.options, is_users_own_choice)) return;
    access.require(object, privilege_to(alter));
    may_use(found, alter.kind, alter.options);
    for (const sql::Name& name : alter.task.after) access.require(found.object<catalog::Task>(name), kOwnership);
    if (alter.action == Action::Swap) access.require(object_of_kind(found, alter.other, alter.kind), kOwnership);
    const bool moves =
        alter.action == Action::Rename &&
        ((is_in_schema(alter.kind) && found.schema_for(alter.other).id != object.parent) ||
         (alter.kind == ObjectKind::Schema && found.database(bind::container_of(alter.other)).id != object.parent));
    if (moves) may_create(found, alter.kind, alter.other, object.is_temporary());
    if (alter.kind != ObjectKind::Schema || (alter.action != Action::Swap && !moves)) return;
    if (found.database(bind::container_of(alter.other)).id == object.parent) return;
    may_move_contents(access, object);
    if (alter.action == Action::Swap) may_move_contents(access, found.schema(alter.other));
  }

  /// In another database the names in a body mean other objects, which the mover could supply.
  void may_move_contents(const catalog::Access& access, const catalog::Object& schema) const {
    for (const ObjectId id : catalog_.with_contents(schema.id)) {
      const catalog::AnyObject& object = *catalog_.objects().at(id);
      if (base_of(object).is_temporary() || !runs_as_owner(object) || access.may_act_for(base_of(object).owner))
        continue;
      throw catalog::not_authorized(fmt::format(
          "Insufficient privileges to move schema '{}' to another database, since an object in it acts with the rights "
          "of another role. That takes that role, or MANAGE GRANTS.",
          schema.name));
    }
  }

  const Run& run_;
  const catalog::Catalog& catalog_;
};

}  // namespace

void authorize(const Run& run, const sql::Statement::Node& statement) {
  const catalog::CatalogRef catalog = run.store().catalog();
  if (!is_current(*catalog, run.state.context.login, run.store().now())) throw session_gone();
  const std::string& role = run.state.context.role;
  const auto* use = std::get_if<sql::Use>(&statement);
  const bool needs_role =
      !std::holds_alternative<sql::TransactionControl>(statement) && (use == nullptr || use->kind != ObjectKind::Role);
  if (needs_role && !run.state.may_use_role(*catalog, role)) {
    throw catalog::not_authorized(
        fmt::format("The role '{}' was dropped, or is no longer yours. USE ROLE another.", role));
  }
  std::visit(Authorizer(run, *catalog), statement);
}

const catalog::Object* holder_of_name(const Run& run, const catalog::Catalog& catalog, const sql::Create& create) {
  const bool is_relation = create.kind == ObjectKind::Table || create.kind == ObjectKind::View ||
                           create.kind == ObjectKind::DynamicTable || create.kind == ObjectKind::Stream;
  // A lasting object may be hidden by a temporary one of its name.
  const Context& context = run.state.context;
  const bind::Names lasting(catalog, {context.database, context.schema, create.temporary ? run.state.id : SessionId{}},
                            "CREATE");
  const catalog::Object* holder = nullptr;
  if (is_relation) {
    holder = lasting.find_relation(create.name);
  } else if (!is_missing(lasting, create.name, create.kind)) {
    holder = &object_of_kind(lasting, create.name, create.kind);
  }
  return holder != nullptr && holder->is_temporary() == create.temporary ? holder : nullptr;
}

void authorize_stage_write(const Run& run, const sql::StageLocation& location) {
  if (location.kind != sql::StageLocation::Kind::Named) return;
  const catalog::CatalogRef catalog = run.store().catalog();
  const bind::Names names = run.state.names(*catalog, "COPY");
  const auto& stage = names.object<catalog::Stage>(location.name);
  names.access().require(stage, stage.url.empty() ? "WRITE" : kUsage);
}

void authorize_url(const State& state, const bind::Names& names) {
  if (state.context.user.empty() || names.access().has_role(catalog::kSysAdmin)) return;
  throw catalog::not_authorized(
      "Insufficient privileges to use a cloud URL. That takes the role SYSADMIN, or a stage with that URL.");
}

std::function<bool(ObjectId)> may_monitor(const State& state) {
  const catalog::CatalogRef catalog = state.instance.store().catalog();
  return [catalog, access = state.names(*catalog, "SELECT").access()](ObjectId id) {
    for (const auto* objects : {&catalog->objects(), &catalog->dropped()}) {
      const auto found = objects->find(id);
      if (found != objects->end() && access.allows(base_of(*found->second), "MONITOR")) return true;
    }
    return access.has_role(catalog::kAccountAdmin);
  };
}

}  // namespace firn::session
