#include "plan/traverse.h"

#include <algorithm>

#include "base/overloaded.h"
#include "plan/build.h"
#include "plan/variables.h"
#include "types/calendar.h"

namespace firn::plan {
namespace {

using Plans = std::vector<PlanRef>;

PlanRef rebuild_project(const Plan& plan, PlanRef input, const Exprs& exprs) {
  Assignments assignments;
  for (std::size_t i = 0; i < exprs.size(); ++i) assignments.push_back({plan.columns[i], exprs[i]});
  return project(std::move(input), assignments);
}

PlanRef with_inputs(const PlanRef& plan, const Plans& old, Plans in) {
  // Where columns match by position, an input must not gain any.
  const auto trimmed = [&](std::size_t i) { return keep(in[i], old[i]->columns); };
  return std::visit(
      Overloaded{
          [&](const Scan&) { return plan; }, [&](const Values&) { return plan; }, [&](const Series&) { return plan; },
          [&](const FileScan&) { return plan; }, [&](const Recurrence&) { return plan; },
          [&](const Filter& n) { return filter(in[0], n.predicate); },
          [&](const Project& n) { return rebuild_project(*plan, in[0], n.exprs); },
          [&](const Join& n) { return join_like(*plan, in[0], in[1], n.on); },
          [&](const Aggregate& n) { return aggregate(in[0], n.keys, n.calls, last_columns(plan, n.calls.size())); },
          [&](const Window& n) { return window(in[0], n.partition, n.calls, last_columns(plan, n.calls.size())); },
          [&](const UnionAll&) {
            for (std::size_t i = 0; i < in.size(); ++i) in[i] = trimmed(i);
            return union_all(in, plan->columns);
          },
          [&](const Sort& n) { return sort(in[0], n.order); },
          [&](const Limit& n) { return limit(in[0], n.order, n.count, n.offset); },
          [&](Flatten n) {
            n.input = in[0];
            return flatten(std::move(n), last_columns(plan, Flatten::PartCount));
          },
          [&](const Shared&) { return make(Shared{trimmed(0)}, plan->columns); },
          [&](const Recursive& n) { return make(Recursive{n.id, trimmed(0), trimmed(1)}, plan->columns); },
          [&](const Spool&) { return spool(in[0]); }, [&](const Barrier&) { return barrier(in[0]); }},
      plan->node);
}

void for_each_subquery(const ExprRef& expr, const std::function<void(const PlanRef&)>& visit) {
  if (const auto* node = expr->as<Subquery>()) visit(node->plan);
  for (const ExprRef& child : children(*expr)) for_each_subquery(child, visit);
}

void walk(const PlanRef& plan, std::set<const Plan*>& seen, const std::function<void(const PlanRef&)>& visit) {
  if (!seen.insert(plan.get()).second) return;
  const auto descend = [&](const PlanRef& below) { walk(below, seen, visit); };
  std::ranges::for_each(inputs(*plan), descend);
  for (const ExprRef& expr : expressions(*plan)) for_each_subquery(expr, descend);
  visit(plan);
}

void collect(const ExprRef& expr, ColumnSet& read) {
  if (const auto* column = expr->as<ColumnRef>()) read.insert(column->id);
  if (const auto* node = expr->as<Subquery>()) read.merge(outer_columns(node->plan));
  for (const ExprRef& child : children(*expr)) collect(child, read);
}

void collect(const Ordering& order, ColumnSet& read) {
  for (const SortKey& key : order) read.insert(key.column.id);
}

void collect(const AggregateCall& call, ColumnSet& read) {
  for (const ExprRef& arg : call.args) collect(arg, read);
  collect(call.order, read);
}

bool is_volatile_call(const Expr& expr) {
  const auto* node = expr.as<Call>();
  return node != nullptr && behaviour_of(node->function) == Behaviour::Volatile;
}

bool fails_by_itself(const Expr& expr) {
  const auto* node = expr.as<Call>();
  if (node == nullptr || behaviour_of(node->function) == Behaviour::Total) return false;
  switch (node->function) {
    case Function::Cast:
      return !is_widening(node->args.front()->type, expr.type);
    case Function::Add:
    case Function::Subtract:
    case Function::Multiply:
      return false;
    case Function::AddTime: {
      // A short step fails only tens of thousands of years from now, which is overflow too.
      const std::int64_t most = whole_number(node->args[0]) == static_cast<int>(DatePart::Year) ? 1'000 : 100'000;
      return std::abs(whole_number(node->args[1]).value_or(kEndlessRows)) > most;
    }
    case Function::Divide: {
      const auto* divisor = node->args[1]->as<Literal>();
      return divisor == nullptr || divisor->value == Value(Int128{0}) || divisor->value == Value(0.0);
    }
    default:
      return true;
  }
}

}  // namespace

std::vector<PlanRef> inputs(const Plan& plan) {
  return std::visit(
      Overloaded{[](const Scan&) { return Plans{}; }, [](const Values&) { return Plans{}; },
                 [](const Series&) { return Plans{}; }, [](const FileScan&) { return Plans{}; },
                 [](const Recurrence&) { return Plans{}; }, [](const Filter& n) { return Plans{n.input}; },
                 [](const Project& n) { return Plans{n.input}; }, [](const Join& n) { return Plans{n.left, n.right}; },
                 [](const Aggregate& n) { return Plans{n.input}; }, [](const Window& n) { return Plans{n.input}; },
                 [](const UnionAll& n) { return n.inputs; }, [](const Sort& n) { return Plans{n.input}; },
                 [](const Limit& n) { return Plans{n.input}; }, [](const Flatten& n) { return Plans{n.input}; },
                 [](const Shared& n) { return Plans{n.definition}; },
                 [](const Recursive& n) { return Plans{n.anchor, n.step}; },
                 [](const Spool& n) { return Plans{n.input}; }, [](const Barrier& n) { return Plans{n.input}; }},
      plan.node);
}

PlanRef map_inputs(const PlanRef& plan, const PlanMap& replace) {
  const Plans old = inputs(*plan);
  Plans replaced;
  for (const PlanRef& input : old) replaced.push_back(replace(input));
  return replaced == old ? plan : with_inputs(plan, old, std::move(replaced));
}

Exprs expressions(const Plan& plan) {
  if (const auto* node = plan.as<Filter>()) return {node->predicate};
  if (const auto* node = plan.as<Project>()) return node->exprs;
  if (const auto* node = plan.as<Join>()) return {node->on};
  Exprs cells;
  if (const auto* node = plan.as<Values>()) {
    for (const Exprs& row : node->rows) cells.insert(cells.end(), row.begin(), row.end());
  }
  return cells;
}

PlanRef map_expressions(const PlanRef& plan, const ExprMap& replace) {
  const Exprs old = expressions(*plan);
  Exprs exprs;
  for (const ExprRef& expr : old) exprs.push_back(replace(expr));
  if (exprs == old) return plan;
  if (const auto* node = plan->as<Filter>()) return filter(node->input, exprs.front());
  if (const auto* node = plan->as<Project>()) return rebuild_project(*plan, node->input, exprs);
  if (const auto* node = plan->as<Join>()) return join_like(*plan, node->left, node->right, exprs[0]);
  std::vector<Exprs> rows;
  const auto width = std::ssize(plan->columns);
  for (auto cell = exprs.begin(); cell != exprs.end(); cell += width) rows.emplace_back(cell, cell + width);
  return values(std::move(rows), plan->columns);
}

ExprRef map_subqueries(const ExprRef& expr, const PlanMap& replace) {
  if (!has_subquery(expr)) return expr;
  return substitute(expr, [&](const ExprRef& part) -> ExprRef {
    const auto* node = part->as<Subquery>();
    if (node == nullptr) return nullptr;
    Subquery copy = *node;
    copy.plan = keep(replace(node->plan), node->plan->columns);
    for (ExprRef& operand : copy.operands) operand = map_subqueries(operand, replace);
    if (copy.plan == node->plan && copy.operands == node->operands) return part;
    return std::make_shared<const Expr>(Expr{std::move(copy), part->type, part->origin});
  });
}

void for_each_node(const PlanRef& plan, const std::function<void(const PlanRef&)>& visit) {
  std::set<const Plan*> seen;
  walk(plan, seen, visit);
}

bool any_node(const PlanRef& plan, const std::function<bool(const Plan&)>& test) {
  bool found = false;
  for_each_node(plan, [&](const PlanRef& node) { found = found || test(*node); });
  return found;
}

PlanRef Rewriter::operator()(const PlanRef& plan) {
  if (const auto found = done_.find(plan); found != done_.end()) return found->second;
  if (const auto* use = plan->as<Shared>()) {
    // The definition is trimmed here, once, so that all uses still point to the same one.
    PlanRef definition = keep((*this)(use->definition), use->definition->columns);
    done_[use->definition] = std::move(definition);
  }
  const PlanMap self = std::ref(*this);
  PlanRef node = map_expressions(map_inputs(plan, self), [&](const ExprRef& e) { return map_subqueries(e, self); });
  return done_[plan] = rule_(node);
}

ColumnSet ids_of(const Columns& columns) {
  ColumnSet ids;
  for (const Column& column : columns) ids.insert(column.id);
  return ids;
}

ColumnSet columns_read(const ExprRef& expr) {
  ColumnSet read;
  collect(expr, read);
  return read;
}

ColumnSet columns_read(const Plan& plan) {
  ColumnSet read;
  for (const ExprRef& expr : expressions(plan)) collect(expr, read);
  if (const auto* node = plan.as<Aggregate>()) {
    read = ids_of(node->keys);
    for (const AggregateCall& call : node->calls) collect(call, read);
  }
  if (const auto* node = plan.as<Window>()) {
    read = ids_of(node->partition);
    for (const WindowCall& call : node->calls) {
      collect(call.call, read);
      collect(call.order, read);
    }
  }
  if (const auto* node = plan.as<Sort>()) collect(node->order, read);
  if (const auto* node = plan.as<Limit>()) collect(node->order, read);
  if (const auto* node = plan.as<Flatten>()) read.insert(node->value.id);
  return read;
}

ColumnSet outer_columns(const PlanRef& plan) {
  if (plan->as<Shared>() != nullptr || plan->as<Spool>() != nullptr) return {};
  ColumnSet read = columns_read(*plan);
  const Plans below = inputs(*plan);
  for (const PlanRef& input : below) read.merge(outer_columns(input));
  for (const PlanRef& input : below) {
    for (const Column& column : input->columns) read.erase(column.id);
  }
  return read;
}

bool reads_only(const ExprRef& expr, const ColumnSet& columns) {
  return std::ranges::includes(columns, columns_read(expr));
}

bool reads_any(const ExprRef& expr, const ColumnSet& columns) {
  return std::ranges::any_of(columns_read(expr), [&](ColumnId id) { return columns.contains(id); });
}

ExprRef replace_columns(const ExprRef& expr, const std::map<ColumnId, ExprRef>& replacements) {
  const ExprMap shallow = [&](const ExprRef& whole) {
    return substitute(whole, [&](const ExprRef& part) -> ExprRef {
      const auto* column = part->as<ColumnRef>();
      const auto found = column != nullptr ? replacements.find(column->id) : replacements.end();
      return found == replacements.end() ? nullptr : found->second;
    });
  };
  Rewriter inside([&](const PlanRef& node) { return map_expressions(node, shallow); });
  return shallow(map_subqueries(expr, std::ref(inside)));
}

bool spans_partition(const WindowCall& call) {
  const auto reaches = [&](const Frame::Bound& bound, Frame::Edge end) {
    return bound.edge == end || (call.order.empty() && !call.frame->rows);
  };
  return call.frame && reaches(call.frame->start, Frame::Edge::UnboundedPreceding) &&
         reaches(call.frame->end, Frame::Edge::UnboundedFollowing);
}

std::optional<std::int64_t> whole_number(const ExprRef& expr) {
  const auto* literal = expr->as<Literal>();
  const Int128* value =
      literal != nullptr && expr->type.kind == TypeKind::Number ? std::get_if<Int128>(&literal->value) : nullptr;
  if (value == nullptr || expr->type.scale != 0) return std::nullopt;
  return static_cast<std::int64_t>(std::clamp<Int128>(*value, -kEndlessRows, kEndlessRows));
}

bool has_subquery(const ExprRef& expr) {
  return contains(expr, [](const Expr& part) { return part.as<Subquery>() != nullptr; });
}

bool calls_user_code(const ExprRef& expr) {
  return contains(
      expr, [](const Expr& part) { return part.as<Call>() != nullptr && is_user_call(part.as<Call>()->function); });
}

bool is_volatile(const ExprRef& expr) {
  return contains(expr, [](const Expr& part) {
    const auto* node = part.as<Subquery>();
    return node != nullptr ? is_volatile(node->plan) : is_volatile_call(part);
  });
}

bool is_volatile(const PlanRef& plan) {
  // This walk enters subqueries itself. To enter them again would double the time with each level.
  return any_node(plan, [](const Plan& node) {
    return std::ranges::any_of(expressions(node), [](const ExprRef& expr) { return contains(expr, is_volatile_call); });
  });
}

bool is_widening(const Type& from, const Type& to) {
  if (from.kind == TypeKind::Null || from == to) return true;
  if (from.kind == TypeKind::Number && to.kind == TypeKind::Number) {
    return to.scale >= from.scale && leading_digits(to) >= leading_digits(from);
  }
  if (from.kind == TypeKind::Varchar && to.kind == TypeKind::Varchar) return to.length >= from.length;
  if (from.kind == TypeKind::Number) return to.kind == TypeKind::Float;
  const auto is_calendar = [](const Type& type) { return type.kind == TypeKind::Date || type.is_timestamp(); };
  return is_calendar(from) && is_calendar(to);
}

bool can_fail(const ExprRef& expr) {
  return contains(expr, [](const Expr& part) {
    const auto varies = [](const ExprRef& arg) { return !columns_read(arg).empty() || has_free_variable(arg); };
    if (part.as<Subquery>() != nullptr || part.call_of(Function::Fail) != nullptr) return true;
    return fails_by_itself(part) && std::ranges::any_of(children(part), varies);
  });
}

}  // namespace firn::plan
