#include "delta/by_value.h"

#include "delta/relational.h"

namespace firn::delta {

using namespace plan;

namespace {

Columns compared(const PlanRef& stored) { return {stored->columns.begin(), stored->columns.end() - 1}; }

/// Returns the values that `fresh` has more or less often than `stored`, and by how many. Both have `columns` by id.
PlanRef surplus(const PlanRef& stored, const PlanRef& fresh, const Columns& columns) {
  const Column weight = Column::fresh(Type::counter());
  const PlanRef both =
      stack({extend(stored, {{weight, integer(-1)}}), extend(fresh, {{weight, integer(1)}})}, merge(columns, {weight}));
  const PlanRef totals = aggregate(both, columns, {{AggregateFunction::Sum, {ref(weight)}, weight.type}});
  return spool(filter(totals, compare(Function::NotEqual, ref(totals->columns.back()), integer(0))));
}

/// The rows that one side has and the other lacks.
struct Unmatched {
  PlanRef missing, extra;

  /// If `numbers` is set, `missing` has each row's position in `fresh` as a last column. If `old` is set, `fresh`
  /// replaces only those rows of `stored`.
  Unmatched(const PlanRef& stored, const PlanRef& fresh, bool numbers = false, const PlanRef& old = nullptr) {
    const Columns columns = compared(stored);
    const PlanRef rows = spool(numbers ? number_rows(rename(fresh, columns), {}) : rename(fresh, columns));
    const Copy net(surplus(old ? rename(old, columns) : stored, rows, columns));
    const ExprRef more = ref(net.plan->columns.back());
    const auto take = [&](const PlanRef& side, const ExprRef& count) {
      const PlanRef wanted = filter(net.plan, compare(Function::Greater, count, integer(0)));
      const PlanRef copies = number_rows(join(JoinKind::Inner, side, wanted, net.same(columns)), columns);
      return keep(filter(copies, compare(Function::LessEqual, ref(copies->columns.back()), count)), side->columns);
    };
    missing = take(rows, more);
    extra = take(stored, call(Function::Subtract, {integer(0), more}, more->type));
  }
};

/// Whether two floats differ by no more than sums taken in another order may.
ExprRef close(const ExprRef& a, const ExprRef& b) {
  constexpr double kTolerance = 1e-9;
  const Type type = Type::floating();
  const auto magnitude = [&](const ExprRef& x) {
    return if_else(compare(Function::Less, x, literal(0.0, type)),
                   call(Function::Subtract, {literal(0.0, type), x}, type), x);
  };
  const ExprRef allowed =
      call(Function::Multiply,
           {call(Function::Add, {magnitude(a), literal(1.0, type)}, type), literal(kTolerance, type)}, type);
  const ExprRef gap = magnitude(call(Function::Subtract, {a, b}, type));
  return any_of({compare(Function::Same, a, b), compare(Function::Less, gap, allowed)});
}

}  // namespace

Changes change_by_value(const PlanRef& stored, const PlanRef& fresh) {
  return change_by_replacing(stored, nullptr, fresh);
}

Changes change_by_replacing(const PlanRef& stored, const PlanRef& old, const PlanRef& fresh) {
  const Unmatched rows(stored, fresh, false, old);
  const Column& row_id = stored->columns.back();
  const Column stays = Column::fresh(Type::boolean());
  return Changes::by_position(spool(stack(
      {extend(rows.extra, {{stays, boolean(false)}}), extend(pad(rows.missing, {row_id}), {{stays, boolean(true)}})},
      merge({row_id, stays}, compared(stored)))));
}

Changes change_by_key(const PlanRef& stored, const PlanRef& fresh, const Columns& key) {
  const Unmatched rows(stored, fresh, true);
  const Columns columns = compared(stored);
  const Column& row_id = stored->columns.back();
  // Where a key repeats, its rows are paired one to one and the rest stay alone.
  const PlanRef arriving = number_rows(rows.missing, key);
  const Column& number = arriving->columns.back();
  const PlanRef numbered = number_rows(keep(rows.extra, merge(key, {row_id})), key);
  const Copy leaving(numbered);
  const PlanRef pairs =
      join(JoinKind::Full, arriving, leaving.plan,
           all_of({leaving.same(key), compare(Function::Equal, ref(number), leaving[numbered->columns.back()])}));
  const Assignment stays = assign(is_not_null(ref(number)));
  // New rows get their ids in the order in which they came, since that breaks ties.
  const PlanRef in_order = sort(extend(pairs, {stays}), {{rows.missing->columns.back()}});
  return Changes::by_position(spool(keep(in_order, merge({column_of(leaving[row_id]), stays.column}, columns))));
}

PlanRef inherit_row_ids(const PlanRef& stored, const PlanRef& fresh, const Columns& common) {
  const PlanRef old = number_rows(stored, compared(stored));
  const PlanRef rows = number_rows(fresh, common);
  Exprs same{compare(Function::Equal, ref(rows->columns.back()), ref(old->columns.back()))};
  for (std::size_t i = 0; i < common.size(); ++i) {
    same.push_back(compare(Function::Same, ref(common[i]), ref(stored->columns[i])));
  }
  return keep(join(JoinKind::Left, rows, old, all_of(same)), merge({stored->columns.back()}, fresh->columns));
}

PlanRef count_differences(const PlanRef& stored, const PlanRef& fresh) {
  // The rows that are not exactly equal are paired in the order of their floats, and may still be close enough.
  Columns exact;
  Ordering floats;
  for (const Column& column : compared(stored)) {
    if (column.type.kind == TypeKind::Float) {
      floats.push_back({column});
    } else {
      exact.push_back(column);
    }
  }
  const Unmatched rows(stored, fresh);
  const PlanRef missing = number_rows(rows.missing, exact, floats);
  const Column place = missing->columns.back();
  const Copy extra(rename(number_rows(keep(rows.extra, rows.missing->columns), exact, floats), missing->columns));
  Exprs alike{extra.same(merge(exact, {place}))};
  for (const SortKey& key : floats) alike.push_back(close(ref(key.column), extra[key.column]));
  const PlanRef alone = filter(join(JoinKind::Full, missing, extra.plan, all_of(alike)),
                               any_of({is_null(ref(place)), is_null(extra[place])}));
  return aggregate(
      alone, {},
      {{AggregateFunction::Count, {ref(place)}, place.type}, {AggregateFunction::Count, {extra[place]}, place.type}});
}

}  // namespace firn::delta
