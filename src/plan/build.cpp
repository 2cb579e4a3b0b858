#include "plan/build.h"

#include <algorithm>
#include <utility>

namespace firn::plan {
namespace {

Columns concat(Columns first, const Columns& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Simplifies a join of which one side is empty.
PlanRef degenerate_join(JoinKind kind, const PlanRef& left, const PlanRef& right, Columns columns) {
  if (is_empty(left)) {
    return kind == JoinKind::Full ? keep(pad(right, left->columns), columns) : empty(std::move(columns));
  }
  if (kind == JoinKind::Anti) return left;
  if (kind == JoinKind::Inner || kind == JoinKind::Semi) return empty(std::move(columns));
  return pad(left, right->columns);
}

}  // namespace

Assignment assign(ExprRef expr) { return {Column::fresh(expr->type), std::move(expr)}; }

Columns fresh_like(const Columns& columns) {
  Columns fresh;
  for (const Column& column : columns) fresh.push_back(Column::fresh(column.type));
  return fresh;
}

Columns merge(Columns first, const Columns& second) {
  constexpr std::size_t kMostSearched = 32;
  if (second.size() <= kMostSearched) {
    for (const Column& column : second) {
      if (std::ranges::find(first, column) == first.end()) first.push_back(column);
    }
    return first;
  }
  ColumnSet known;
  for (const Column& column : first) known.insert(column.id);
  std::ranges::copy_if(second, std::back_inserter(first), [&](const Column& c) { return known.insert(c.id).second; });
  return first;
}

Columns last_columns(const PlanRef& plan, std::size_t count) {
  return {plan->columns.end() - static_cast<std::ptrdiff_t>(count), plan->columns.end()};
}

PlanRef empty(Columns columns) { return values({}, std::move(columns)); }

bool is_empty(const PlanRef& plan) {
  const auto* node = plan->as<Values>();
  return node != nullptr && node->rows.empty();
}

PlanRef single_row() { return values({Exprs{}}, {}); }

PlanRef values(std::vector<Exprs> rows, Columns columns) { return make(Values{std::move(rows)}, std::move(columns)); }

PlanRef filter(PlanRef input, const ExprRef& predicate) {
  if (is_empty(input) || is_constant(predicate, true)) return input;
  Columns columns = input->columns;
  if (is_constant(predicate, false)) return empty(std::move(columns));
  return make(Filter{std::move(input), predicate}, std::move(columns));
}

PlanRef project(PlanRef input, const Assignments& assignments) {
  Columns columns;
  Exprs exprs;
  bool passes_through = true;
  for (const auto& [column, expr] : assignments) {
    const auto* source = expr->as<ColumnRef>();
    passes_through = passes_through && source != nullptr && source->id == column.id;
    columns.push_back(column);
    exprs.push_back(expr);
  }
  if (passes_through && columns == input->columns) return input;
  if (is_empty(input)) return empty(std::move(columns));
  return make(Project{std::move(input), std::move(exprs)}, std::move(columns));
}

PlanRef keep(PlanRef input, const Columns& columns) {
  Assignments assignments;
  for (const Column& column : columns) assignments.push_back({column, ref(column)});
  return project(std::move(input), assignments);
}

PlanRef extend(PlanRef input, const Assignments& assignments) {
  Assignments all;
  for (const Column& column : input->columns) all.push_back({column, ref(column)});
  all.insert(all.end(), assignments.begin(), assignments.end());
  return project(std::move(input), all);
}

PlanRef pad(PlanRef input, const Columns& missing) {
  Assignments nulls;
  for (const Column& column : missing) nulls.push_back({column, null_of(column.type)});
  return extend(std::move(input), nulls);
}

PlanRef rename(PlanRef input, const Columns& columns) {
  Assignments assignments;
  for (std::size_t i = 0; i < columns.size(); ++i) assignments.push_back({columns[i], ref(input->columns.at(i))});
  return project(std::move(input), assignments);
}

PlanRef join(JoinKind kind, PlanRef left, PlanRef right, ExprRef on) {
  const bool filters = kind == JoinKind::Semi || kind == JoinKind::Anti;
  Columns columns = filters ? left->columns : concat(left->columns, right->columns);
  if (is_empty(left) || is_empty(right)) return degenerate_join(kind, left, right, std::move(columns));
  return make(Join{kind, std::move(left), std::move(right), std::move(on)}, std::move(columns));
}

PlanRef seek_join(PlanRef left, PlanRef right, ExprRef on, Seek seek) {
  Columns columns = left->columns;
  if (is_empty(left) || is_empty(right)) return empty(std::move(columns));
  return make(Join{JoinKind::Semi, std::move(left), std::move(right), std::move(on),
                   std::make_shared<const Seek>(std::move(seek))},
              std::move(columns));
}

PlanRef mark_join(PlanRef left, PlanRef right, ExprRef on, const Column& mark) {
  if (is_empty(left) || is_empty(right)) return extend(std::move(left), {{mark, boolean(false)}});
  Columns columns = concat(left->columns, {mark});
  return make(Join{JoinKind::Mark, std::move(left), std::move(right), std::move(on)}, std::move(columns));
}

PlanRef join_like(const Plan& original, PlanRef left, PlanRef right, ExprRef on) {
  const auto& node = std::get<Join>(original.node);
  if (node.seek) return seek_join(std::move(left), std::move(right), std::move(on), *node.seek);
  const JoinKind kind = node.kind;
  return kind == JoinKind::Mark ? mark_join(std::move(left), std::move(right), std::move(on), original.columns.back())
                                : join(kind, std::move(left), std::move(right), std::move(on));
}

PlanRef aggregate(PlanRef input, Columns keys, std::vector<AggregateCall> calls, Columns results) {
  while (results.size() < calls.size()) results.push_back(Column::fresh(calls[results.size()].type));
  Columns columns = concat(keys, results);
  if (is_empty(input) && !keys.empty()) return empty(std::move(columns));
  return make(Aggregate{std::move(input), std::move(keys), std::move(calls)}, std::move(columns));
}

PlanRef distinct(PlanRef input, Columns keys) { return aggregate(std::move(input), std::move(keys), {}); }

PlanRef window(PlanRef input, Columns partition, std::vector<WindowCall> calls, Columns results) {
  if (calls.empty()) return input;
  while (results.size() < calls.size()) results.push_back(Column::fresh(calls[results.size()].call.type));
  Columns columns = concat(input->columns, results);
  if (is_empty(input)) return empty(std::move(columns));
  return make(Window{std::move(input), std::move(partition), std::move(calls)}, std::move(columns));
}

PlanRef number_rows(PlanRef input, Columns partition, Ordering order) {
  return window(std::move(input), std::move(partition),
                {{{AggregateFunction::RowNumber, {}, Type::counter()}, std::move(order)}});
}

PlanRef union_all(std::vector<PlanRef> inputs, Columns columns) {
  std::erase_if(inputs, is_empty);
  if (inputs.empty()) return empty(std::move(columns));
  if (inputs.size() == 1) return rename(inputs.front(), columns);
  return make(UnionAll{std::move(inputs)}, std::move(columns));
}

PlanRef sort(PlanRef input, Ordering order) {
  if (is_empty(input) || order.empty()) return input;
  Columns columns = input->columns;
  return make(Sort{std::move(input), std::move(order)}, std::move(columns));
}

PlanRef limit(PlanRef input, Ordering order, std::optional<std::int64_t> count, std::int64_t offset) {
  if (is_empty(input)) return input;
  Columns columns = input->columns;
  return make(Limit{std::move(input), std::move(order), count, offset}, std::move(columns));
}

PlanRef flatten(Flatten node, Columns parts) {
  if (parts.empty()) {
    for (const Type& type :
         {Type::varchar(), Type::varchar(), Type::number(), Type::variant(), Type::variant(), Type::counter()}) {
      parts.push_back(Column::fresh(type));
    }
  }
  Columns columns = concat(node.input->columns, parts);
  if (is_empty(node.input)) return empty(std::move(columns));
  return make(std::move(node), std::move(columns));
}

PlanRef shared(PlanRef definition) {
  Columns columns = fresh_like(definition->columns);
  return make(Shared{std::move(definition)}, std::move(columns));
}

PlanRef spool(PlanRef input) {
  if (is_empty(input) || input->as<Spool>() != nullptr) return input;
  Columns columns = input->columns;
  return make(Spool{std::move(input)}, std::move(columns));
}

PlanRef barrier(PlanRef input) {
  if (is_empty(input)) return input;
  Columns columns = input->columns;
  return make(Barrier{std::move(input)}, std::move(columns));
}

PlanRef scan_knowing(const PlanRef& scan, const std::map<FieldId, ExprRef>& known) {
  if (known.empty()) return scan;
  Scan narrowed = std::get<Scan>(scan->node);
  Columns read;
  Assignments assignments;
  for (const FieldId field : std::exchange(narrowed.fields, {})) {
    const Column& column = scan->columns[assignments.size()];
    const auto value = known.find(field);
    assignments.push_back({column, value != known.end() ? value->second : ref(column)});
    if (value != known.end()) continue;
    narrowed.fields.push_back(field);
    read.push_back(column);
  }
  return project(make(std::move(narrowed), std::move(read)), assignments);
}

AggregateCall count_rows() { return {AggregateFunction::Count, {}, Type::counter()}; }

}  // namespace firn::plan
