#include "delta/rules/lookup.h"

#include <algorithm>

#include "plan/leakproof.h"

namespace firn::delta {

using namespace plan;

namespace {

Lookup with_keys(const PlanRef& source, std::vector<Equality> keys) {
  // The keys get fresh ids, as the source may come from the very plan that is searched.
  Assignments wanted;
  for (Equality& key : keys) key.second = ref(wanted.emplace_back(assign(key.second)).column);
  return {project(source, wanted), std::move(keys)};
}

ExprRef condition(const Lookup& lookup) {
  Exprs tests;
  for (const Equality& key : lookup.keys) tests.push_back(key.test());
  return all_of(tests);
}

PlanRef semi_join(const PlanRef& plan, const Lookup& lookup) {
  return join(JoinKind::Semi, plan, lookup.source, condition(lookup));
}

Lookup rewritten(Lookup lookup, const Replacements& replacements) {
  for (Equality& key : lookup.keys) key.first = replace_columns(key.first, replacements);
  return lookup;
}

/// Returns the keys that can be tested on `input` without meeting a row that would make them fail.
Lookup movable_to(Lookup lookup, const PlanRef& input) {
  const ColumnSet columns = ids_of(input->columns);
  std::erase_if(lookup.keys,
                [&](const Equality& key) { return !reads_only(key.first, columns) || can_fail(key.first); });
  return lookup;
}

PlanRef checked(const PlanRef& rows, const Lookup& pushed, const Lookup& whole) {
  return pushed.keys.size() == whole.keys.size() ? rows : semi_join(rows, whole);
}

/// Returns the rows of `side` that an outer join pads, if a padded row can match at all.
PlanRef look_up_padded(const PlanRef& side, const PlanRef& other, const ExprRef& on, const Lookup& lookup) {
  Lookup narrowed = rewritten(lookup, nulls_for(other->columns));
  const auto constants = std::ranges::stable_partition(
      narrowed.keys, [](const Equality& key) { return !columns_read(key.first).empty() || can_fail(key.first); });
  narrowed.source = spool(filter(narrowed.source, condition({nullptr, {constants.begin(), constants.end()}})));
  narrowed.keys.erase(constants.begin(), constants.end());
  return pad(look_up(join(JoinKind::Anti, side, other, on), narrowed), other->columns);
}

PlanRef look_up_join(const PlanRef& plan, const Join& node, const Lookup& lookup) {
  const Lookup left = movable_to(lookup, node.left);
  const bool pairs = node.kind == JoinKind::Inner || node.kind == JoinKind::Left || node.kind == JoinKind::Full;
  const Lookup right = pairs ? movable_to(lookup, node.right) : Lookup{};
  if (left.keys.empty() && right.keys.empty()) return semi_join(plan, lookup);

  if (node.kind == JoinKind::Full) {
    const auto [keyed, rest] =
        right.keys.size() > left.keys.size() ? std::pair(node.right, node.left) : std::pair(node.left, node.right);
    return stack(
        {look_up(join(JoinKind::Left, keyed, rest, node.on), lookup), look_up_padded(rest, keyed, node.on, lookup)},
        plan->columns);
  }
  if (node.kind == JoinKind::Left && left.keys.empty()) {
    return stack({look_up(join(JoinKind::Inner, node.left, node.right, node.on), lookup),
                  look_up_padded(node.left, node.right, node.on, lookup)},
                 plan->columns);
  }
  const bool from_right = node.kind == JoinKind::Inner && right.keys.size() > left.keys.size();
  const Lookup& pushed = from_right ? right : left;
  const PlanRef found = spool(look_up(from_right ? node.right : node.left, pushed));
  const PlanRef& other = from_right ? node.left : node.right;
  const PlanRef partners = look_up(other, Lookup::by_condition(other, found, node.on));
  return checked(join_like(*plan, from_right ? partners : found, from_right ? found : partners, node.on), pushed,
                 lookup);
}

}  // namespace

Lookup Lookup::by_condition(const PlanRef& target, const PlanRef& source, const ExprRef& on) {
  std::vector<Equality> keys;
  for (const ExprRef& conjunct : conjuncts(on)) {
    if (auto key = as_equality(conjunct, ids_of(target->columns), ids_of(source->columns)))
      keys.push_back(*std::move(key));
  }
  return with_keys(source, std::move(keys));
}

Lookup Lookup::by_columns(const PlanRef& source, const Columns& columns) {
  std::vector<Equality> keys;
  for (const Column& column : columns) keys.push_back({ref(column), ref(column), true});
  return with_keys(source, std::move(keys));
}

PlanRef look_up(const PlanRef& plan, const Lookup& lookup) {
  if (is_empty(lookup.source)) return empty(plan->columns);
  if (lookup.keys.empty() || inputs(*plan).empty()) return semi_join(plan, lookup);
  if (const auto* node = plan->as<Join>()) return look_up_join(plan, *node, lookup);
  if (plan->as<UnionAll>() != nullptr) {
    return map_inputs(plan, [&](const PlanRef& branch) {
      return look_up(branch, rewritten(lookup, columns_in_branch(*plan, *branch)));
    });
  }
  const PlanRef input = inputs(*plan).front();
  Lookup pushed = movable_to(plan->as<Project>() != nullptr ? rewritten(lookup, definitions_of(*plan)) : lookup, input);
  if (plan->as<Barrier>() != nullptr)
    std::erase_if(pushed.keys, [](const Equality& key) { return !is_leakproof(key.first); });
  if (pushed.keys.empty()) return semi_join(plan, lookup);
  return checked(map_inputs(plan, [&](const PlanRef& /*input*/) { return look_up(input, pushed); }), pushed, lookup);
}

}  // namespace firn::delta
