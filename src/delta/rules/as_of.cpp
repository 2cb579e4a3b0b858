// A left row's match is its nearest kept right row or a changed one. A changed right row can be the match only of the
// left rows from it up to the next kept right row.
#include "delta/rules/as_of.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns, for each row of `source`, the first kept right row of its stretch. In each key, `first` reads `source` and
/// `second` reads `right`.
PlanRef nearest(const SimpleMatch& match, const Delta& right, const PlanRef& source, std::vector<Equality> keys,
                const Stretch& stretch) {
  for (Equality& key : keys) key.first.swap(key.second);
  const SeekRequest request{{{match.bound.value().second}}, {stretch}};
  return spool(
      right.kept(Lookup::by_keys(filter(source, is_not_null(stretch.from.front())), std::move(keys), request)));
}

PlanRef reached_rows(const SimpleMatch& match, const Delta& left, const Delta& right) {
  const Inequality& bound = match.bound.value();
  const bool backward = !bound.first_is_above;
  const ExprRef& time = bound.second;
  std::vector<Equality> own_keys = match.keys;
  for (Equality& key : own_keys) key.first = key.second;
  const Copy next(nearest(match, right, right.change, own_keys,
                          {.backward = backward, .from = {time}, .skips_from = true, .count = integer(1)}));
  const ExprRef end = replace_columns(time, next.replacements);
  Exprs is_next;
  for (const Equality& key : own_keys)
    is_next.push_back(Equality{key.first, replace_columns(key.second, next.replacements), key.null_safe}.test());
  is_next.push_back(compare(backward ? Function::Greater : Function::Less, time, end));
  const Assignment is_found = assign(boolean(true));
  const PlanRef spans =
      join(JoinKind::AsOf, filter(right.change, is_not_null(time)), extend(next.plan, {is_found}), all_of(is_next));
  const ExprRef is_last = is_null(ref(is_found.column));
  const SeekRequest request{{{bound.first}},
                            {{.backward = backward, .from = {time}, .to = {end}, .when = negation(is_last)},
                             {.backward = backward, .from = {time}, .when = is_last}}};
  return left.kept(Lookup::by_keys(spool(spans), match.keys, request));
}

}  // namespace

Affected affected_as_of(const SimpleMatch& match, const Delta& left, const Delta& right) {
  const Inequality& bound = match.bound.value();
  const PlanRef kept = spool(reached_rows(match, left, right));
  const Stretch stretch{
      .backward = bound.first_is_above, .from = {bound.first}, .skips_from = bound.is_strict, .count = integer(1)};
  return {kept, nearest(match, right, stack({left.change, kept}, left.after->columns), match.keys, stretch)};
}

}  // namespace firn::delta
