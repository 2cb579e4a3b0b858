// Pairs. A pair leaves or arrives with either of its rows:
//
//   change = changed left x kept right  +  kept left x changed right  +  changed left x changed right of the same sign
//
// Each pair is counted once, and really existed before or exists after, so no expression meets an old row paired with
// a new one. A term with an unchanged side is empty and disappears.
//
// Single rows (semi, anti, mark and as-of joins, and the padded rows of outer ones). A row can differ only if it has
// changed or matches a changed row. For those, the change is the join after less the join before, on any predicate.
#include "delta/rules/delta.h"
#include "delta/rules/lookup.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns the kept rows of `side` that may match `others`.
PlanRef partners(const Delta& side, const PlanRef& others, const ExprRef& on) {
  const Lookup lookup = Lookup::by_condition(side.after, others, on);
  if (!side.only_kept) return side.kept(look_up(side.after, lookup));
  return stack({look_up(side.only_kept->untouched, lookup), look_up(side.only_kept->rewritten, lookup)},
               side.after->columns);
}

bool is_one_scan(const PlanRef& plan) {
  const bool passes = plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr;
  return passes ? is_one_scan(inputs(*plan).front()) : plan->as<Scan>() != nullptr;
}

bool is_null_safe(const ExprRef& on) {
  return contains(on, [](const Expr& part) { return part.call_of(Function::Same) != nullptr; });
}

PlanRef with_sign(const PlanRef& rows, const Column& from, const Column& sign) {
  return extend(rows, {{sign, ref(from)}});
}

std::vector<PlanRef> kept_terms(const Delta& left, const Delta& right, const PlanRef& kept_left,
                                const PlanRef& kept_right, const ExprRef& on, const Column& sign) {
  return {with_sign(join(JoinKind::Inner, left.change, kept_right, on), left.sign, sign),
          with_sign(join(JoinKind::Inner, kept_left, right.change, on), right.sign, sign)};
}

/// `kept_left` and `kept_right` hold at least the kept rows that match the other side's change.
std::vector<PlanRef> pair_terms(const Delta& left, const Delta& right, const PlanRef& kept_left,
                                const PlanRef& kept_right, const ExprRef& on, const Column& sign) {
  const ExprRef together = compare(Function::Equal, ref(left.sign), ref(right.sign));
  // The guard is a CASE, as nothing else keeps an engine from trying a fallible condition on a pair before it compares
  // their signs.
  Exprs guarded = conjuncts(on);
  for (ExprRef& part : guarded) {
    const bool safe = !can_fail(part) || as_equality(part, ids_of(left.after->columns), ids_of(right.after->columns));
    if (!safe) part = if_else(together, part, boolean(false));
  }
  std::vector<PlanRef> terms = kept_terms(left, right, kept_left, kept_right, on, sign);
  terms.push_back(with_sign(join(JoinKind::Inner, left.change, right.change, all_of({together, all_of(guarded)})),
                            left.sign, sign));
  return terms;
}

/// The rows of one side whose matches may have changed, and the other side's kept rows that they may match.
struct Affected {
  PlanRef kept;
  PlanRef kept_partners;

  Affected(const Delta& side, const Delta& other, const ExprRef& on)
      : kept(touched(side, other, on)),
        kept_partners(spool(partners(other, stack({side.change, kept}, side.after->columns), on))) {}

  static PlanRef touched(const Delta& side, const Delta& other, const ExprRef& on) {
    const PlanRef candidates = partners(side, other.change, on);
    return spool(join(JoinKind::Semi, can_fail(on) ? spool(candidates) : candidates, other.change, on));
  }
};

/// Adds the terms that apply `evaluate` to the affected rows as they were, and as they are.
template <class Evaluate>
void add_single_terms(const Delta& side, const Delta& other, const Affected& affected, const Column& sign,
                      Evaluate evaluate, std::vector<PlanRef>& terms) {
  for (const bool inserted : {false, true}) {
    const PlanRef rows = stack({side.half(inserted), affected.kept}, side.after->columns);
    const PlanRef others = stack({other.half(inserted), affected.kept_partners}, other.after->columns);
    terms.push_back(signed_as(evaluate(rows, others), sign, inserted));
  }
}

}  // namespace

PlanRef join_change(const Plan& plan, const Delta& left, const Delta& right, const Column& sign) {
  const auto& node = std::get<Join>(plan.node);
  const Columns columns = merge(plan.columns, {sign});
  if (left.unchanged() && right.unchanged()) return empty(columns);

  if (node.kind == JoinKind::Inner) {
    const auto kept = [&](const Delta& side, const Delta& other) -> Delta::Kept {
      // The join itself pushes its keys into a lone scan.
      const bool direct = side.unchanged() || !can_fail(node.on);
      if (side.only_kept && direct && is_one_scan(side.after) && !is_null_safe(node.on)) return *side.only_kept;
      // The spool makes sure that the rows that were not kept are gone before the condition is tried.
      const PlanRef rows = partners(side, other.change, node.on);
      return {can_fail(node.on) && !side.unchanged() ? spool(rows) : rows, empty(rows->columns)};
    };
    const Delta::Kept kept_left = kept(left, right);
    const Delta::Kept kept_right = kept(right, left);
    std::vector<PlanRef> terms = pair_terms(left, right, kept_left.untouched, kept_right.untouched, node.on, sign);
    std::ranges::copy(kept_terms(left, right, kept_left.rewritten, kept_right.rewritten, node.on, sign),
                      std::back_inserter(terms));
    return spool(stack(terms, columns));
  }
  const Affected affected(left, right, node.on);
  std::vector<PlanRef> terms;
  if (node.kind != JoinKind::Left && node.kind != JoinKind::Full) {
    const auto rejoin = [&](const PlanRef& rows, const PlanRef& others) {
      return join_like(plan, rows, others, node.on);
    };
    add_single_terms(left, right, affected, sign, rejoin, terms);
    const PlanRef both = spool(stack(terms, columns));
    return net_change(filter(both, negation(ref(sign))), filter(both, ref(sign)), plan.columns);
  }

  terms = pair_terms(left, right, affected.kept, affected.kept_partners, node.on, sign);
  const auto unmatched = [&](const PlanRef& rows, const PlanRef& others) {
    return pad(join(JoinKind::Anti, rows, others, node.on), others->columns);
  };
  add_single_terms(left, right, affected, sign, unmatched, terms);
  if (node.kind == JoinKind::Full)
    add_single_terms(right, left, Affected(right, left, node.on), sign, unmatched, terms);
  return spool(stack(terms, columns));
}

}  // namespace firn::delta
