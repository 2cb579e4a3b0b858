#include "delta/rules/lookup.h"

#include <algorithm>

#include "delta/rules/ranges.h"
#include "plan/leakproof.h"

namespace firn::delta {

using namespace plan;

namespace {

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
  for (Assignment& term : lookup.terms) term.expr = replace_columns(term.expr, replacements);
  return lookup;
}

bool is_empty_test(const Lookup& lookup) { return lookup.keys.empty() && !lookup.seek; }

/// Returns the keys that can be tested on `input` without meeting a row that would make them fail. The Seek comes too
/// if all can, and if it means the same there.
Lookup movable_to(Lookup lookup, const PlanRef& input, bool keeps_rows) {
  const ColumnSet columns = ids_of(input->columns);
  const auto must_stay = [&](const ExprRef& expr) { return !reads_only(expr, columns) || can_fail(expr); };
  const bool has_all_keys = std::erase_if(lookup.keys, [&](const Equality& key) { return must_stay(key.first); }) == 0;
  const bool seeks = has_all_keys && (keeps_rows || !lookup.counts_rows()) &&
                     std::ranges::none_of(lookup.terms, must_stay, &Assignment::expr);
  return seeks ? lookup : lookup.without_seek();
}

PlanRef checked(const PlanRef& rows, const Lookup& pushed, const Lookup& whole) {
  return pushed.keys.size() == whole.keys.size() ? rows : semi_join(rows, whole);
}

/// Returns the rows of `side` that an outer join pads, if a padded row can match at all.
PlanRef look_up_padded(const PlanRef& side, const PlanRef& other, const ExprRef& on, const Lookup& lookup) {
  Lookup narrowed = rewritten(lookup.without_seek(), nulls_for(other->columns));
  const auto constants = std::ranges::stable_partition(
      narrowed.keys, [](const Equality& key) { return !columns_read(key.first).empty() || can_fail(key.first); });
  narrowed.source = spool(filter(narrowed.source, condition({nullptr, {constants.begin(), constants.end()}})));
  narrowed.keys.erase(constants.begin(), constants.end());
  return pad(look_up(join(JoinKind::Anti, side, other, on), narrowed), other->columns);
}

bool prefers(const Lookup& one, const Lookup& other) {
  return std::pair(one.keys.size(), one.seek.has_value()) > std::pair(other.keys.size(), other.seek.has_value());
}

PlanRef look_up_join(const PlanRef& plan, const Join& node, const Lookup& lookup) {
  const Lookup left = movable_to(lookup, node.left, false);
  const bool pairs = node.kind == JoinKind::Inner || node.kind == JoinKind::Left || node.kind == JoinKind::Full;
  const Lookup right = pairs ? movable_to(lookup, node.right, false) : Lookup{};
  if (is_empty_test(left) && is_empty_test(right)) return semi_join(plan, lookup);

  if (node.kind == JoinKind::Full) {
    const auto [keyed, rest] =
        prefers(right, left) ? std::pair(node.right, node.left) : std::pair(node.left, node.right);
    return stack(
        {look_up(join(JoinKind::Left, keyed, rest, node.on), lookup), look_up_padded(rest, keyed, node.on, lookup)},
        plan->columns);
  }
  if (node.kind == JoinKind::Left && is_empty_test(left)) {
    return stack({look_up(join(JoinKind::Inner, node.left, node.right, node.on), lookup),
                  look_up_padded(node.left, node.right, node.on, lookup)},
                 plan->columns);
  }
  const bool from_right = node.kind == JoinKind::Inner && prefers(right, left);
  const Lookup& pushed = from_right ? right : left;
  const PlanRef found = spool(look_up(from_right ? node.right : node.left, pushed));
  const PlanRef& other = from_right ? node.left : node.right;
  const PlanRef partners = look_up(other, Lookup::by_condition(other, found, node.on));
  return checked(join_like(*plan, from_right ? partners : found, from_right ? found : partners, node.on), pushed,
                 lookup);
}

}  // namespace

SeekRequest SeekRequest::in(const Ordering& order, std::vector<Stretch> stretches) {
  SeekRequest request{.stretches = std::move(stretches)};
  for (const SortKey& key : order) request.order.push_back({ref(key.column), key.descending, key.nulls_first});
  return request;
}

Stretch extreme_row(const Type& type, bool greatest) {
  // Of VARIANTs that sort alike, the text decides.
  Stretch stretch{
      .backward = greatest, .skips_from = !greatest, .count = integer(1), .with_ties = type.is_semi_structured()};
  if (!greatest) stretch.from = {null_of(type)};
  return stretch;
}

Lookup Lookup::by_condition(const PlanRef& target, const PlanRef& source, const ExprRef& on) {
  const ColumnSet own = ids_of(target->columns);
  const ColumnSet other = ids_of(source->columns);
  std::vector<Equality> keys;
  std::vector<Inequality> bounds;
  for (const ExprRef& conjunct : conjuncts(on)) {
    if (auto key = as_equality(conjunct, own, other)) keys.push_back(*std::move(key));
    if (auto bound = as_inequality(conjunct, own, other)) bounds.push_back(*std::move(bound));
  }
  // Beside a key, a single bound spares too few rows to pay for an ordered index.
  const Range range = keys.empty() || bounds.size() > 1 ? narrowest_range(bounds) : Range{};
  return by_keys(filter(source, range.is_known), std::move(keys), range.request);
}

Lookup Lookup::by_columns(const PlanRef& source, const Columns& columns, const SeekRequest& request) {
  std::vector<Equality> keys;
  for (const Column& column : columns) keys.push_back({ref(column), ref(column), true});
  return by_keys(source, std::move(keys), request);
}

Lookup Lookup::by_keys(const PlanRef& source, std::vector<Equality> keys, const SeekRequest& request) {
  // The source's values get fresh ids, as it may come from the very plan that is searched.
  Assignments wanted;
  const auto take = [&](ExprRef& value) { value = ref(wanted.emplace_back(assign(value)).column); };
  for (Equality& key : keys) take(key.second);
  Lookup lookup{.keys = std::move(keys)};
  if (!request.stretches.empty()) {
    Seek& seek = lookup.seek.emplace(Seek{.stretches = request.stretches});
    const auto column_for = [&](const ExprRef& term) { return lookup.terms.emplace_back(assign(term)).column; };
    for (const auto& term : request.order)
      seek.order.push_back({column_for(term.value), term.descending, term.nulls_first});
    if (request.interval_end) seek.interval_end = column_for(request.interval_end);
    const auto take_unless_literal = [&](ExprRef& value) {
      if (value && value->as<Literal>() == nullptr) take(value);
    };
    for (Stretch& stretch : seek.stretches) {
      std::ranges::for_each(stretch.from, take_unless_literal);
      std::ranges::for_each(stretch.to, take_unless_literal);
      take_unless_literal(stretch.count);
      take_unless_literal(stretch.when);
    }
  }
  lookup.source = project(source, wanted);
  return lookup;
}

bool Lookup::counts_rows() const {
  return seek && std::ranges::any_of(seek->stretches, [](const Stretch& stretch) { return stretch.count != nullptr; });
}

bool can_count_rows(const PlanRef& plan) {
  if (is_one_scan(plan)) return true;
  const bool keeps_rows =
      plan->as<Project>() != nullptr || plan->as<UnionAll>() != nullptr || plan->as<Barrier>() != nullptr;
  return keeps_rows && std::ranges::all_of(inputs(*plan), can_count_rows);
}

PlanRef look_up(const PlanRef& plan, const Lookup& lookup) {
  if (is_empty(lookup.source)) return empty(plan->columns);
  if (lookup.seek && is_one_scan(plan))
    return keep(seek_join(extend(plan, lookup.terms), lookup.source, condition(lookup), *lookup.seek), plan->columns);
  if (is_empty_test(lookup) || inputs(*plan).empty() || plan->as<Spool>() != nullptr) return semi_join(plan, lookup);
  if (const auto* node = plan->as<Join>()) return look_up_join(plan, *node, lookup);
  if (plan->as<UnionAll>() != nullptr) {
    return map_inputs(plan, [&](const PlanRef& branch) {
      return look_up(branch, rewritten(lookup, columns_in_branch(*plan, *branch)));
    });
  }
  const PlanRef input = inputs(*plan).front();
  const bool projects = plan->as<Project>() != nullptr;
  const bool is_barrier = plan->as<Barrier>() != nullptr;
  Lookup pushed =
      movable_to(projects ? rewritten(lookup, definitions_of(*plan)) : lookup, input, projects || is_barrier);
  if (is_barrier && (std::erase_if(pushed.keys, [](const Equality& key) { return !is_leakproof(key.first); }) > 0 ||
                     !std::ranges::all_of(pushed.terms, is_leakproof, &Assignment::expr))) {
    pushed = pushed.without_seek();
  }
  if (is_empty_test(pushed)) return semi_join(plan, lookup);
  return checked(map_inputs(plan, [&](const PlanRef& /*input*/) { return look_up(input, pushed); }), pushed, lookup);
}

}  // namespace firn::delta
