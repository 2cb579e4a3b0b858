#include "catalog/governance.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "catalog/access.h"

namespace firn::catalog {
namespace {

bool has_policies(const EffectiveTag& each) { return !each.tag->masking_policies.empty(); }

bool refers_to(const AnyObject& object, ObjectId id) {
  const auto* relation = std::get_if<Relation>(&object);
  const auto* tag = std::get_if<Tag>(&object);
  return (relation != nullptr && std::ranges::count(relation->policies, id, &PolicyUse::policy) > 0) ||
         (tag != nullptr && std::ranges::count(tag->masking_policies, id) > 0) ||
         std::ranges::count(base_of(object).tags, id, &TagValue::tag) > 0;
}

void require_unused(const Catalog& before, const AnyObject& gone, const Catalog& after) {
  const sql::ObjectKind kind = kind_of(gone).value();
  const auto* tag = std::get_if<Tag>(&gone);
  if (!sql::is_policy(kind) && (tag == nullptr || tag->masking_policies.empty())) return;
  const auto uses_it = [&](const auto& entry) { return refers_to(*entry.second, base_of(gone).id); };
  if (std::ranges::none_of(after.objects(), uses_it)) return;
  throw compilation_error(errc::kPolicyInUse,
                          fmt::format("{} {} cannot be dropped/replaced as it is associated with one or more entities.",
                                      tag != nullptr ? "Tag" : "Policy", full_name(before, base_of(gone))));
}

}  // namespace

std::vector<EffectiveTag> tags_of(const Catalog& catalog, const Object& object, std::string_view column) {
  std::vector<EffectiveTag> found;
  const auto add = [&](const Object& holder, std::string_view of_column) {
    for (const TagValue& value : holder.tags) {
      const Tag* tag = value.column == of_column ? catalog.get<Tag>(value.tag) : nullptr;
      if (tag != nullptr && std::ranges::count(found, tag, &EffectiveTag::tag) == 0)
        found.push_back({tag, &holder, &value});
    }
  };
  if (!column.empty()) add(object, column);
  add(object, {});
  for (auto above = catalog.objects().find(object.parent); above != catalog.objects().end();
       above = catalog.objects().find(base_of(*above->second).parent))
    add(base_of(*above->second), {});
  return found;
}

std::optional<PolicyUse> mask_of(const Catalog& catalog, const Relation& relation, const std::string& column,
                                 const Type& type) {
  const auto own = std::ranges::find(relation.policies, column, &PolicyUse::column);
  if (own != relation.policies.end() && !column.empty()) return *own;
  std::optional<PolicyUse> found;
  for (const EffectiveTag& each : tags_of(catalog, relation, column)) {
    for (const ObjectId id : each.tag->masking_policies) {
      const auto* policy = catalog.get<MaskingPolicy>(id);
      if (policy != nullptr && policy->body.result.kind != type.kind) continue;
      if (found && found->policy != id) {
        throw compilation_error(errc::kPolicyConflict,
                                fmt::format("Column {} of {} is mapped to multiple masking policies by tags.",
                                            display_name(column), display_name(relation.name)));
      }
      found = {id, column, {column}};
      // A conditional policy's other parameters take the columns of their names.
      for (std::size_t i = 1; policy != nullptr && i < policy->body.parameters.size(); ++i)
        found->arguments.push_back(policy->body.parameters[i].name);
    }
  }
  return found;
}

bool is_protected(const Catalog& catalog, const Relation& relation) {
  const auto masks = [&](const TagValue& value) {
    const Tag* tag = catalog.get<Tag>(value.tag);
    return tag != nullptr && !tag->masking_policies.empty();
  };
  return !relation.policies.empty() || std::ranges::any_of(relation.tags, masks) ||
         std::ranges::any_of(tags_of(catalog, relation), has_policies);
}

bool hides_size(const Access& access, const Catalog& catalog, const Relation& relation) {
  const auto use = std::ranges::find(relation.policies, "", &PolicyUse::column);
  if (use == relation.policies.end() || access.allows(account_of(catalog), "APPLY ROW ACCESS POLICY")) return false;
  const auto* policy = catalog.get<RowAccessPolicy>(use->policy);
  return policy == nullptr || !access.allows(*policy, "APPLY");
}

bool hides_bytes(const Access& access, const Catalog& catalog, const Relation& relation) {
  if (!access.allows(relation, "SELECT")) return true;
  if (!is_protected(catalog, relation)) return false;
  Relation masked = relation;
  std::erase_if(masked.policies, [](const PolicyUse& use) { return use.column.empty(); });
  return hides_size(access, catalog, relation) ||
         (is_protected(catalog, masked) && !access.allows(account_of(catalog), "APPLY MASKING POLICY"));
}

void keep_masking_tags(const Catalog& before, const Object& source, const Catalog& after, Object& object) {
  for (const EffectiveTag& had : tags_of(before, source)) {
    if (had.holder == &source || !has_policies(had)) continue;
    const auto is_alike = [&](const EffectiveTag& has) {
      return has.tag->id == had.tag->id && has.value->value == had.value->value;
    };
    if (std::ranges::none_of(tags_of(after, object), is_alike)) object.tags.push_back(*had.value);
  }
}

void keep_protection(const Catalog& before, Catalog& after) {
  for (const auto& [id, old] : before.objects()) {
    const auto now = after.objects().find(id);
    if (now == after.objects().end()) {
      require_unused(before, *old, after);
    } else if (base_of(*now->second).parent != base_of(*old).parent) {
      AnyObject moved = *now->second;
      keep_masking_tags(before, base_of(*old), after, base_of(moved));
      after.put(std::move(moved));
    }
  }
}

}  // namespace firn::catalog
