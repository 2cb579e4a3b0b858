// Applies row access policies and masking policies. A policy becomes a filter or a projection right above its relation,
// so every later pass, and a refresh, sees plain operators.

#include "bind/policies.h"

#include <fmt/core.h>

#include "bind/binder.h"
#include "bind/coercion.h"
#include "catalog/governance.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "sql/parser.h"

namespace firn::bind {
namespace {

/// Binds a policy's body with these values for its parameters.
plan::ExprRef policy_value(Binder& binder, AppliedPolicy applied, const catalog::PolicyBody& body,
                           const plan::Exprs& args) {
  Place& place = binder.place();
  const catalog::Object& policy = *applied.policy;
  if (std::ranges::count(place.policies, &policy, &AppliedPolicy::policy) > 0)
    throw compilation_error(errc::kViewExpansion, fmt::format("Policy '{}' reads what it protects.", policy.name));
  std::map<std::string, plan::ExprRef> parameters;
  for (std::size_t i = 0; i < args.size(); ++i) {
    // A value keeps its own precision or length, so that one policy serves all the columns of a kind.
    const catalog::Field& parameter = body.parameters.at(i);
    parameters[parameter.name] =
        args[i]->type.kind == parameter.type.kind ? args[i] : implicit_cast(args[i], parameter.type, binder.at({}));
  }
  std::vector<AppliedPolicy> policies = place.policies;
  policies.push_back(std::move(applied));
  const Scoped inside(place.policies, std::move(policies));
  // No temporary table of the reader's may stand in for a mapping table.
  const Scoped own_names(place.names, Names::inside(place.names.catalog(), policy));
  const Scoped own_parameters(place.parameters, std::move(parameters));
  const Scoped<const CommonTable*> no_tables(place.common_tables, nullptr);
  const Scoped<CustomSources*> no_self(place.custom, nullptr);
  const Scoped no_items(place.select_items, {});
  const plan::ExprRef value =
      bind_expression(binder, *sql::parse_expression(body.text, body.conventions), {.clause = "the body of a policy"});
  if (!converts_implicitly(value->type, body.result)) {
    throw compilation_error(errc::kWrongResult,
                            fmt::format("Declared return type '{}' is incompatible with actual return type '{}'",
                                        to_string(body.result), to_string(value->type)));
  }
  return value;
}

/// Returns a mask in its column's type, made wider where the mask might not fit.
plan::ExprRef fitted_mask(Binder& binder, const plan::ExprRef& mask, Type type) {
  if (mask->type.kind != TypeKind::Null && !plan::is_widening(mask->type, type)) {
    if (type.kind == TypeKind::Number) type.precision = kMaxPrecision;
    if (type.kind == TypeKind::Varchar) type.length = std::max(type.length, kDefaultVarcharLength);
    if (type.kind == TypeKind::Binary) type.length = std::max(type.length, kDefaultBinaryLength);
  }
  return explicit_cast(mask, type, binder.at({}));
}

/// Applies the policies of one relation to its rows as they are stored.
class Protector {
 public:
  Protector(Binder& binder, const catalog::Relation& relation, NamedColumns columns)
      : binder_(binder), relation_(relation), columns_(std::move(columns)) {}

  plan::ExprRef condition(const catalog::PolicyUse& use) {
    return applied<catalog::RowAccessPolicy>(
        use, [&](const plan::ExprRef& value) { return to_boolean(value, binder_.at({})); });
  }

  plan::ExprRef mask(const catalog::PolicyUse& use, const Type& type) {
    return applied<catalog::MaskingPolicy>(
        use, [&](const plan::ExprRef& value) { return fitted_mask(binder_, value, type); });
  }

  /// Throws if a view no longer has the column, since its values might now be in an unprotected one.
  [[nodiscard]] plan::ExprRef column(const std::string& name) const {
    const auto found = std::ranges::find(columns_, name, &NamedColumn::name);
    if (found != columns_.end()) return plan::ref(found->column);
    throw compilation_error(errc::kPolicyConflict,
                            fmt::format("A policy on {} needs the column {}, which it does not have.",
                                        catalog::display_name(relation_.name), catalog::display_name(name)));
  }

 private:
  template <class Policy, class Convert>
  plan::ExprRef applied(const catalog::PolicyUse& use, const Convert& convert) {
    const auto* policy = binder_.place().names.catalog().get<Policy>(use.policy);
    if (policy == nullptr) {
      throw compilation_error(
          errc::kNoSuchObject,
          fmt::format("A {} on {} was dropped. It cannot be read until that is taken off it.",
                      ascii_lower(sql::keyword_of(Policy::kKind)), catalog::display_name(relation_.name)));
    }
    binder_.depend_on(policy->id);
    plan::Exprs args;
    for (const std::string& name : use.arguments) args.push_back(column(name));
    const std::vector<std::string>& roles = binder_.place().names.path().roles;
    const AppliedPolicy where{policy, &relation_, use.column, roles.empty() ? "" : roles.back()};
    return binder_.expand_securely(*policy, [&] { return convert(policy_value(binder_, where, policy->body, args)); });
  }

  Binder& binder_;
  const catalog::Relation& relation_;
  NamedColumns columns_;
};

}  // namespace

Source protect(Binder& binder, const catalog::Relation& relation, Source rows) {
  const catalog::Catalog& catalog = binder.place().names.catalog();
  // The plan depends on every tag, since any of them may be given a policy later.
  for (const catalog::EffectiveTag& each : catalog::tags_of(catalog, relation)) binder.depend_on(each.tag->id);
  std::vector<std::string> masked;
  for (const catalog::TagValue& value : relation.tags) {
    const auto* tag = catalog.get<catalog::Tag>(value.tag);
    if (tag != nullptr) binder.depend_on(tag->id);
    if (tag != nullptr && !tag->masking_policies.empty() && !value.column.empty()) masked.push_back(value.column);
  }
  if (!catalog::is_protected(catalog, relation)) return rows;

  Protector protector(binder, relation, rows.columns);
  for (const catalog::PolicyUse& use : relation.policies) {
    if (use.column.empty()) {
      rows.plan = plan::barrier(plan::filter(rows.plan, protector.condition(use)));
    } else {
      masked.push_back(use.column);
    }
  }
  for (const std::string& name : masked) std::ignore = protector.column(name);
  plan::Assignments masks;
  for (NamedColumn& column : rows.columns) {
    // The columns that Firn adds, as to a stream, are never masked.
    if (column.name.starts_with("METADATA$") &&
        std::ranges::count(relation.fields, column.name, &catalog::Field::name) == 0)
      continue;
    if (const auto use = catalog::mask_of(catalog, relation, column.name, column.column.type))
      column.column = masks.emplace_back(plan::assign(protector.mask(*use, column.column.type))).column;
  }
  rows.plan = plan::extend(rows.plan, masks);
  return rows;
}

Value tag_in_policy(Binder& binder, const std::string& tag, bool of_column, Location location) {
  if (binder.place().policies.empty())
    throw compilation_error(errc::kMisplaced, "This function can be called only in the body of a policy.", location);
  const AppliedPolicy& applied = binder.place().policies.back();
  const Names& names = binder.place().names;
  const ObjectId id = names.object<catalog::Tag>(sql::parse_name(tag)).id;
  binder.depend_on(id);
  if (applied.relation == nullptr) return {};
  for (const catalog::EffectiveTag& each :
       catalog::tags_of(names.catalog(), *applied.relation, of_column ? applied.column : "")) {
    if (each.tag->id == id) return each.value->value;
  }
  return {};
}

void check_policy(const Names& names, Environment& environment, const catalog::Object& policy,
                  const catalog::PolicyBody& body) {
  Binder binder(names, environment);
  binder.place().only_checking = true;
  plan::Exprs unknown;
  for (const catalog::Field& parameter : body.parameters)
    unknown.push_back(plan::ref(plan::Column::fresh(parameter.type)));
  policy_value(binder, {&policy, nullptr, "", policy.owner}, body, unknown);
}

}  // namespace firn::bind
