#include "introspection/views/policy_views.h"

#include <algorithm>

#include "base/join.h"
#include "base/words.h"
#include "catalog/governance.h"
#include "objects/overloads.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "types/json.h"

namespace firn::introspection {

using namespace execution;

namespace {

bool applies_anywhere(const bind::Names& names, sql::ObjectKind kind) {
  return names.access().allows(account_of(names.catalog()), fmt::format("APPLY {}", sql::keyword_of(kind)));
}

template <class Policy>
void list_policies(const Subject& subject, Listing& rows) {
  for (const auto* policy : subject.in_account<Policy>()) {
    if (!subject.names.sees(*policy) && !applies_anywhere(subject.names, Policy::kKind)) continue;
    rows.add(placed_cells(subject.catalog(), *policy),
             {{"*_SIGNATURE", objects::typed_names(policy->body.parameters)},
              {"*_RETURN_TYPE", to_string(policy->body.result)},
              {"*_BODY", policy->body.text},
              {"*_COMMENT", unless_empty(policy->comment.empty() ? "" : json::string(policy->comment))},
              {"OPTIONS", unless_empty(policy->exempts_others ? R"({"EXEMPT_OTHER_POLICIES":"TRUE"})" : "")}});
  }
}

struct PolicyReference {
  /// A relation, or a tag.
  const catalog::Object* entity;
  catalog::PolicyUse use;
  /// The tag through which a column has the policy, if any.
  const catalog::Tag* tag = nullptr;
  const char* status = "ACTIVE";
};

/// A conditional policy's other parameters take the columns of their names.
PolicyReference tag_based_mask(const catalog::Relation& relation, const catalog::Field& field, const catalog::Tag& tag,
                               const catalog::MaskingPolicy& policy) {
  PolicyReference reference{&relation, {policy.id, field.name, {field.name}}, &tag};
  for (const catalog::Field& parameter : std::span(policy.body.parameters).subspan(1)) {
    reference.use.arguments.push_back(parameter.name);
    const auto column = std::ranges::find(relation.fields, parameter.name, &catalog::Field::name);
    if (column == relation.fields.end()) {
      reference.status = "COLUMN_IS_MISSING_FOR_SECONDARY_ARG";
    } else if (column->type.kind != parameter.type.kind) {
      reference.status = "COLUMN_DATATYPE_MISMATCH_FOR_SECONDARY_ARG";
    }
  }
  return reference;
}

std::vector<PolicyReference> tag_based_masks(const catalog::Catalog& catalog, const catalog::Relation& relation,
                                             const catalog::Field& field) {
  std::vector<PolicyReference> masks;
  if (std::ranges::count(relation.policies, field.name, &catalog::PolicyUse::column) > 0) return masks;
  for (const catalog::EffectiveTag& each : catalog::tags_of(catalog, relation, field.name)) {
    for (const ObjectId id : each.tag->masking_policies) {
      const auto* policy = catalog.get<catalog::MaskingPolicy>(id);
      if (policy != nullptr && policy->body.result.kind == field.type.kind)
        masks.push_back(tag_based_mask(relation, field, *each.tag, *policy));
    }
  }
  const auto differs = [&](const PolicyReference& mask) { return mask.use.policy != masks.front().use.policy; };
  if (std::ranges::any_of(masks, differs)) {
    for (PolicyReference& mask : masks) mask.status = "MULTIPLE_MASKING_POLICY_ASSIGNED_TO_THE_COLUMN";
  }
  return masks;
}

std::vector<PolicyReference> policy_references(const catalog::Catalog& catalog) {
  std::vector<PolicyReference> all;
  for (const auto* relation : catalog.all<catalog::Relation>()) {
    if (relation->is_hidden() || !catalog::is_protected(catalog, *relation)) continue;
    for (const catalog::PolicyUse& use : relation->policies) all.push_back({relation, use});
    for (const catalog::Field& field : relation->fields)
      std::ranges::move(tag_based_masks(catalog, *relation, field), std::back_inserter(all));
  }
  for (const auto* tag : catalog.all<catalog::Tag>()) {
    for (const ObjectId policy : tag->masking_policies) all.push_back({tag, {policy}});
  }
  std::erase_if(all, [&](const PolicyReference& each) { return !catalog.objects().contains(each.use.policy); });
  return all;
}

Cells policy_reference_cells(const catalog::Catalog& catalog, const PolicyReference& reference) {
  const auto& [entity, use, tag, status] = reference;
  const catalog::Object& policy = base_of(*catalog.objects().at(use.policy));
  const auto* relation = catalog.get<catalog::Relation>(entity->id);
  // A mask's first argument is the masked column itself.
  const auto arguments = std::span(use.arguments).subspan(use.column.empty() || use.arguments.empty() ? 0 : 1);
  Cells cells{{"POLICY_DB", catalog.database_of(policy).name},
              {"POLICY_SCHEMA", catalog.schema_of(policy).name},
              {"POLICY_ID", raw(policy.id)},
              {"POLICY_NAME", policy.name},
              {"POLICY_KIND",
               catalog.get<catalog::MaskingPolicy>(policy.id) != nullptr ? "MASKING_POLICY" : "ROW_ACCESS_POLICY"},
              {"REF_DATABASE_NAME", catalog.database_of(*entity).name},
              {"REF_SCHEMA_NAME", catalog.schema_of(*entity).name},
              {"REF_ENTITY_NAME", entity->name},
              {"REF_ENTITY_DOMAIN", relation != nullptr ? name_of(relation->kind()) : "TAG"},
              {"REF_COLUMN_NAME", unless_empty(use.column)},
              {"POLICY_STATUS", status}};
  if (!arguments.empty())
    cells.emplace_back("REF_ARG_COLUMN_NAMES", "[ " + join_text(arguments, ", ", json::string) + " ]");
  if (tag != nullptr) {
    cells.insert(cells.end(), {{"TAG_DATABASE", catalog.database_of(*tag).name},
                               {"TAG_SCHEMA", catalog.schema_of(*tag).name},
                               {"TAG_NAME", tag->name}});
  }
  return cells;
}

/// Finds an object in a schema that the roles see. Those who may apply policies anywhere need no privilege on it.
template <class Kind>
const Kind* find_governed(const bind::Names& names, const sql::Name& name) {
  if (const Kind* found = names.catalog().find<Kind>(names.schema_for(name).id, name.last(), names.path().session)) {
    if (names.sees(*found) || applies_anywhere(names, sql::ObjectKind::MaskingPolicy) ||
        applies_anywhere(names, sql::ObjectKind::RowAccessPolicy))
      return found;
  }
  return nullptr;
}

/// Returns the id of the policy, or of the relation or tag, that the arguments name.
ObjectId id_asked_for(const bind::Names& names, const Row& args) {
  const bool by_policy = !is_null(args[0]);
  if (is_null(args[1]) != by_policy || is_null(args[2]) != by_policy) {
    throw compilation_error(errc::kInvalidValue,
                            "POLICY_REFERENCES takes either POLICY_NAME, or REF_ENTITY_NAME and REF_ENTITY_DOMAIN.");
  }
  const sql::Name name = sql::parse_name(std::get<std::string>(args[by_policy ? 0 : 1]));
  if (by_policy) {
    if (const auto* policy = find_governed<catalog::RowAccessPolicy>(names, name)) return policy->id;
    const auto* mask = find_governed<catalog::MaskingPolicy>(names, name);
    return mask != nullptr ? mask->id : names.object<catalog::MaskingPolicy>(name).id;
  }
  const std::string domain = ascii_upper(std::get<std::string>(args[2]));
  if (domain == "TAG") return names.object<catalog::Tag>(name).id;
  if (!is_one_of(domain, "TABLE VIEW")) throw sql::unsupported("POLICY_REFERENCES for the domain " + domain);
  const auto* relation = find_governed<catalog::Relation>(names, name);
  return relation != nullptr ? relation->id : names.relation(name, "Table").id;
}

bind::Table references_asked_for(const SessionState& state, const Row& args) {
  const catalog::CatalogRef catalog = state.services.store.catalog();
  const bind::Names names = state.names(*catalog, "SELECT");
  const ObjectId id = id_asked_for(names, args);
  Listing rows(fmt::format("POLICY_DB POLICY_SCHEMA {}", kPolicyReferenceColumns));
  for (const PolicyReference& each : policy_references(*catalog)) {
    if ((each.use.policy != id && each.entity->id != id) ||
        (each.entity->is_temporary() && each.entity->session != state.id))
      continue;
    const catalog::AnyObject& policy = *catalog->objects().at(each.use.policy);
    if (applies_anywhere(names, kind_of(policy).value()) ||
        (names.access().allows(base_of(policy), "APPLY") && names.access().owns(*each.entity)))
      rows.add(policy_reference_cells(*catalog, each));
  }
  return rows.take();
}

}  // namespace

void list_masking_policies(const Subject& subject, Listing& rows) {
  list_policies<catalog::MaskingPolicy>(subject, rows);
}

void list_row_access_policies(const Subject& subject, Listing& rows) {
  list_policies<catalog::RowAccessPolicy>(subject, rows);
}

void list_policy_references(const Subject& subject, Listing& rows) {
  for (const PolicyReference& reference : policy_references(subject.catalog())) {
    if (!reference.entity->is_temporary()) rows.add(policy_reference_cells(subject.catalog(), reference));
  }
}

bind::TableFunction policy_references_function(const SessionState& state) {
  return {
      {{"POLICY_NAME", Type::varchar()}, {"REF_ENTITY_NAME", Type::varchar()}, {"REF_ENTITY_DOMAIN", Type::varchar()}},
      [&state](const Row& args) { return references_asked_for(state, args); }};
}

}  // namespace firn::introspection
