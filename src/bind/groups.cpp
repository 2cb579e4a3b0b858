#include "bind/groups.h"

#include <fmt/core.h>

#include "base/error.h"
#include "bind/from/instants.h"
#include "bind/functions/lowering.h"
#include "plan/traverse.h"

namespace firn::bind {
namespace {

plan::ExprRef number(std::size_t value) { return plan::integer(static_cast<std::int64_t>(value)); }

using ColumnMap = std::map<plan::ColumnId, plan::Column>;

plan::AggregateCall moved_to(plan::AggregateCall call, const ColumnMap& columns) {
  for (plan::ExprRef& arg : call.args) {
    if (const auto* source = arg->as<plan::ColumnRef>()) arg = plan::ref(columns.at(source->id));
  }
  for (plan::SortKey& key : call.order) key.column = columns.at(key.column.id);
  return call;
}

/// Returns the operands that follow `start` in `chain`, if the chain begins with it. Chains are flat, so `a || b || c`
/// has no node for `a || b`.
plan::Exprs operands_after(const plan::ExprRef& start, const plan::ExprRef& chain) {
  for (const plan::Function function : {plan::Function::And, plan::Function::Or, plan::Function::Concat}) {
    const plan::Call* head = start->call_of(function);
    const plan::Call* whole = chain->call_of(function);
    if (head == nullptr || whole == nullptr) continue;
    const auto [unmatched, rest] = std::ranges::mismatch(head->args, whole->args, plan::equal);
    if (unmatched == head->args.end()) return {rest, whole->args.end()};
  }
  return {};
}

}  // namespace

Groups::Groups(const Source& input)
    : source_(input), source_ids_(plan::ids_of(input.plan->columns)), inputs_(source_ids_) {}

plan::ExprRef Groups::add(plan::AggregateCall call) {
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    if (same_call(calls_[i], call)) return plan::ref(results_[i]);
  }
  results_.push_back(plan::Column::fresh(call.type));
  result_ids_.insert(results_.back().id);
  calls_.push_back(std::move(call));
  return plan::ref(results_.back());
}

plan::ExprRef Groups::grouping(plan::Exprs args, Location location) {
  for (const Grouping& known : groupings_) {
    if (std::ranges::equal(known.args, args, plan::equal)) return plan::ref(known.result);
  }
  groupings_.push_back({std::move(args), plan::Column::fresh(Type::counter()), location});
  result_ids_.insert(groupings_.back().result.id);
  return plan::ref(groupings_.back().result);
}

void Groups::group_by(const std::vector<plan::Exprs>& sets) {
  grouped_ = true;
  sets_.assign(sets.size(), {});
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const plan::ExprRef& expr : sets[i]) {
      const std::size_t index = key_index(expr).value_or(keys_.size());
      sets_[i].insert(index);
      if (index < keys_.size()) continue;
      const plan::Column column = input(as_key(expr));
      const plan::Column output = has_several_sets() ? plan::Column::fresh(column.type) : column;
      plan::Assignment shown{output, plan::ref(output)};
      if (may_have_offset(expr->type)) {
        const plan::ExprRef least =
            add({plan::AggregateFunction::Min, {plan::ref(input(with_offsets(expr)))}, expr->type});
        const plan::ExprRef value = shown_key(shown.expr, least);
        shown = plan::assign(has_several_sets() ? only_if(plan::is_not_null(shown.expr), value) : value);
      }
      keys_.push_back({expr, column, output, shown});
    }
  }
}

std::optional<std::size_t> Groups::key_index(const plan::ExprRef& expr) const {
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    if (plan::equal(keys_[i].expr, expr)) return i;
  }
  return std::nullopt;
}

bool Groups::is_read_by(const plan::ExprRef& expr) const { return plan::reads_any(expr, result_ids_); }

void Groups::alias_key(const std::string& name, const plan::ExprRef& key) {
  const auto index = key_index(key);
  if (!index) return;
  for (const NamedColumn& column : source_.columns) {
    // What reads the column was typed for it, so the key must fit in its place.
    const Type& type = column.column.type;
    const bool fits = type == key->type || (type.kind == TypeKind::Varchar && key->type.kind == type.kind);
    if (column.name != name || !fits || is_key(plan::ref(column.column))) continue;
    aliased_keys_[column.column.id] = plan::ref(keys_[*index].shown.column);
  }
}

plan::ExprRef Groups::replace_keys(const plan::ExprRef& expr) const {
  return plan::substitute(expr, [&](const plan::ExprRef& part) -> plan::ExprRef {
    // A literal inside a call stays one, even if it happens to be a key.
    if (part != expr && part->as<plan::Literal>() != nullptr) return nullptr;
    if (const auto index = key_index(part)) return plan::ref(keys_[*index].shown.column);
    for (const Key& key : keys_) {
      const plan::Exprs rest = operands_after(key.expr, part);
      if (rest.empty()) continue;
      plan::Exprs args{plan::ref(key.output)};
      for (const plan::ExprRef& arg : rest)
        args.push_back(arg->as<plan::Literal>() != nullptr ? arg : replace_keys(arg));
      return plan::call(part->as<plan::Call>()->function, std::move(args), part->type);
    }
    return nullptr;
  });
}

plan::ExprRef Groups::replace_keys_in_subqueries(const plan::ExprRef& expr) const {
  const auto computed_key = [&](const plan::ExprRef& part) -> plan::ExprRef {
    const auto index =
        part->as<plan::Call>() != nullptr && plan::reads_any(part, source_ids_) ? key_index(part) : std::nullopt;
    return index ? plan::ref(keys_[*index].shown.column) : nullptr;
  };
  plan::Rewriter rewrite([&](const plan::PlanRef& node) {
    return plan::map_expressions(node,
                                 [&](const plan::ExprRef& inner) { return plan::substitute(inner, computed_key); });
  });
  return plan::map_subqueries(expr, std::ref(rewrite));
}

plan::ExprRef Groups::lift(const plan::ExprRef& expr, Location location) const {
  plan::ExprRef lifted = replace_keys_in_subqueries(replace_keys(expr));
  plan::ColumnSet grouped;
  std::map<plan::ColumnId, plan::ExprRef> moved = aliased_keys_;
  for (const Key& key : keys_) {
    grouped.insert(key.output.id);
    const auto* source = key.expr->as<plan::ColumnRef>();
    if (key.input != key.output) moved[key.input.id] = plan::ref(key.output);
    if (source != nullptr && key.shown.column != key.output) moved[source->id] = plan::ref(key.shown.column);
  }
  if (!moved.empty()) lifted = plan::replace_columns(lifted, moved);

  for (const plan::ColumnId id : plan::columns_read(lifted)) {
    if (!source_ids_.contains(id) || grouped.contains(id)) continue;
    const auto column = std::ranges::find_if(source_.columns, [&](const auto& named) { return named.column.id == id; });
    throw compilation_error(
        errc::kNotGrouped,
        fmt::format("[{}] is not a valid group by expression: it is neither an aggregate nor in the "
                    "group by clause.",
                    display(*column)),
        location);
  }
  return lifted;
}

plan::PlanRef Groups::build(const plan::PlanRef& rows) const {
  plan::PlanRef groups = inputs_.add_to(rows);
  if (has_several_sets()) {
    groups = build_sets(groups);
  } else if (keys_.empty() && calls_.empty()) {
    groups = plan::single_row();
  } else {
    plan::Columns keys;
    for (const Key& key : keys_) keys.push_back(key.input);
    groups = plan::aggregate(groups, keys, calls_, results_);
  }
  plan::Assignments derived;
  for (const Grouping& grouping : groupings_) derived.push_back({grouping.result, grouping_value(grouping)});
  for (const Key& key : keys_) {
    if (key.shown.column != key.output) derived.push_back(key.shown);
  }
  return plan::extend(groups, derived);
}

// The sets that have keys share one aggregate. An empty set gives a row even for no input, so it gets its own.
plan::PlanRef Groups::build_sets(const plan::PlanRef& rows) const {
  std::vector<std::vector<std::size_t>> branches(1);
  for (std::size_t i = 0; i < sets_.size(); ++i) {
    (sets_[i].empty() ? branches.emplace_back() : branches.front()).push_back(i);
  }
  if (branches.front().empty()) branches.erase(branches.begin());

  const bool share = branches.size() > 1 && plan::outer_columns(rows).empty();
  std::vector<plan::PlanRef> parts;
  parts.reserve(branches.size());
  for (const auto& numbers : branches) {
    parts.push_back(build_branch(share ? plan::shared(rows) : rows, rows->columns, numbers));
  }
  plan::Columns columns{set_number_};
  for (const Key& key : keys_) columns.push_back(key.output);
  return plan::union_all(std::move(parts), plan::merge(columns, results_));
}

plan::PlanRef Groups::build_branch(plan::PlanRef rows, const plan::Columns& original,
                                   const std::vector<std::size_t>& numbers) const {
  ColumnMap copies;
  for (std::size_t i = 0; i < original.size(); ++i) copies[original[i].id] = rows->columns[i];
  std::vector<plan::AggregateCall> calls;
  for (const plan::AggregateCall& call : calls_) calls.push_back(moved_to(call, copies));

  if (sets_[numbers.front()].empty()) {
    plan::Assignments outputs{plan::assign(number(numbers.front()))};
    for (const Key& key : keys_) outputs.push_back(plan::assign(plan::null_of(key.output.type)));
    rows = calls.empty() ? plan::single_row() : plan::aggregate(rows, {}, calls);
    for (const plan::Column& result : rows->columns) outputs.push_back({result, plan::ref(result)});
    return plan::project(rows, outputs);
  }

  const plan::Column set_number = plan::Column::fresh(Type::counter());
  std::vector<plan::Exprs> set_rows;
  set_rows.reserve(numbers.size());
  for (const std::size_t set : numbers) set_rows.push_back({number(set)});
  rows = plan::join(plan::JoinKind::Inner, rows, plan::values(set_rows, {set_number}), plan::boolean(true));

  plan::Assignments masked;
  plan::Columns keys{set_number};
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    plan::Exprs member{plan::ref(set_number)};
    for (const std::size_t set : numbers) {
      if (sets_[set].contains(k)) member.push_back(number(set));
    }
    const plan::ExprRef value = plan::ref(copies.at(keys_[k].input.id));
    const bool always = member.size() > numbers.size();
    const plan::ExprRef in_set = plan::call(plan::Function::In, std::move(member), Type::boolean());
    masked.push_back(plan::assign(always ? value : plan::if_else(in_set, value, plan::null_of(value->type))));
    keys.push_back(masked.back().column);
  }
  return plan::aggregate(plan::extend(rows, masked), keys, calls);
}

plan::ExprRef Groups::grouping_value(const Grouping& grouping) const {
  std::vector<std::size_t> masks(sets_.size());
  for (const plan::ExprRef& arg : grouping.args) {
    const auto index = key_index(arg);
    if (!index) {
      throw compilation_error(errc::kNotGrouped, "The arguments of GROUPING must be in the group by clause.",
                              grouping.location);
    }
    for (std::size_t i = 0; i < sets_.size(); ++i) masks[i] = (masks[i] * 2) + (sets_[i].contains(*index) ? 0 : 1);
  }
  plan::Exprs branches;
  for (std::size_t i = 0; i + 1 < masks.size(); ++i) {
    branches.push_back(plan::compare(plan::Function::Equal, plan::ref(set_number_), number(i)));
    branches.push_back(number(masks[i]));
  }
  branches.push_back(number(masks.back()));
  return branches.size() == 1 ? branches.front() : plan::call(plan::Function::Case, branches, Type::counter());
}

}  // namespace firn::bind
