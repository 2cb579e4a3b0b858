#include "objects/clone.h"

#include <fmt/format.h>

#include <algorithm>

#include "bind/query.h"
#include "catalog/governance.h"
#include "catalog/role_keys.h"
#include "execution/statements/use.h"
#include "execution/stored_expressions.h"
#include "execution/transactions.h"
#include "objects/attachments.h"
#include "objects/descriptor.h"
#include "objects/grants/ownership.h"
#include "objects/lifecycle.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

using catalog::AnyObject;

Clone::Clone(const StatementContext& ctx, storage::Statement& statement, const sql::Create& create)
    : ctx_(ctx),
      statement_(statement),
      create_(create),
      origin_(std::get<sql::CloneDefinition>(create.definition).source),
      names_(ctx.state.names(statement.catalog(), "CLONE")),
      environment_(ctx.state, statement),
      time_(origin_.at ? bind::bind_instant(names_, environment_, *origin_.at) : statement.now()),
      sources_(statement.catalog()),
      root_(object_of_kind(names_, origin_.name, create.kind).id) {}

std::vector<AnyObject> Clone::copy() {
  if (origin_.at && is_container(create_.kind)) rewind();
  std::vector<ObjectId> ids = sources_.with_contents(root_);
  std::erase_if(ids, [&](ObjectId id) {
    const AnyObject& object = *sources_.objects().at(id);
    if (id == root_ || base_of(object).is_temporary()) return id != root_;
    const bool hidden = !may_copy(object);
    left_out_ += hidden && names_.sees(base_of(object)) ? 1 : 0;
    return hidden;
  });
  for (const ObjectId id : ids) copies_[id] = ctx_.store().new_object_id();
  std::vector<AnyObject> objects;
  for (const ObjectId id : ids) objects.push_back(copy_one(*sources_.objects().at(id)));
  return objects;
}

AnyObject Clone::copy_one(const AnyObject& source) {
  const catalog::Object& original = base_of(source);
  AnyObject copy = source;
  catalog::Object& base = base_of(copy);
  base = {copies_.at(original.id), copy_of(original.parent), original.name,
          ctx_.state.context.role, original.comment,         statement_.now()};
  base.telemetry = original.telemetry;
  base.host = copy_of(original.host);
  base.tags = original.tags;
  for (catalog::TagValue& value : base.tags) value.tag = copy_of(value.tag);
  if (auto* relation = std::get_if<catalog::Relation>(&copy)) {
    for (catalog::PolicyUse& use : relation->policies) use.policy = copy_of(use.policy);
  }
  if (is_root(original)) {
    place_by_name(names_, create_.kind, create_.name, base);
    if (create_.temporary) base.session = ctx_.state.id;
    give_first_grants(ctx_, statement_.catalog(), create_, base);
    catalog::keep_masking_tags(sources_, original, statement_.catalog(), base);
    attach(names_, copy, create_.attachments);
  } else {
    if (keeps_owner(original)) base.owner = copy_of_role(original.owner);
    base.grants = original.grants;
  }
  if (create_.kind == sql::ObjectKind::Database && is_root(original)) {
    // The copies of the database's roles keep their privileges on it, although other roles do not.
    std::erase_if(base.grants, [](const catalog::Grant& grant) { return catalog::is_database_role(grant.role); });
    std::ranges::copy_if(original.grants, std::back_inserter(base.grants), catalog::is_database_role,
                         &catalog::Grant::role);
  }
  redirect_roles(base.grants);
  // CREATE TABLE ... CLONE makes a plain table of a dynamic one, so the statement gives the root's kind.
  (is_root(original) ? descriptor_of(create_.kind) : descriptor_of(source)).clone(*this, copy, source);
  ctx_.store().sequences().copy(original.id, base.id);
  return copy;
}

std::string Clone::copy_of_role(const std::string& key) const {
  const catalog::DatabaseRole* role = find_database_role(sources_, key);
  if (role == nullptr) return key;
  catalog::DatabaseRole copy = *role;
  copy.id = copy_of(role->id);
  return key_of(copy);
}

void Clone::redirect_roles(std::vector<catalog::Grant>& grants) const {
  for (catalog::Grant& grant : grants) {
    grant.role = copy_of_role(grant.role);
    grant.grantor = copy_of_role(grant.grantor);
  }
}

bool Clone::keeps_owner(const catalog::Object& source) const {
  // A copy that kept another role as its owner would give that role's rights to whoever made it.
  if (!names_.access().may_act_for(source.owner)) return false;
  const catalog::DatabaseRole* role = find_database_role(sources_, source.owner);
  if (role == nullptr) return !catalog::is_database_role(source.owner);
  return copies_.contains(role->id) || role->parent == container_for(names_, create_.kind, create_.name).id;
}

void Clone::rewind() {
  const auto* schema = sources_.get<catalog::Schema>(root_);
  const int days = schema != nullptr ? schema->retention_days : sources_.get<catalog::Database>(root_)->retention_days;
  if (time_ < base_of(*sources_.objects().at(root_)).created_on || time_ < statement_.now() - std::chrono::days(days)) {
    throw Error(errc::kHistoryExpired,
                fmt::format("Time travel data is not available for {}. The requested time is either beyond the "
                            "allowed time travel period or before the object creation time.",
                            origin_.name.last()));
  }
  sources_.rewind(root_, time_);
}

bool Clone::may_copy(const AnyObject& any) const {
  const catalog::Access& access = names_.access();
  const catalog::Object& object = base_of(any);
  // A copy of a connector would compete with it for the other system. A source's tables are copied as plain ones.
  if (std::holds_alternative<catalog::Source>(any) || std::holds_alternative<catalog::Sink>(any)) return false;
  // A hidden table goes with its host, except that a materialized view fills its own when it is first read.
  if (object.is_hidden()) {
    const auto host = sources_.objects().find(object.host);
    return host != sources_.objects().end() && !std::holds_alternative<catalog::Relation>(*host->second) &&
           may_copy(*host->second);
  }
  const auto* schema = sources_.get<catalog::Schema>(object.parent);
  if (schema != nullptr && !access.allows(*schema, catalog::kUsage)) return false;
  if (access.owns(object)) return true;
  // The grants on a dropped object can no longer be revoked, so only its owner gets it back.
  return statement_.catalog().objects().contains(object.id) && descriptor_of(any).may_copy(access, any);
}

void Clone::copy_rows(storage::Target target, const catalog::Relation& copy, const catalog::Relation& source) {
  const bind::Names names = ctx_.state.names(sources_, "CLONE");
  if (!source.row_timestamp || !copy.row_timestamp) {
    statement_.replace(target, bind::bind_origin(names, environment_, source, origin_.at));
    return;
  }
  target.layout.push_back({copy.commit_time_field(), Type::timestamp_ltz()});
  statement_.replace(target, bind::bind_origin_with_commit_times(names, environment_, source, origin_.at));
}

void Clone::refuse_options(const catalog::Object& source) const {
  if (!is_root(source) || create_.options.empty()) return;
  throw sql::unsupported(fmt::format("CLONE with {}", create_.options.front().name), create_.options.front().location);
}

bool may_copy_with_usage(const catalog::Access& access, const AnyObject& object) {
  return access.allows(base_of(object), catalog::kUsage);
}

bool only_owner_may_copy(const catalog::Access& /*access*/, const AnyObject& /*object*/) { return false; }

void clone_unchanged(Clone& clone, AnyObject& /*copy*/, const AnyObject& source) {
  clone.refuse_options(base_of(source));
}

Result create_clone(const StatementContext& ctx, const sql::Create& create) {
  if (descriptor_of(create.kind).privilege_to_clone == nullptr) {
    throw sql::unsupported(fmt::format("CREATE {} ... CLONE", sql::keyword_of(create.kind)), create.name.location);
  }
  const catalog::CatalogRef before = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*before, "CLONE");
  const catalog::Object* holder =
      lacks_object(names, create.name, create.kind) ? nullptr : &object_of_kind(names, create.name, create.kind);
  if (holder != nullptr && holder->is_temporary() != create.temporary) holder = nullptr;
  if (holder != nullptr && create.if_not_exists) return already_exists(holder->name);
  const ObjectId replaced = holder != nullptr && create.or_replace ? holder->id : ObjectId{};

  int left_out = 0;
  storage::Transaction transaction(ctx.store());
  for (const ObjectId table : tables_in(*before, replaced)) lock(ctx, transaction, table, storage::LockMode::Exclusive);
  transaction.run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    const auto clone = std::make_shared<Clone>(ctx, statement, create);
    statement.edit_catalog([&, clone, objects = clone->copy()](catalog::Catalog& catalog) {
      catalog.drop(replaced, ctx.store().now());
      for (const AnyObject& object : objects) catalog.put(object);
      redirect_defaults(clone->sources(), catalog, clone->copies());
    });
    left_out = clone->left_out();
  });
  if (is_container(create.kind)) execution::execute(ctx, sql::Use{create.kind, create.name});
  if (left_out == 0) return created(create.kind, create.name.last());
  return status(fmt::format("{} successfully created, without {} of the objects, which the role may not read.",
                            create.name.last(), left_out));
}

}  // namespace firn::objects
