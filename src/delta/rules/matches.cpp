// Whether a row has a match depends on one right row of its key, the witness, however many there are. Under equalities
// alone any row is a witness. Under `x > b` it is the row with the least b, and that b is the key's threshold.
//
// So a change to the right side matters only to the keys whose threshold it moves, and there only to the left rows
// between the old threshold and the new. A comparison with a total or an average is the case in which each key has one
// right row.
#include "delta/rules/matches.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns a witness for each row of `source`. In each key, `first` reads `source` and `second` reads `right`.
PlanRef witnesses_by(const std::vector<Equality>& keys, const std::optional<Inequality>& bound, const Delta& right,
                     const PlanRef& source) {
  std::vector<Equality> turned;
  turned.reserve(keys.size());
  for (const Equality& key : keys) turned.push_back({key.second, key.first, key.null_safe});
  const SeekRequest one =
      bound ? SeekRequest{{{bound->second}}, {extreme_row(bound->second->type, !bound->first_is_above)}}
            : SeekRequest{{}, {{.count = integer(1)}}};
  return right.kept(Lookup::by_keys(source, std::move(turned), one));
}

/// The keys whose threshold differs between the two ends of the interval. It is NULL where a key has no match at all.
struct Moved {
  PlanRef rows;
  Columns keys;
  ExprRef before, after;

  Moved(const SimpleMatch& match, const Delta& right) {
    std::vector<Equality> own_keys;
    Assignments columns;
    for (const Equality& key : match.keys) {
      own_keys.push_back({key.second, key.second, key.null_safe});
      keys.push_back(columns.emplace_back(assign(key.second)).column);
    }
    const ExprRef value = match.bound ? match.bound->second : boolean(true);
    const PlanRef kept = pad(witnesses_by(own_keys, match.bound, right, right.change), {right.sign});
    const bool is_least = !match.bound || match.bound->first_is_above;
    std::vector<AggregateCall> thresholds;
    for (const bool at_end : {false, true}) {
      const ExprRef is_absent = at_end ? negation(ref(right.sign)) : ref(right.sign);
      const Column& there = columns.emplace_back(assign(if_else(is_absent, null_of(value->type), value))).column;
      thresholds.push_back({is_least ? AggregateFunction::Min : AggregateFunction::Max, {ref(there)}, there.type});
    }
    const PlanRef all =
        aggregate(project(stack({right.change, kept}, right.change->columns), columns), keys, thresholds);
    before = ref(all->columns[keys.size()]);
    after = ref(all->columns.back());
    rows = spool(filter(all, differ(before, after)));
  }
};

PlanRef crossed_rows(const SimpleMatch& match, const Delta& left, const Delta& right) {
  if (right.unchanged()) return empty(left.after->columns);
  const Moved moved(match, right);
  std::vector<Equality> keys = match.keys;
  Exprs tests;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i].second = ref(moved.keys[i]);
    tests.push_back(keys[i].test());
  }
  if (!match.bound) return left.kept(Lookup::by_keys(moved.rows, keys));

  const Inequality& bound = *match.bound;
  const ExprRef low = call(Function::Least, {moved.before, moved.after}, moved.after->type);
  const ExprRef high = call(Function::Greatest, {moved.before, moved.after}, moved.after->type);
  // Where a key gains its first match or loses its last, all rows beyond the threshold cross it.
  Stretch beyond = bound.first_is_above
                       ? Stretch{.from = {high}}
                       : Stretch{.from = {null_of(bound.first->type)}, .to = {low}, .skips_from = true};
  beyond.when = any_of({is_null(moved.before), is_null(moved.after)});
  const PlanRef near =
      left.kept(Lookup::by_keys(moved.rows, keys, {{{bound.first}}, {{.from = {low}, .to = {high}}, beyond}}));
  tests.push_back(
      differ(is_true(bound.test(bound.first, moved.before)), is_true(bound.test(bound.first, moved.after))));
  return join(JoinKind::Semi, near, moved.rows, all_of(tests));
}

}  // namespace

PlanRef witnesses(const SimpleMatch& match, const Delta& right, const PlanRef& left) {
  return witnesses_by(match.keys, match.bound, right, left);
}

Affected affected_tests(const SimpleMatch& match, const Delta& left, const Delta& right) {
  const PlanRef kept = spool(crossed_rows(match, left, right));
  return {kept, spool(witnesses(match, right, stack({left.change, kept}, left.after->columns)))};
}

}  // namespace firn::delta
