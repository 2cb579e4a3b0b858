// Pairs. A pair leaves or arrives with either of its rows:
//
//   change = changed left x kept right  +  kept left x changed right  +  changed left x changed right of the same sign
//
// Each pair is counted once, and really existed before or exists after, so no expression meets an old row paired with
// a new one. A term with an unchanged side is empty and disappears.
//
// Single rows (semi, anti, mark and as-of joins, and the padded rows of outer ones). A row can differ only if it has
// changed or matches a changed row. For those, the change is the join after less the join before, on any predicate.
#include "delta/rules/joins.h"

#include "delta/rules/as_of.h"
#include "delta/rules/matches.h"

namespace firn::delta {

using namespace plan;

namespace {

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

/// Returns the kept rows of `side` that match a changed row of `other`.
PlanRef touched(const Delta& side, const Delta& other, const ExprRef& on) {
  const PlanRef candidates = side.partners(other.change, on);
  return spool(join(JoinKind::Semi, can_fail(on) ? spool(candidates) : candidates, other.change, on));
}

/// Returns the rows that a join needs to work out again for each changed row of `left`, and each that matches one.
Affected affected_by(const Join& node, const Delta& left, const Delta& right, bool seeks) {
  const auto match = seeks ? SimpleMatch::of(node.on, left.after->columns, right.after->columns) : std::nullopt;
  if (match && node.kind != JoinKind::AsOf) return affected_tests(*match, left, right);
  if (match && match->bound) return affected_as_of(*match, left, right);
  const PlanRef kept = touched(left, right, node.on);
  return {kept, spool(right.partners(stack({left.change, kept}, left.after->columns), node.on))};
}

/// Returns the rows that say which of a side's rows an outer join pads. `paired` has the kept rows of `side` that match
/// the other's change, and `others` has the reverse.
Affected affected_padding(const Delta& side, const Delta& other, const PlanRef& paired, const PlanRef& others,
                          const ExprRef& on, bool seeks) {
  const auto match = seeks ? SimpleMatch::of(on, side.after->columns, other.after->columns) : std::nullopt;
  const PlanRef more = match ? witnesses(*match, other, paired) : other.partners(paired, on);
  return {paired, spool(stack({others, more}, other.after->columns))};
}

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

Delta::Kept kept_to_join(const Delta& side, const PlanRef& others, const ExprRef& on) {
  const Lookup lookup = Lookup::by_condition(side.after, others, on);
  // The join itself pushes its keys into a lone scan.
  const bool direct = side.unchanged() || !can_fail(on);
  if (side.only_kept && direct && is_one_scan(side.after) && !is_null_safe(on) && !lookup.seek) return *side.only_kept;
  // The spool makes sure that the rows that were not kept are gone before the condition is tried.
  const PlanRef rows = side.kept(lookup);
  return {direct ? rows : spool(rows), empty(rows->columns)};
}

PlanRef join_change(const Plan& plan, const Delta& left, const Delta& right, const Column& sign, bool seeks) {
  const auto& node = std::get<Join>(plan.node);
  const Columns columns = merge(plan.columns, {sign});
  if (left.unchanged() && right.unchanged()) return empty(columns);

  if (node.kind == JoinKind::Inner) {
    const Delta::Kept kept_left = kept_to_join(left, right.change, node.on);
    const Delta::Kept kept_right = kept_to_join(right, left.change, node.on);
    std::vector<PlanRef> terms = pair_terms(left, right, kept_left.untouched, kept_right.untouched, node.on, sign);
    std::ranges::copy(kept_terms(left, right, kept_left.rewritten, kept_right.rewritten, node.on, sign),
                      std::back_inserter(terms));
    return spool(stack(terms, columns));
  }
  std::vector<PlanRef> terms;
  if (node.kind != JoinKind::Left && node.kind != JoinKind::Full) {
    const auto rejoin = [&](const PlanRef& rows, const PlanRef& others) {
      return join_like(plan, rows, others, node.on);
    };
    add_single_terms(left, right, affected_by(node, left, right, seeks), sign, rejoin, terms);
    const PlanRef both = spool(stack(terms, columns));
    return net_change(filter(both, negation(ref(sign))), filter(both, ref(sign)), plan.columns);
  }

  const PlanRef kept_left = touched(left, right, node.on);
  const PlanRef kept_right =
      node.kind == JoinKind::Full ? touched(right, left, node.on) : spool(right.partners(left.change, node.on));
  terms = pair_terms(left, right, kept_left, kept_right, node.on, sign);
  const auto unmatched = [&](const PlanRef& rows, const PlanRef& others) {
    return pad(join(JoinKind::Anti, rows, others, node.on), others->columns);
  };
  add_single_terms(left, right, affected_padding(left, right, kept_left, kept_right, node.on, seeks), sign, unmatched,
                   terms);
  if (node.kind == JoinKind::Full)
    add_single_terms(right, left, affected_padding(right, left, kept_right, kept_left, node.on, seeks), sign, unmatched,
                     terms);
  return spool(stack(terms, columns));
}

}  // namespace firn::delta
