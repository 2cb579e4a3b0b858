#include "plan/sharing.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "plan/traverse.h"
#include "plan/variables.h"

namespace firn::plan {
namespace {

using Nodes = std::unordered_set<const Expr*>;

/// A part of up to this many terms is copied, unless it is volatile.
constexpr std::size_t kSmall = 32;
/// The copies of a larger part may add this many terms, if it holds no copies itself.
constexpr std::size_t kMostCopied = 512;
/// An engine's time to plan doubles with each Let in the body of another. One in the value of another costs little.
constexpr int kMostOpenLets = 4;

std::span<const ExprRef> arguments(const ExprRef& expr) {
  const auto* node = expr->as<Call>();
  return node != nullptr ? std::span(node->args) : std::span<const ExprRef>();
}

/// Counts the terms as an engine writes them out.
std::size_t terms_of(const ExprRef& expr) {
  std::size_t terms = 1;
  for (const ExprRef& part : children(*expr)) terms += terms_of(part);
  if (const auto* node = expr->as<Call>(); node != nullptr && repeats_operand(*node))
    terms += terms_of(node->args.front());
  return terms;
}

bool holds_copies(const ExprRef& expr) {
  Nodes seen;
  return contains(expr, [&](const Expr& part) {
    const auto* node = part.as<Call>();
    if (node == nullptr) return false;
    return node->function == Function::Let || !seen.insert(&part).second ||
           (repeats_operand(*node) && node->args.front()->as<Call>() != nullptr);
  });
}

bool nests_subqueries(const ExprRef& expr) {
  return contains(expr, [](const Expr& part) {
    const auto nests = [](const Plan& node) { return std::ranges::any_of(expressions(node), has_subquery); };
    const auto* node = part.as<Subquery>();
    return node != nullptr && (any_node(node->plan, nests) || std::ranges::any_of(node->operands, has_subquery));
  });
}

/// An engine may skip operands of AND and OR where it tests them, and yet evaluate all where it wants their value.
bool may_skip_error(const ExprRef& expr) {
  return (expr->call_of(Function::And) != nullptr || expr->call_of(Function::Or) != nullptr) && can_fail(expr);
}

bool is_tested(const Call& node, std::size_t argument) {
  if (node.function == Function::Case) return argument % 2 == 0 && argument + 1 < node.args.size();
  return node.function == Function::And || node.function == Function::Or;
}

/// Counts how often each part of an expression is an argument.
class Census {
 public:
  Census(const ExprRef& expr, const Nodes& finished) : finished_(finished) { visit(expr); }

  /// Returns the parts that are worth a variable. Those that hold no other come first, since what holds them is often
  /// small once they are bound. Then the larger comes first, and so lies in no other's body.
  [[nodiscard]] Exprs worth_binding() const {
    std::vector<std::pair<std::size_t, ExprRef>> found;
    for (const ExprRef& part : repeated_) {
      if (!as_values_.contains(part.get()) && may_skip_error(part) && !is_volatile(part)) continue;
      const std::size_t terms = terms_of(part);
      const bool multiplies =
          terms > kSmall && ((uses_.at(part.get()) - 1) * terms > kMostCopied || holds_copies(part));
      if ((multiplies || is_volatile(part) || nests_subqueries(part)) && !has_free_variable(part))
        found.emplace_back(terms, part);
    }
    std::ranges::stable_sort(found, [](const auto& a, const auto& b) { return a.first > b.first; });
    Exprs parts;
    Nodes all;
    for (const auto& entry : found) all.insert(parts.emplace_back(entry.second).get());
    const auto holds_no_other = [&](const ExprRef& part) {
      return !contains(part, [&](const Expr& inner) { return &inner != part.get() && all.contains(&inner); });
    };
    std::ranges::stable_partition(parts, holds_no_other);
    return parts;
  }

 private:
  void visit(const ExprRef& expr) {
    const auto* node = expr->as<Call>();
    if (node == nullptr && expr->as<Subquery>() == nullptr) return;
    const std::size_t uses = ++uses_[expr.get()];
    if (uses == 2) repeated_.push_back(expr);
    if (uses > 1 || node == nullptr || finished_.contains(expr.get())) return;
    if (repeats_operand(*node)) visit(node->args.front());
    for (std::size_t i = 0; i < node->args.size(); ++i) {
      const ExprRef& arg = node->args[i];
      if (arg->type.kind == TypeKind::Boolean && !is_tested(*node, i)) as_values_.insert(arg.get());
      visit(arg);
    }
  }

  const Nodes& finished_;
  std::unordered_map<const Expr*, std::size_t> uses_;
  Exprs repeated_;
  /// The conditions whose value some call wants.
  Nodes as_values_;
};

bool has_body(Function function) {
  using enum Function;
  return function == Let || function == Transform || function == KeepWhere || function == Reduce;
}

/// Returns the most bodies that lie inside each other in the expression.
int open_bodies(const ExprRef& expr) {
  int most = 0;
  for (const ExprRef& arg : arguments(expr)) {
    const bool is_body = has_body(expr->as<Call>()->function) && &arg == &arguments(expr).back();
    most = std::max(most, open_bodies(arg) + (is_body ? 1 : 0));
  }
  return most;
}

/// Binds one part, at the lowest call that holds all its uses.
class PartBinder {
 public:
  PartBinder(ExprRef part, ExprRef whole, const Nodes& finished)
      : part_(std::move(part)), whole_(std::move(whole)), finished_(finished), is_volatile_(is_volatile(part_)) {
    mark_holders(whole_);
  }

  /// Returns null if the part had better be copied.
  [[nodiscard]] ExprRef bind() const { return bind_within(whole_, 0); }

 private:
  bool mark_holders(const ExprRef& expr) {
    bool found = holds(expr);
    if (found || finished_.contains(expr.get())) return found;
    for (const ExprRef& arg : arguments(expr)) found = mark_holders(arg) || found;
    if (found) holders_.insert(expr.get());
    return found;
  }

  [[nodiscard]] bool holds(const ExprRef& expr) const { return expr == part_ || holders_.contains(expr.get()); }

  [[nodiscard]] ExprRef replaced(const ExprRef& expr, const ExprRef& replacement) const {
    return substitute(expr, [&](const ExprRef& each) -> ExprRef {
      if (each == part_) return replacement;
      return holds(each) ? nullptr : each;
    });
  }

  /// `open` counts the bodies around the expression.
  [[nodiscard]] ExprRef bind_within(const ExprRef& expr, int open) const {
    const Call& node = std::get<Call>(expr->node);
    const auto holding = [&](const ExprRef& arg) { return holds(arg); };
    const auto holders = std::ranges::count_if(node.args, holding);
    const auto first = std::ranges::find_if(node.args, holding);
    if (holders == 1 && *first != part_) {
      const bool is_body = has_body(node.function) && first + 1 == node.args.end();
      const ExprRef inner = bind_within(*first, open + (is_body ? 1 : 0));
      if (!inner) return nullptr;
      return substitute(expr, [&](const ExprRef& each) -> ExprRef {
        if (each == expr) return nullptr;
        return each == *first ? inner : each;
      });
    }
    // A Let around a whole condition would hide its other conjuncts, which may be a join's keys.
    const bool hides = expr == whole_ && node.function == Function::And && holders < std::ssize(node.args);
    return hides && !is_volatile_ ? nullptr : bind_around(expr, open);
  }

  [[nodiscard]] ExprRef bind_around(const ExprRef& expr, int open) const {
    const Column variable = Column::fresh(part_->type);
    const ExprRef body = replaced(expr, ref(variable));
    if (!is_volatile_ && open + open_bodies(body) >= kMostOpenLets) return nullptr;
    ExprRef guard = evaluates(expr);
    // A copy of a volatile condition might not agree with the original.
    if (guard && is_volatile(guard)) guard = nullptr;
    if (!guard && is_volatile_ && !can_fail(part_)) guard = boolean(true);
    if (!guard) return nullptr;
    const ExprRef value = is_constant(guard, true) ? part_ : if_else(guard, part_, null_of(part_->type));
    const ExprRef let = binding(Function::Let, {value}, {variable}, body, expr->type);
    return expr->origin ? with_origin(let, *expr->origin) : let;
  }

  /// Returns the condition under which the expression evaluates the part, or null if there is none to be had.
  [[nodiscard]] ExprRef evaluates(const ExprRef& expr) const {
    if (expr == part_ || !holds(expr)) return boolean(expr == part_);
    const Call& node = std::get<Call>(expr->node);
    switch (node.function) {
      case Function::Case:
        return evaluates_in_turn(node.args);
      case Function::And:
        return evaluates_until(node.args, negation);
      case Function::Or:
        return evaluates_until(node.args, std::identity());
      case Function::Coalesce:
        return evaluates_until(node.args, is_not_null);
      case Function::In:
        return evaluates_in_list(node.args);
      case Function::Fails:
        return nullptr;
      default:
        return evaluates_any(node);
    }
  }

  [[nodiscard]] ExprRef evaluates_any(const Call& node) const {
    Exprs conditions;
    bool is_known = true;
    for (const ExprRef& arg : node.args) {
      ExprRef condition = evaluates(arg);
      // A condition from a body may read its variables, and a lambda's body may run for no element.
      if (condition && holds(arg) && has_body(node.function) && &arg == &node.args.back() &&
          (node.function != Function::Let || has_free_variable(condition)))
        condition = nullptr;
      if (condition && is_constant(condition, true)) return condition;
      is_known = is_known && condition != nullptr;
      conditions.push_back(condition);
    }
    return is_known ? any_of(conditions) : nullptr;
  }

  [[nodiscard]] ExprRef evaluates_in_list(const Exprs& args) const {
    if (holds(args.front())) {
      const ExprRef own = evaluates(args.front());
      const bool is_listed =
          std::any_of(args.begin() + 1, args.end(), [&](const ExprRef& item) { return holds(item); });
      return own && (!is_listed || is_constant(own, true)) ? own : nullptr;
    }
    return evaluates_until({args.begin() + 1, args.end()},
                           [&](ExprRef item) { return compare(Function::Equal, args.front(), std::move(item)); });
  }

  /// The arguments are evaluated in order, until `stops` is true of one.
  [[nodiscard]] ExprRef evaluates_until(const Exprs& args, const std::function<ExprRef(ExprRef)>& stops) const {
    Exprs branches;
    for (const ExprRef& arg : args) branches.insert(branches.end(), {arg, boolean(false)});
    branches.pop_back();
    return evaluates_in_turn(branches, stops);
  }

  /// The arguments are those of a Case, whose branch is taken where `is_taken` is true of its condition.
  [[nodiscard]] ExprRef evaluates_in_turn(const Exprs& args,
                                          const std::function<ExprRef(ExprRef)>& is_taken = std::identity()) const {
    Exprs branches;
    ExprRef otherwise;
    for (std::size_t i = 0; !otherwise; i += 2) {
      const ExprRef own = evaluates(args[i]);
      if (!own) return nullptr;
      if (i + 1 == args.size() || is_constant(own, true)) {
        otherwise = own;
        continue;
      }
      if (holds(args[i])) branches.insert(branches.end(), {own, boolean(true)});
      // Here the condition does not evaluate the part, so any value can stand in for it.
      const ExprRef condition = replaced(args[i], null_of(part_->type));
      const ExprRef taken = is_taken(condition);
      if (taken != condition && may_skip_error(condition)) return nullptr;
      branches.insert(branches.end(), {taken, evaluates(args[i + 1])});
      if (!branches.back()) return nullptr;
    }
    while (!branches.empty() && equal(branches.back(), otherwise)) branches.resize(branches.size() - 2);
    branches.push_back(otherwise);
    return branches.size() == 1 ? otherwise : call(Function::Case, std::move(branches), Type::boolean());
  }

  ExprRef part_, whole_;
  const Nodes& finished_;
  bool is_volatile_;
  Nodes holders_;
};

}  // namespace

bool repeats_operand(const Call& call) { return call.function == Function::NullIf || call.function == Function::In; }

ExprRef bind_repeats(const ExprRef& expr, const Exprs& finished) {
  if (expr->as<Call>() == nullptr) return expr;
  Nodes closed;
  for (const ExprRef& part : finished) {
    if (part->as<Call>() != nullptr) closed.insert(part.get());
  }
  ExprRef result = expr;
  // A guard repeats conditions, which may then need variables themselves.
  for (ExprRef before; before != result;) {
    before = result;
    for (const ExprRef& part : Census(before, closed).worth_binding()) {
      if (const ExprRef bound = PartBinder(part, before, closed).bind()) {
        result = bound;
        break;
      }
    }
  }
  return result;
}

}  // namespace firn::plan
