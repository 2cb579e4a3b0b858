#include "engine/memory/evaluate.h"

#include <algorithm>
#include <functional>

#include "engine/memory/numbers.h"
#include "types/json.h"

namespace firn::engine::memory {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

namespace {

bool is_number(const ExprRef& expr) { return expr->type.kind == TypeKind::Number; }

bool conforms(const Type& from, const Type& to) {
  return from.kind == TypeKind::Null ||
         (from.kind == to.kind && (from.kind != TypeKind::Number || from.scale <= to.scale));
}

bool is_simple_cast(const Type& from, const Type& to) {
  if (!conforms(from, to)) return false;
  return from == to || from.kind == TypeKind::Null || to.kind == TypeKind::Number || to.kind == TypeKind::Varchar;
}

bool can_call(const plan::Call& call, const Type& type) {
  const Exprs& args = call.args;
  const auto is_like_first = [&](const ExprRef& arg) { return arg->type.kind == args[0]->type.kind; };
  const auto fits_result = [&](const ExprRef& arg) { return conforms(arg->type, type); };
  switch (call.function) {
    case Function::And:
    case Function::Or:
    case Function::Not:
    case Function::IsNull:
    case Function::ByInstants:
      return true;
    case Function::Less:
    case Function::LessEqual:
    case Function::Greater:
    case Function::GreaterEqual:
      return is_like_first(args[1]) && !args[0]->type.is_semi_structured();
    case Function::Same:
    case Function::Equal:
    case Function::NotEqual:
      return is_like_first(args[1]);
    case Function::In: {
      constexpr std::size_t kLongestList = 32;
      return args.size() <= kLongestList && std::ranges::all_of(args, is_like_first);
    }
    case Function::Coalesce:
      return std::ranges::all_of(args, fits_result);
    case Function::Case:
      for (std::size_t i = 1; i < args.size(); i += 2) {
        if (!fits_result(args[i])) return false;
      }
      return fits_result(args.back());
    case Function::Cast:
      return is_simple_cast(args[0]->type, type);
    case Function::Add:
    case Function::Subtract:
    case Function::Multiply:
    case Function::Divide:
    case Function::Negate:
      return type.kind == TypeKind::Number && std::ranges::all_of(args, is_number);
    default:
      return false;
  }
}

template <class Test>
Words tested(const ColumnVector& left, const ColumnVector& right, Test test) {
  return with_both(left, right, [&](const auto& first, const auto& second) {
    Words truths(first.size());
    for (std::size_t row = 0; row < truths.size(); ++row) truths[row] = test(first[row], second[row]) ? 1 : 0;
    return truths;
  });
}

ColumnVector compared(Function function, const ColumnVector& left, const ColumnVector& right) {
  if (function == Function::Greater) return compared(Function::Less, right, left);
  if (function == Function::GreaterEqual) return compared(Function::LessEqual, right, left);
  Words truths = function == Function::Less        ? tested(left, right, std::less())
                 : function == Function::LessEqual ? tested(left, right, std::less_equal())
                 : function == Function::NotEqual  ? tested(left, right, std::not_equal_to())
                                                   : tested(left, right, std::equal_to());
  if (function != Function::Same) {
    ColumnVector result{std::move(truths), either_null(left, right)};
    result.clear_nulls();
    return result;
  }
  for (std::size_t row = 0; row < std::max(left.nulls.size(), right.nulls.size()); ++row) {
    if (left.is_null(row) != right.is_null(row)) truths[row] = 0;
  }
  return {std::move(truths)};
}

/// Computes AND if the `decisive` value is 0, and OR if it is 1.
ColumnVector connected(const ColumnVector& left, const ColumnVector& right, std::int64_t decisive) {
  const Words& first = left.words();
  const Words& second = right.words();
  Words truths(first.size());
  for (std::size_t row = 0; row < truths.size(); ++row)
    truths[row] = decisive == 0 ? first[row] & second[row] : first[row] | second[row];
  Buffer<std::uint8_t> nulls = either_null(left, right);
  for (std::size_t row = 0; row < nulls.size(); ++row) {
    if ((first[row] == decisive && !left.is_null(row)) || (second[row] == decisive && !right.is_null(row)))
      nulls[row] = 0;
  }
  return {std::move(truths), std::move(nulls)};
}

template <class Flags>
ColumnVector chosen(const Flags& takes_first, const ColumnVector& first, const ColumnVector& second) {
  ColumnVector result = with_both(first, second, [&]<class Values>(const Values& one, const Values& other) {
    Values values(one.size());
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = takes_first[row] != 0 ? one[row] : other[row];
    return ColumnVector{std::move(values)};
  });
  if (first.nulls.empty() && second.nulls.empty()) return result;
  result.nulls.resize(takes_first.size());
  for (std::size_t row = 0; row < takes_first.size(); ++row)
    result.nulls[row] = (takes_first[row] != 0 ? first : second).is_null(row) ? 1 : 0;
  if (!result.has_null()) result.nulls.clear();
  return result;
}

ColumnVectorRef without_instants(ColumnVectorRef variants) {
  const auto has_instant = [](const StringRef& text) { return json::has_instant(text.view()); };
  if (std::ranges::any_of(std::get<Strings>(variants->values), has_instant)) throw Declined();
  return variants;
}

class Evaluator {
 public:
  explicit Evaluator(const RowSet& row_set) : row_set_(row_set) {}

  ColumnVectorRef operator()(const ExprRef& expr) const {
    if (const auto* column = expr->as<plan::ColumnRef>()) return row_set_[column->id];
    if (const auto* literal = expr->as<plan::Literal>())
      return share(ColumnVector::filled(literal->value, expr->type, row_set_.rows()));
    return call(std::get<plan::Call>(expr->node), expr->type);
  }

 private:
  [[nodiscard]] ColumnVectorRef as(const ExprRef& expr, const Type& type) const {
    return conformed((*this)(expr), expr->type, type);
  }
  [[nodiscard]] Numbers numbers(const ExprRef& expr) const { return {(*this)(expr), expr->type.scale}; }

  [[nodiscard]] ColumnVectorRef call(const plan::Call& call, const Type& type) const {
    const Exprs& args = call.args;
    switch (call.function) {
      case Function::And:
      case Function::Or:
        return connect(args, call.function == Function::Or ? 1 : 0);
      case Function::Not:
        return share(compared(Function::Equal, *(*this)(args[0]), ColumnVector::filled(false, type, row_set_.rows())));
      case Function::IsNull: {
        const ColumnVectorRef value = (*this)(args[0]);
        return share(
            {value->nulls.empty() ? Words(row_set_.rows(), 0) : Words(value->nulls.begin(), value->nulls.end())});
      }
      case Function::ByInstants:
        return without_instants((*this)(args[0]));
      case Function::In:
        return is_among(args);
      case Function::Case:
        return choose(args, type);
      case Function::Coalesce:
        return first_known(args, type);
      case Function::Cast:
        return cast(args[0], type);
      case Function::Negate:
        return calculate(Function::Subtract, {share({Words(row_set_.rows(), 0)}), type.scale}, numbers(args[0]), type);
      case Function::Add:
      case Function::Subtract:
      case Function::Multiply:
      case Function::Divide:
        return calculate(call.function, numbers(args[0]), numbers(args[1]), type);
      default:
        return share(compare(call.function, (*this)(args[0]), args[0]->type, args[1]));
    }
  }

  [[nodiscard]] ColumnVector compare(Function function, const ColumnVectorRef& left, const Type& type,
                                     const ExprRef& right) const {
    const Type common = common_type(type, right->type);
    return compared(function, *comparable(conformed(left, type, common), common),
                    *comparable(as(right, common), common));
  }

  [[nodiscard]] ColumnVectorRef connect(const Exprs& args, std::int64_t decisive) const {
    ColumnVectorRef result = (*this)(args[0]);
    for (std::size_t i = 1; i < args.size(); ++i) result = share(connected(*result, *(*this)(args[i]), decisive));
    return result;
  }

  [[nodiscard]] ColumnVectorRef is_among(const Exprs& args) const {
    const ColumnVectorRef value = (*this)(args[0]);
    ColumnVector found{Words(row_set_.rows(), 0)};
    for (std::size_t i = 1; i < args.size(); ++i)
      found = connected(found, compare(Function::Equal, value, args[0]->type, args[i]), 1);
    return share(std::move(found));
  }

  [[nodiscard]] ColumnVectorRef choose(const Exprs& args, const Type& type) const {
    ColumnVectorRef result = as(args.back(), type);
    for (std::size_t end = args.size() - 1; end > 0; end -= 2)
      result = share(chosen((*this)(args[end - 2])->words(), *as(args[end - 1], type), *result));
    return result;
  }

  [[nodiscard]] ColumnVectorRef first_known(const Exprs& args, const Type& type) const {
    ColumnVectorRef result = as(args[0], type);
    for (std::size_t i = 1; i < args.size() && result->has_null(); ++i)
      result = share(chosen(result->nulls, *as(args[i], type), *result));
    return result;
  }

  [[nodiscard]] ColumnVectorRef cast(const ExprRef& value, const Type& to) const {
    ColumnVectorRef result = as(value, to);
    if (to.kind == TypeKind::Number) require_precision(*result, to.precision);
    const auto may_be_too_long = [&](const StringRef& text) { return std::cmp_greater(text.size, to.length); };
    if (to.kind == TypeKind::Varchar && std::ranges::any_of(std::get<Strings>(result->values), may_be_too_long))
      throw Declined();
    return result;
  }

  const RowSet& row_set_;
};

}  // namespace

bool can_evaluate(const ExprRef& expr) {
  const auto* call = expr->as<plan::Call>();
  if (call == nullptr) return expr->as<plan::Subquery>() == nullptr;
  return can_call(*call, expr->type) && std::ranges::all_of(call->args, can_evaluate);
}

ColumnVectorRef evaluate(const ExprRef& expr, const RowSet& row_set) { return Evaluator(row_set)(expr); }

Rows rows_where(const ExprRef& condition, const RowSet& row_set) {
  const ColumnVectorRef truths = evaluate(condition, row_set);
  const Words& words = truths->words();
  Rows rows(words.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < words.size(); ++row) {
    rows[count] = row;
    count += static_cast<std::size_t>(words[row]);
  }
  rows.resize(count);
  return rows;
}

ColumnVectorRef conformed(const ColumnVectorRef& cells, const Type& from, const Type& to) {
  if (from.kind == TypeKind::Null) return share(ColumnVector::filled({}, to, cells->size()));
  if (from.kind != to.kind) throw Declined();
  return from.kind == TypeKind::Number ? at_scale({cells, from.scale}, to.scale) : cells;
}

Type common_type(const Type& first, const Type& second) { return second.scale > first.scale ? second : first; }

}  // namespace firn::engine::memory
