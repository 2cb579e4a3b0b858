// Binds calls of scalar, aggregate and window functions.

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "bind/binder.h"
#include "bind/coercion.h"
#include "bind/folding.h"
#include "bind/from/instants.h"
#include "bind/groups.h"
#include "bind/text_match.h"
#include "bind/windows.h"
#include "plan/traverse.h"
#include "sql/lexer.h"
#include "types/decimal.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using Edge = plan::Frame::Edge;

Error unknown_function(const Names& names, const sql::Name& name) {
  if (is_lacking_function(name.last()) || name.parts.front() == "SNOWFLAKE")
    return sql::unsupported(display(name), name.location);
  std::vector<std::string> known;
  for (const FunctionInfo& function : all_functions()) known.push_back(function.name);
  std::string elsewhere;
  for (const auto* function : names.all<catalog::Function>()) {
    if (function->is_temporary() && function->session != names.path().session) continue;
    known.push_back(function->name);
    if (function->name == name.last())
      elsewhere = fmt::format("\nDid you mean '{}'?", names.catalog().qualified_name(*function));
  }
  return compilation_error(errc::kUnknownFunction,
                           fmt::format("Unknown function {}{}", display(name),
                                       elsewhere.empty() ? did_you_mean(name.last(), known) : elsewhere),
                           name.location);
}

/// Returns the equivalent bound for rows in the opposite order.
plan::Frame::Bound mirrored(const plan::Frame::Bound& bound) {
  return {static_cast<Edge>(static_cast<int>(Edge::UnboundedFollowing) - static_cast<int>(bound.edge)), bound.offset};
}

/// Returns whether the frame ends before it starts, like RANGE BETWEEN 1 PRECEDING AND 3 PRECEDING.
bool has_reversed_range(const sql::Frame& frame) {
  if (frame.rows || !frame.start.offset || frame.start.edge != frame.end.edge) return false;
  const sql::Literal* start = frame.start.offset->literal(sql::Literal::Kind::Number);
  const sql::Literal* end = frame.end.offset->literal(sql::Literal::Kind::Number);
  if (start == nullptr || end == nullptr) return false;
  if (frame.start.edge == sql::FrameBound::Edge::Preceding) std::swap(start, end);
  return parse_float(start->value) > parse_float(end->value);
}

/// Gives each call that a window function needs the same OVER clause.
class WindowSink final : public AggregateSink {
 public:
  WindowSink(Windows& windows, plan::Columns partition, plan::WindowCall over)
      : windows_(windows), partition_(std::move(partition)), over_(std::move(over)) {}

  plan::Column input(const ExprRef& expr) override { return windows_.inputs().column_for(expr); }
  ExprRef add(plan::AggregateCall call) override {
    plan::WindowCall whole = over_;
    if (call.function == plan::AggregateFunction::Lag) whole.frame.reset();
    whole.call = std::move(call);
    return windows_.add(partition_, std::move(whole));
  }

 private:
  Windows& windows_;
  plan::Columns partition_;
  plan::WindowCall over_;
};

/// Lets a conversion that an aggregate makes of its argument quote the call when it fails.
class QuotingSink final : public AggregateSink {
 public:
  QuotingSink(AggregateSink& sink, const sql::Expr& call) : sink_(sink), call_(call) {}

  plan::Column input(const ExprRef& expr) override {
    const bool unquoted = expr->as<plan::Call>() != nullptr && !expr->origin;
    return sink_.input(unquoted ? plan::with_origin(expr, {std::string(call_.text), call_.location}) : expr);
  }
  ExprRef add(plan::AggregateCall call) override { return sink_.add(std::move(call)); }

 private:
  AggregateSink& sink_;
  const sql::Expr& call_;
};

class CallBinder {
 public:
  CallBinder(Binder& binder, const sql::Expr& expr, const sql::Call& call, const Scope& scope)
      : binder_(binder), expr_(expr), call_(call), scope_(scope), context_(binder.at(expr.location)) {}

  ExprRef bind() {
    if (call_.name.parts.size() > 1)
      return (function_ = find_function(display(call_.name))) != nullptr ? scalar() : user_function();
    // A built-in function's name may be quoted in any case, unless a user's function has just that name.
    const std::string name = ascii_upper(call_.name.last());
    if (name != call_.name.last() && binder_.place().names.find_called(call_.name) != nullptr) return user_function();
    if (name == "GROUPING" || name == "GROUPING_ID") return grouping();
    function_ = find_function(name);
    if (function_ == nullptr) return user_function();
    check_argument_names();
    if (call_.ignore_nulls && !function_->takes_ignore_nulls) throw wrong("does not take IGNORE NULLS");
    if (function_->kind == FunctionKind::Scalar) return scalar();
    if (binder_.place().in_filter && (name.starts_with("APPROX") || name == "HLL"))
      binder_.note(Construct::Kind::ApproximationInFilter, name, expr_.location);
    if (call_.over) return window(*call_.over);
    if (function_->kind == FunctionKind::Window) throw wrong("needs an OVER clause");
    AggregateUse use = use_in(aggregate_scope());
    QuotingSink sink(owner_of(use.args), expr_);
    return bind_aggregate_call(*function_, std::move(use), sink, context_);
  }

 private:
  [[nodiscard]] Error wrong(std::string_view problem) const {
    return compilation_error(errc::kBadWindow, fmt::format("Function {} {}.", call_.name.last(), problem),
                             expr_.location);
  }
  [[nodiscard]] Error misplaced(std::string_view kind) const {
    return compilation_error(errc::kMisplaced,
                             fmt::format("{} function [{}] cannot appear in {}.", kind, expr_.text, scope_.clause),
                             expr_.location);
  }

  /// As in Snowflake's ROUND, named arguments come in the order of the parameters.
  void check_argument_names() const {
    const std::vector<std::string_view> parameters = split_text(function_->parameters, ", ");
    for (std::size_t i = 0; i < call_.arg_names.size(); ++i) {
      const std::string& name = call_.arg_names[i];
      if (name.empty() || (i < parameters.size() && !parameters[i].empty() &&
                           same_ignoring_case(split_text(split_text(parameters[i], "]")[0], " ").at(1), name)))
        continue;
      throw compilation_error(
          errc::kWrongArguments,
          fmt::format("invalid argument {} for function [{}({})]", name, function_->name, function_->parameters),
          expr_.location);
    }
  }

  /// Checks for nested aggregate and window calls that an alias has brought in, which the scope does not allow
  /// directly.
  void check_nesting(const ExprRef& arg, const Scope& inner) const {
    const bool aggregate = inner.groups == nullptr && scope_.groups != nullptr && scope_.groups->is_read_by(arg);
    const bool window = inner.windows == nullptr && scope_.windows != nullptr && scope_.windows->is_read_by(arg);
    if (!aggregate && !window) return;
    throw compilation_error(
        errc::kMisplaced,
        fmt::format("{} functions cannot be nested in [{}].", window ? "Window" : "Aggregate", expr_.text),
        expr_.location);
  }

  ExprRef operand(const sql::Expr& expr, const Scope& inner) {
    ExprRef bound = bind_expression(binder_, expr, inner);
    check_nesting(bound, inner);
    return bound;
  }

  void add_star(const sql::Star& star, const Scope& inner, plan::Exprs& args) {
    const std::string& name = function_->name;
    if (name == "COUNT" && !call_.distinct && call_.args.front()->text == "*") return;
    for (SelectList::Item& item : expand_star(binder_, star, expr_.location, inner)) {
      if (name.starts_with("OBJECT_CONSTRUCT")) args.push_back(string_literal(item.name));
      args.push_back(std::move(item.expr));
    }
  }

  plan::Exprs arguments(const Scope& inner) {
    plan::Exprs args;
    for (const sql::ExprPtr& arg : call_.args) {
      const auto* word = arg->as<sql::ColumnName>();
      if (word != nullptr && word->name.parts.size() == 1 && std::ssize(args) == function_->date_part_argument &&
          !binder_.place().parameters.contains(word->name.last())) {
        args.push_back(string_literal(word->name.last()));
      } else if (function_->takes_lambda && arg == call_.args.back() && arg->as<sql::Lambda>() != nullptr) {
        args.push_back(plan::null_of({}));
      } else if (const auto* star = arg->as<sql::Star>()) {
        add_star(*star, inner, args);
      } else {
        args.push_back(operand(*arg, inner));
      }
    }
    return args;
  }

  ExprRef scalar() {
    if (call_.over) throw wrong("is not a window function");
    if (call_.distinct || !call_.within_group.empty()) throw wrong("is not an aggregate");
    plan::Exprs args = arguments(scope_);
    const Scoped<std::string_view> naming(binder_.place().function, function_->name);
    const auto* written = call_.args.empty() ? nullptr : call_.args.back()->as<sql::Lambda>();
    if (written == nullptr) return bind_scalar_call(*function_, std::move(args), context_);
    const Lambda lambda{written->types, [&](const plan::Exprs& values) {
                          auto parameters = binder_.place().parameters;
                          for (std::size_t i = 0; i < values.size(); ++i)
                            parameters[written->names[i].name] = values[i];
                          const Scoped in_reach(binder_.place().parameters, std::move(parameters));
                          return bind_expression(
                              binder_, *written->body,
                              {scope_.columns, scope_.outer, "a lambda", scope_.aliases, scope_.alias_use});
                        }};
    return bind_scalar_call(*function_, std::move(args), context_, &lambda);
  }

  ExprRef user_function() {
    const catalog::Function* function = binder_.place().names.find_called(call_.name);
    if (function != nullptr) binder_.place().names.access().require(*function, catalog::kUsage);
    if (function == nullptr) throw unknown_function(binder_.place().names, call_.name);
    return inline_scalar_function(binder_, *function, call_, bind_expressions(binder_, call_.args, scope_));
  }

  [[nodiscard]] Scope aggregate_scope() const {
    return {scope_.columns, scope_.outer, "the arguments of an aggregate", scope_.aliases};
  }

  /// An aggregate belongs to the innermost query whose columns it reads.
  [[nodiscard]] Groups& owner_of(const plan::Exprs& args) const {
    plan::ColumnSet read;
    for (const ExprRef& arg : args) read.merge(plan::columns_read(arg));
    const auto is_read = [&](const NamedColumn& column) { return read.contains(column.column.id); };
    const Scope* owner = &scope_;
    while (owner != nullptr && (owner->columns == nullptr || std::ranges::none_of(*owner->columns, is_read))) {
      owner = owner->outer;
    }
    Groups* groups = owner != nullptr && owner->groups != nullptr ? owner->groups : scope_.groups;
    if (groups == nullptr) throw misplaced("Aggregate");
    return *groups;
  }

  ExprRef grouping() {
    constexpr std::size_t kMostArguments = 59;  // The result has 18 digits.
    if (call_.args.empty() || call_.args.size() > kMostArguments) throw wrong("takes from 1 to 59 arguments");
    const plan::Exprs args = bind_expressions(binder_, call_.args, aggregate_scope());
    return owner_of(args).grouping(args, expr_.location);
  }

  AggregateUse use_in(const Scope& inner) {
    if (function_->name == "COUNT" && call_.args.empty()) throw wrong("needs an argument, or *");
    AggregateUse use{.args = arguments(inner), .distinct = call_.distinct, .windowed = call_.over != nullptr};
    for (const sql::OrderItem& item : call_.within_group) {
      use.within_group.push_back(
          {operand(*item.expr, inner), item.descending, sort_key(binder_, {}, item).nulls_first});
    }
    return use;
  }

  ExprRef frame_offset(const sql::Expr& offset, bool rows, const plan::Ordering& order) {
    if (!rows && order.size() != 1) throw wrong("needs exactly one ORDER BY key for a RANGE with an offset");
    const Type key = order.front().column.type;
    const auto* interval = offset.literal(sql::Literal::Kind::Interval);
    if (interval != nullptr && !rows) return bind_frame_interval(interval->value, key, context_);
    const bool days = !rows && key.kind == TypeKind::Date;
    if (!rows && !days && !key.is_numeric())
      throw wrong("needs a number or a DATE as its ORDER BY key, or an INTERVAL as its RANGE offset");
    ExprRef value = folded(bind_expression(binder_, offset, {.clause = "a window frame"}));
    const auto* literal = value->as<plan::Literal>();
    const auto* digits = literal != nullptr ? std::get_if<Int128>(&literal->value) : nullptr;
    if (digits == nullptr || value->type.kind != TypeKind::Number || *digits < 0 ||
        ((rows || days) && value->type.scale > 0)) {
      throw wrong("needs a constant that is not negative as its frame offset");
    }
    return days ? bind_frame_interval(fmt::format("{} days", *digits), key, context_) : value;
  }

  plan::Frame::Bound frame_bound(const sql::FrameBound& bound, bool rows, const plan::Ordering& order) {
    static_assert(static_cast<int>(sql::FrameBound::Edge::UnboundedFollowing) ==
                  static_cast<int>(Edge::UnboundedFollowing));
    return {static_cast<Edge>(bound.edge), bound.offset ? frame_offset(*bound.offset, rows, order) : nullptr};
  }

  std::optional<plan::Frame> frame(const sql::Over& over, const plan::Ordering& order) {
    if (order.empty() && over.frame) throw wrong("needs an ORDER BY for its window frame");
    if (function_->frame == DefaultFrame::None) return std::nullopt;
    plan::Frame frame;
    if (!over.frame) {
      if (!order.empty() && function_->frame == DefaultFrame::UpToCurrent) frame.end.edge = Edge::CurrentRow;
      // Events are counted row by row, also among rows that tie.
      frame.rows = function_->kind == FunctionKind::Window && function_->frame == DefaultFrame::UpToCurrent;
      return frame;
    }
    frame.rows = over.frame->rows;
    frame.start = frame_bound(over.frame->start, frame.rows, order);
    frame.end = frame_bound(over.frame->end, frame.rows, order);
    if (frame.start.edge > frame.end.edge || frame.start.edge == Edge::UnboundedFollowing ||
        frame.end.edge == Edge::UnboundedPreceding || has_reversed_range(*over.frame)) {
      throw wrong("has a window frame that ends before it starts");
    }
    // FROM LAST reverses the order, and the frame must still hold the same rows.
    return call_.from_last ? plan::Frame{frame.rows, mirrored(frame.end), mirrored(frame.start)} : frame;
  }

  ExprRef window(const sql::Over& over) {
    if (scope_.windows == nullptr) throw misplaced("Window");
    if (function_->needs_order && over.order.empty()) throw wrong("requires ORDER BY in its window specification");
    Scope inner = scope_;
    inner.clause = "another window function";
    inner.windows = nullptr;
    inner.alias_use = AliasUse::AfterGroups;
    OperatorInputs& inputs = scope_.windows->inputs();

    plan::Columns partition;
    for (const sql::ExprPtr& key : over.partition) {
      const ExprRef bound = as_key(operand(*key, inner));
      if (bound->as<plan::Literal>() == nullptr) partition = plan::merge(partition, {inputs.column_for(bound)});
    }
    plan::WindowCall shape{.ignore_nulls = call_.ignore_nulls};
    for (const sql::OrderItem& item : over.order) {
      const plan::SortKey key = sort_key(binder_, inputs.column_for(as_key(operand(*item.expr, inner))), item);
      shape.order.push_back({key.column, key.descending != call_.from_last, key.nulls_first != call_.from_last});
    }
    shape.frame = frame(over, shape.order);
    WindowSink window(*scope_.windows, std::move(partition), std::move(shape));
    QuotingSink sink(window, expr_);
    if (function_->takes_window_calls) inner.windows = scope_.windows;
    return bind_aggregate_call(*function_, use_in(inner), sink, context_);
  }

  Binder& binder_;
  const sql::Expr& expr_;
  const sql::Call& call_;
  const Scope& scope_;
  ScalarContext context_;
  const FunctionInfo* function_ = nullptr;
};

}  // namespace

ExprRef bind_call(Binder& binder, const sql::Expr& expr, const sql::Call& call, const Scope& scope) {
  return CallBinder(binder, expr, call, scope).bind();
}

plan::SortKey sort_key(const Binder& binder, const plan::Column& column, const sql::OrderItem& item) {
  return {column, item.descending, item.nulls_first.value_or(item.descending != binder.conventions().nulls_lowest)};
}

}  // namespace firn::bind
