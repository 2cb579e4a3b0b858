#include "runtime/operators/evaluate.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/strings.h"
#include "kernels/call.h"
#include "runtime/operators/casts.h"
#include "runtime/operators/groups.h"
#include "runtime/operators/logic.h"
#include "runtime/operators/numbers.h"

namespace firn::runtime {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

namespace {

bool is_literal(const ExprRef& expr) { return expr->as<plan::Literal>() != nullptr; }
std::int64_t number_in(const ExprRef& literal) { return as_int64(std::get<plan::Literal>(literal->node).value); }

bool can_call(const plan::Call& call, const Type& type) {
  const Exprs& args = call.args;
  const auto is_like_first = [&](const ExprRef& arg) {
    return arg->type.kind == args[0]->type.kind || arg->type.kind == TypeKind::Null;
  };
  const auto fits_result = [&](const ExprRef& arg) { return conforms(arg->type, type); };
  const auto is_number = [](const ExprRef& arg) { return arg->type.kind == TypeKind::Number; };
  const auto is_numeric = [](const ExprRef& arg) { return arg->type.is_numeric(); };
  switch (call.function) {
    case Function::And:
    case Function::Or:
    case Function::Not:
    case Function::IsNull:
    case Function::Fails:
    case Function::Let:
    case Function::Bound:
    case Function::Transform:
    case Function::KeepWhere:
    case Function::Reduce:
    case Function::NextValue:
      return true;
    case Function::Less:
    case Function::LessEqual:
    case Function::Greater:
    case Function::GreaterEqual:
    case Function::Same:
    case Function::Equal:
    case Function::NotEqual:
    case Function::In:
      return std::ranges::all_of(args, is_like_first);
    case Function::NullIf:
      return is_like_first(args[1]) && fits_result(args[0]);
    case Function::Coalesce:
    case Function::Greatest:
    case Function::Least:
      return std::ranges::all_of(args, fits_result);
    case Function::Case:
      for (std::size_t i = 1; i < args.size(); i += 2) {
        if (!fits_result(args[i])) return false;
      }
      return fits_result(args.back());
    case Function::Sign:
      return is_numeric(args[0]);
    case Function::Add:
    case Function::Subtract:
    case Function::Multiply:
    case Function::Divide:
    case Function::Modulo:
    case Function::Negate:
    case Function::Abs:
      return type.kind == TypeKind::Number ? std::ranges::all_of(args, is_number)
                                           : type.kind == TypeKind::Float && std::ranges::all_of(args, is_numeric);
    default:
      return kernels::can_call(call.function, type);
  }
}

class Evaluator {
 public:
  Evaluator(const RowSet& row_set, Workspace& workspace) : row_set_(row_set), workspace_(workspace) {}

  ColumnVectorRef operator()(const ExprRef& expr) const {
    if (const auto* column = expr->as<plan::ColumnRef>()) return row_set_[column->id];
    if (rows() == 0) return share(ColumnVector::filled({}, expr->type, 0));
    if (const auto* literal = expr->as<plan::Literal>()) return repeated(literal->value, expr->type, rows());
    return call(std::get<plan::Call>(expr->node), expr->type);
  }

 private:
  [[nodiscard]] std::size_t rows() const { return row_set_.rows(); }
  [[nodiscard]] ColumnVectorRef as(const ExprRef& expr, const Type& type) const {
    return conformed((*this)(expr), expr->type, type);
  }
  /// A literal comes as one row, which stands for all.
  [[nodiscard]] ColumnVectorRef operand(const ExprRef& expr) const {
    const auto* literal = expr->as<plan::Literal>();
    return literal != nullptr && !is_null(literal->value) ? repeated(literal->value, expr->type, 1) : (*this)(expr);
  }
  [[nodiscard]] std::pair<ColumnVectorRef, ColumnVectorRef> operands(const ExprRef& left, const ExprRef& right) const {
    return {is_literal(right) ? (*this)(left) : operand(left), operand(right)};
  }

  [[nodiscard]] ColumnVectorRef call(const plan::Call& call, const Type& type) const {
    const Exprs& args = call.args;
    switch (call.function) {
      case Function::And:
      case Function::Or:
        return connect(args, call.function == Function::Or);
      case Function::Not:
        return share(negated(*(*this)(args[0])));
      case Function::IsNull:
        return share(null_flags(*(*this)(args[0])));
      case Function::Fails:
        std::ignore = (*this)(args[0]);
        return repeated(false, type, rows());
      case Function::Less:
      case Function::LessEqual:
      case Function::Greater:
      case Function::GreaterEqual:
      case Function::Same:
      case Function::Equal:
      case Function::NotEqual: {
        const auto [left, right] = operands(args[0], args[1]);
        return share(compare(call.function, {left, args[0]->type}, {right, args[1]->type}));
      }
      case Function::In:
        return is_among(args);
      case Function::Case:
        return choose(args, type);
      case Function::Coalesce:
        return first_known(args, type);
      case Function::NullIf:
        return null_if(args, type);
      case Function::Greatest:
      case Function::Least:
        return extreme(args, type, call.function == Function::Greatest);
      case Function::Let: {
        RowSet inner = row_set_;
        inner.set(variable_id(number_in(args[0])), (*this)(args[1]));
        return Evaluator(inner, workspace_).as(args[2], type);
      }
      case Function::Bound:
        return row_set_[variable_id(number_in(args[0]))];
      case Function::Transform:
      case Function::KeepWhere:
      case Function::Reduce:
        return evaluate_lambda(call, row_set_, workspace_);
      case Function::NextValue:
        return next_values(args);
      case Function::ByInstants:
        return by_instants(call, type);
      case Function::Cast:
      case Function::TryCast:
        return cast(call, type);
      case Function::Sign:
        return share(signs({(*this)(args[0]), args[0]->type}));
      case Function::Negate:
      case Function::Abs:
        return calculate(call.function, {(*this)(args[0]), args[0]->type}, type);
      case Function::Add:
      case Function::Subtract:
      case Function::Multiply:
      case Function::Divide:
      case Function::Modulo:
        return arithmetic(call, type);
      default:
        return run_kernel(call, (args.empty() ? nullptr : (*this)(args[0])), type);
    }
  }

  /// `first` has the values of the first argument, if there is one.
  [[nodiscard]] ColumnVectorRef run_kernel(const plan::Call& call, const ColumnVectorRef& first,
                                           const Type& type) const {
    std::vector<Typed> values;
    for (const ExprRef& arg : call.args) values.push_back({values.empty() ? first : (*this)(arg), arg->type});
    return call_kernel(call.function, values, type, rows(), workspace_.arena);
  }

  [[nodiscard]] ColumnVector compare(Function function, const Typed& left, const Typed& right) const {
    const Type common = common_type(left.type, right.type);
    const bool orders = function != Function::Equal && function != Function::NotEqual && function != Function::Same;
    const auto form = [&](const Typed& side) {
      const ColumnVectorRef values = conformed(side.values, side.type, common);
      return orders ? sortable(values, common, workspace_.arena) : comparable(values, common);
    };
    return compared(function, *form(left), *form(right));
  }

  [[nodiscard]] ColumnVectorRef connect(const Exprs& args, bool is_or) const {
    ColumnVectorRef result = (*this)(args[0]);
    for (const ExprRef& arg : std::span(args).subspan(1)) result = share(connected(*result, *(*this)(arg), is_or));
    return result;
  }

  [[nodiscard]] ColumnVectorRef is_among(const Exprs& args) const {
    constexpr std::size_t kLongestCompared = 8;
    const Typed value{(*this)(args[0]), args[0]->type};
    const auto list = std::span(args).subspan(1);
    if (list.size() > kLongestCompared && std::ranges::all_of(list, is_literal)) return is_listed(value, list);
    ColumnVector found{Words(rows(), 0)};
    for (const ExprRef& item : list)
      found = connected(found, compare(Function::Equal, value, {operand(item), item->type}), true);
    return share(std::move(found));
  }

  [[nodiscard]] ColumnVectorRef is_listed(const Typed& value, std::span<const ExprRef> literals) const {
    Type common = value.type;
    for (const ExprRef& item : literals) common = common_type(common, item->type);
    ColumnVector list = ColumnVector::filled({}, common, 0);
    for (const ExprRef& item : literals) list.append(*Evaluator(RowSet(1), workspace_).as(item, common));
    const bool lists_null = list.has_null();
    const Rows groups = Groups({comparable(share(std::move(list)), common)}, literals.size())
                            .find({comparable(conformed(value.values, value.type, common), common)}, rows());
    ColumnVector found{Words(rows()), Buffer<std::uint8_t>(rows())};
    for (std::size_t row = 0; row < rows(); ++row) {
      found.nulls[row] = value.values->is_null(row) || (lists_null && groups[row] == kNoRow) ? 1 : 0;
      std::get<Words>(found.values)[row] = groups[row] != kNoRow && found.nulls[row] == 0 ? 1 : 0;
    }
    return share(std::move(found));
  }

  /// Returns a result's values for some rows. A result is computed only for the rows that take it, as it may fail on
  /// others.
  [[nodiscard]] ColumnVectorRef for_rows(const ExprRef& result, const Rows& taken, const Type& type) const {
    return Evaluator(row_set_.pick_for(result, taken), workspace_).as(result, type);
  }

  [[nodiscard]] ColumnVectorRef choose(std::span<const ExprRef> args, const Type& type) const {
    ColumnVector result;
    Rows left(rows());
    std::iota(left.begin(), left.end(), 0);
    for (; !left.empty(); args = args.subspan(std::min<std::size_t>(2, args.size()))) {
      Rows taken;
      if (args.size() == 1) {
        taken.swap(left);
      } else {
        taken = take_where(*for_rows(args[0], left, Type::boolean()), left);
      }
      const ExprRef& value = args[args.size() == 1 ? 0 : 1];
      if (taken.size() == rows()) return as(value, type);
      if (taken.empty()) continue;
      if (result.size() == 0) result = blank(type, rows());
      scatter(*for_rows(value, taken, type), taken, result);
    }
    return share(std::move(result));
  }

  [[nodiscard]] ColumnVectorRef first_known(const Exprs& args, const Type& type) const {
    ColumnVectorRef result = as(args[0], type);
    for (std::size_t i = 1; i < args.size() && result->has_null(); ++i) {
      const Rows unknown = rows_of(null_flags(*result));
      ColumnVector filled = *result;
      scatter(*for_rows(args[i], unknown, type), unknown, filled);
      if (!filled.has_null()) filled.nulls.clear();
      result = share(std::move(filled));
    }
    return result;
  }

  [[nodiscard]] ColumnVectorRef null_if(const Exprs& args, const Type& type) const {
    const Typed value{(*this)(args[0]), args[0]->type};
    const Rows equal = rows_of(compare(Function::Equal, value, {operand(args[1]), args[1]->type}));
    ColumnVector result = *conformed(value.values, value.type, type);
    scatter(ColumnVector::filled({}, type, equal.size()), equal, result);
    return share(std::move(result));
  }

  [[nodiscard]] ColumnVectorRef extreme(const Exprs& args, const Type& type, bool is_greatest) const {
    ColumnVectorRef best = as(args[0], type);
    for (const ExprRef& arg : std::span(args).subspan(1)) {
      const ColumnVectorRef other = as(arg, type);
      const ColumnVector is_better =
          compared(is_greatest ? Function::Greater : Function::Less, *comparable(other, type), *comparable(best, type));
      const Rows replaced = rows_of(connected(is_better, null_flags(*best), true));
      ColumnVector next = *best;
      scatter(gather(*other, replaced), replaced, next);
      best = share(std::move(next));
    }
    return best;
  }

  [[nodiscard]] ColumnVectorRef next_values(const Exprs& args) const {
    const engine::CounterDraw draw{ObjectId{number_in(args[0])}, static_cast<FieldId>(number_in(args[1])),
                                   number_in(args[2]), number_in(args[3]), static_cast<std::int64_t>(rows())};
    const Int128 first = workspace_.counters(draw);
    Words numbers(rows());
    for (std::size_t row = 0; row < rows(); ++row)
      numbers[row] = static_cast<std::int64_t>(first + (Int128{draw.step} * row));
    return share({std::move(numbers)});
  }

  [[nodiscard]] ColumnVectorRef by_instants(const plan::Call& call, const Type& type) const {
    const ColumnVectorRef values = (*this)(call.args[0]);
    return has_instants(*values) ? run_kernel(call, values, type) : values;
  }

  [[nodiscard]] ColumnVectorRef cast(const plan::Call& call, const Type& to) const {
    const Typed value{(*this)(call.args[0]), call.args[0]->type};
    ColumnVectorRef result = plain_cast(value, to);
    return result ? result : run_kernel(call, value.values, to);
  }

  [[nodiscard]] ColumnVectorRef arithmetic(const plan::Call& call, const Type& type) const {
    const ExprRef& left = call.args[0];
    const ExprRef& right = call.args[1];
    const bool divides = call.function == Function::Divide || call.function == Function::Modulo;
    if (type.kind == TypeKind::Float && divides) {
      const auto real = [&](const ExprRef& arg) { return Typed{as_floats({(*this)(arg), arg->type}), type}; };
      return call_kernel(call.function, {real(left), real(right)}, type, rows(), workspace_.arena);
    }
    const bool rounds = call.function == Function::Multiply && type.kind == TypeKind::Number &&
                        left->type.scale + right->type.scale != type.scale;
    if (divides || rounds) return run_kernel(call, (*this)(left), type);
    const auto [first, second] = operands(left, right);
    return calculate(call.function, {first, left->type}, {second, right->type}, type);
  }

  const RowSet& row_set_;
  Workspace& workspace_;
};

}  // namespace

bool can_evaluate(const ExprRef& expr) {
  if (const auto* literal = expr->as<plan::Literal>()) {
    // The printer mends such text.
    const auto* text = std::get_if<std::string>(&literal->value);
    return text == nullptr || expr->type.kind == TypeKind::Binary || utf8::is_valid(*text);
  }
  const auto* call = expr->as<plan::Call>();
  if (call == nullptr) return expr->as<plan::Subquery>() == nullptr;
  return can_call(*call, expr->type) && std::ranges::all_of(call->args, can_evaluate);
}

ColumnVectorRef evaluate(const ExprRef& expr, const RowSet& row_set, Workspace& workspace) {
  return Evaluator(row_set, workspace)(expr);
}

// Each part of a conjunction meets only the rows that have passed those before it.
Rows rows_where(const ExprRef& condition, const RowSet& row_set, Workspace& workspace) {
  const plan::Call* all = condition->call_of(Function::And);
  if (all == nullptr) return rows_of(*evaluate(condition, row_set, workspace));
  Rows rows = rows_where(all->args[0], row_set, workspace);
  for (std::size_t i = 1; i < all->args.size() && !rows.empty(); ++i) {
    Rows kept = rows_where(all->args[i], row_set.pick_for(all->args[i], rows), workspace);
    for (std::uint32_t& row : kept) row = rows[row];
    rows = std::move(kept);
  }
  return rows;
}

}  // namespace firn::runtime
