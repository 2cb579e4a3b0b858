#include "objects/attachments.h"

#include "base/strings.h"
#include "bind/coercion.h"
#include "catalog/governance.h"
#include "execution/transactions.h"
#include "objects/columns.h"
#include "objects/lifecycle.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::PolicyUse;
using catalog::Relation;
using sql::Attachment;
using sql::ObjectKind;

constexpr std::size_t kLongestTagValue = 256;

/// Finds an object on which the roles may have no privilege. They must see its container.
const catalog::Object& find_unseen(const bind::Names& names, ObjectKind kind, const sql::Name& name) {
  container_for(names, kind, name);
  bind::SearchPath path = names.path();
  path.roles.clear();
  return object_of_kind({names.catalog(), std::move(path), "ALTER"}, name, kind);
}

/// Finds the tag or policy that is named, and checks that the roles may apply it.
const catalog::Object& applied(const bind::Names& names, const Attachment& change) {
  if (may_apply_any(names, change.kind)) return find_unseen(names, change.kind, change.name);
  const catalog::Object& found = object_of_kind(names, change.name, change.kind);
  require_to_apply(names, change.kind, found);
  return found;
}

/// A policy that has been dropped can be taken off only with the privilege on the account.
void require_to_remove(const bind::Names& names, const PolicyUse& use) {
  const ObjectKind kind = use.column.empty() ? ObjectKind::RowAccessPolicy : ObjectKind::MaskingPolicy;
  const auto found = names.catalog().objects().find(use.policy);
  if (may_apply_any(names, kind) ||
      (found != names.catalog().objects().end() && may_apply(names, kind, base_of(*found->second))))
    return;
  throw catalog::not_authorized(
      fmt::format("Insufficient privileges. This takes APPLY on the {}.", ascii_lower(sql::keyword_of(kind))));
}

void set_tag(const bind::Names& names, catalog::Object& object, const Attachment& change, const std::string& column) {
  const auto& tag = *names.catalog().get<catalog::Tag>(applied(names, change).id);
  std::erase_if(object.tags, [&](const catalog::TagValue& old) { return old.tag == tag.id && old.column == column; });
  if (change.removes) return;
  if (utf8::length(change.value) > kLongestTagValue)
    throw compilation_error(errc::kInvalidValue,
                            fmt::format("The value of a tag has at most {} characters.", kLongestTagValue));
  if (!tag.allowed_values.empty() && std::ranges::count(tag.allowed_values, change.value) == 0) {
    throw compilation_error(
        errc::kInvalidValue,
        fmt::format("Value '{}' is not allowed by the specified allowed_values for tag '{}'.", change.value, tag.name));
  }
  object.tags.push_back({tag.id, column, change.value});
}

void set_policy_of_tag(const bind::Names& names, catalog::Tag& tag, const Attachment& change) {
  const catalog::Catalog& catalog = names.catalog();
  const auto& policy = *catalog.get<catalog::MaskingPolicy>(applied(names, change).id);
  std::erase(tag.masking_policies, policy.id);
  if (change.removes) return;
  const auto rival = std::ranges::find_if(tag.masking_policies, [&](ObjectId id) {
    const auto* other = catalog.get<catalog::MaskingPolicy>(id);
    return other != nullptr && other->body.result.kind == policy.body.result.kind;
  });
  if (rival == tag.masking_policies.end()) return tag.masking_policies.push_back(policy.id);
  if (!change.force) {
    throw compilation_error(
        errc::kPolicyConflict,
        fmt::format("Tag {} already has a masking policy for this data type. FORCE replaces it.", tag.name));
  }
  require_to_apply(names, ObjectKind::MaskingPolicy, *catalog.get<catalog::MaskingPolicy>(*rival));
  *rival = policy.id;
}

void remove_policy(const bind::Names& names, Relation& relation, const Attachment& change, const std::string& column) {
  const auto old = std::ranges::find(relation.policies, column, &PolicyUse::column);
  if (!change.name.parts.empty() && (old == relation.policies.end() || old->policy != applied(names, change).id)) {
    throw compilation_error(errc::kPolicyConflict,
                            fmt::format("Policy {} is not attached to {}.", change.name.last(), relation.name),
                            change.name.location);
  }
  if (old == relation.policies.end()) return;
  require_to_remove(names, *old);
  relation.policies.erase(old);
}

void add_policy(const bind::Names& names, Relation& relation, const Attachment& change, const std::string& column) {
  PolicyUse use{applied(names, change).id, column};
  for (const sql::Identifier& argument : change.arguments) use.arguments.push_back(argument.name);
  if (use.arguments.empty()) use.arguments.push_back(column);
  if (!column.empty() && use.arguments.front() != column)
    throw compilation_error(errc::kPolicyConflict, "The first column of USING must be the one that is masked.",
                            change.name.location);
  const auto old = std::ranges::find(relation.policies, column, &PolicyUse::column);
  if (old == relation.policies.end()) return relation.policies.push_back(std::move(use));
  if (old->policy == use.policy && old->arguments == use.arguments) return;
  if (!change.force) {
    throw compilation_error(
        errc::kPolicyConflict,
        column.empty()
            ? fmt::format("Object {} already has a ROW_ACCESS_POLICY. Only one ROW_ACCESS_POLICY is allowed at a time.",
                          relation.name)
            : fmt::format("Column {} is already attached to another masking policy. FORCE replaces it.", column),
        change.name.location);
  }
  require_to_remove(names, *old);
  *old = std::move(use);
}

Error misplaced(const Attachment& change) {
  return compilation_error(errc::kMisplaced,
                           fmt::format("A {} cannot be put here.", ascii_lower(sql::keyword_of(change.kind))),
                           change.name.location);
}

const catalog::PolicyBody* body_in(const catalog::Catalog& catalog, const PolicyUse& use) {
  if (const auto* policy = catalog.get<catalog::MaskingPolicy>(use.policy)) return &policy->body;
  const auto* policy = catalog.get<catalog::RowAccessPolicy>(use.policy);
  return policy != nullptr ? &policy->body : nullptr;
}

/// With the privileges on the account, the roles need none on the object.
const catalog::Object& target_of(const bind::Names& names, const sql::Alter& alter) {
  const sql::Name& name = alter.names.front();
  if (std::ranges::all_of(alter.attachments, [&](const Attachment& each) { return may_apply_any(names, each.kind); }))
    return find_unseen(names, alter.kind, name);
  const catalog::Object& found = object_of_kind(names, name, alter.kind);
  names.access().require(found, catalog::kOwnership);
  return found;
}

}  // namespace

bool may_apply_any(const bind::Names& names, ObjectKind kind) {
  return names.access().allows(account_of(names.catalog()), fmt::format("APPLY {}", sql::keyword_of(kind)));
}

bool may_apply(const bind::Names& names, ObjectKind kind, const catalog::Object& attached) {
  return may_apply_any(names, kind) || names.access().allows(attached, "APPLY");
}

void require_to_apply(const bind::Names& names, ObjectKind kind, const catalog::Object& attached) {
  if (!may_apply_any(names, kind)) names.access().require_indirectly(attached, "APPLY");
}

void require_to_unprotect(const bind::Names& names, const Relation& relation) {
  for (const PolicyUse& use : relation.policies) require_to_remove(names, use);
  for (const catalog::Field& field : relation.fields) {
    if (const auto use = catalog::mask_of(names.catalog(), relation, field.name, field.type))
      require_to_remove(names, *use);
  }
}

void attach(const bind::Names& names, Relation& relation, const sql::Attachments& attachments,
            const std::optional<sql::Identifier>& column) {
  for (const Attachment& change : attachments) {
    const std::string name = change.column.value_or(column.value_or(sql::Identifier())).name;
    if (change.kind == ObjectKind::Tag) {
      set_tag(names, relation, change, name);
    } else if (relation.kind() == catalog::RelationKind::Stream ||
               name.empty() != (change.kind == ObjectKind::RowAccessPolicy)) {
      throw misplaced(change);
    } else {
      (change.removes ? remove_policy : add_policy)(names, relation, change, name);
    }
  }
}

void attach(const bind::Names& names, catalog::AnyObject& object, const sql::Attachments& attachments,
            const std::optional<sql::Identifier>& column) {
  if (auto* relation = std::get_if<Relation>(&object)) return attach(names, *relation, attachments, column);
  auto* tag = std::get_if<catalog::Tag>(&object);
  for (const Attachment& change : attachments) {
    if (change.column || change.kind != (tag != nullptr ? ObjectKind::MaskingPolicy : ObjectKind::Tag))
      throw misplaced(change);
    if (tag != nullptr) {
      set_policy_of_tag(names, *tag, change);
    } else {
      set_tag(names, base_of(object), change, {});
    }
  }
}

void attach_declared(const bind::Names& names, Relation& relation, const sql::Create& create) {
  attach(names, relation, create.attachments);
  std::visit(
      [&]<class Definition>(const Definition& definition) {
        if constexpr (std::is_base_of_v<sql::ColumnList, Definition>) {
          for (const sql::ColumnDefinition& column : definition.columns)
            attach(names, relation, column.attachments, column.name);
        }
      },
      create.definition);
}

void check_attachments(const catalog::Catalog& catalog, const Relation& relation, std::vector<catalog::Field> fields) {
  for (const catalog::TagValue& value : relation.tags) {
    if (!value.column.empty() && catalog.get<catalog::Tag>(value.tag) != nullptr) field_named(fields, {value.column});
  }
  for (const PolicyUse& use : relation.policies) {
    const catalog::PolicyBody* body = body_in(catalog, use);
    if (body != nullptr && body->parameters.size() != use.arguments.size()) {
      throw compilation_error(errc::kPolicyConflict, fmt::format("The policy takes {} column(s), and is given {}.",
                                                                 body->parameters.size(), use.arguments.size()));
    }
    for (std::size_t i = 0; body != nullptr && i < use.arguments.size(); ++i) {
      const Type& type = field_named(fields, {use.arguments[i]}).type;
      const Type& wanted = body->parameters[i].type;
      if (i == 0 && !use.column.empty() ? type.kind == wanted.kind : bind::converts_implicitly(type, wanted)) continue;
      throw compilation_error(errc::kPolicyConflict,
                              fmt::format("Column '{}' data type {} does not match with the policy's data type {}.",
                                          use.arguments[i], to_string(type), to_string(wanted)));
    }
  }
}

Result alter_attachments(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.names.empty()) throw compilation_error(errc::kSyntax, "Setting a tag needs the name of the object.");
  const catalog::CatalogRef before = ctx.store().catalog();
  const ObjectId id = target_of(ctx.state.names(*before, "ALTER"), alter).id;
  const auto edit = [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, "ALTER");
    catalog::AnyObject object = *catalog.objects().at(target_of(names, alter).id);
    attach(names, object, alter.attachments);
    const auto* relation = std::get_if<Relation>(&object);
    if (relation != nullptr && !std::ranges::all_of(alter.attachments, &Attachment::removes))
      check_attachments(catalog, *relation, relation->fields);
    catalog.put(std::move(object));
  };
  // A change of columns, which holds this lock, would put back the policies that it began with.
  edit_catalog(ctx, edit, sql::is_relation(alter.kind) ? std::vector{id} : std::vector<ObjectId>());
  return status();
}

void rename_attached_column(Relation& relation, const std::string& from, const std::string& to) {
  for (catalog::TagValue& value : relation.tags) {
    if (value.column == from) value.column = to;
  }
  for (PolicyUse& use : relation.policies) {
    if (use.column == from) use.column = to;
    std::ranges::replace(use.arguments, from, to);
  }
}

void detach_column(Relation& relation, const std::string& column) {
  std::erase_if(relation.tags, [&](const catalog::TagValue& value) { return value.column == column; });
  std::erase_if(relation.policies, [&](const PolicyUse& use) { return use.column == column; });
  const auto reads_it = [&](const PolicyUse& use) { return std::ranges::count(use.arguments, column) > 0; };
  if (std::ranges::any_of(relation.policies, reads_it))
    throw compilation_error(errc::kCannotAlter, fmt::format("cannot drop column '{}', which a policy reads", column));
}

}  // namespace firn::objects
