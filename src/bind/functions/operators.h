#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "bind/scalar_context.h"

// What SQL writes with symbols and keywords. Each takes bound operands of any type, and coerces them.
// For a negated form (NOT IN, NOT LIKE, IS DISTINCT FROM), wrap the result in plan::negation.
namespace firn::bind {

enum class Arithmetic : std::uint8_t { Add, Subtract, Multiply, Divide, Modulo };

/// This also binds DATE plus or minus days, and DATE minus DATE.
plan::ExprRef bind_arithmetic(Arithmetic op, const plan::ExprRef& left, const plan::ExprRef& right,
                              const ScalarContext& context);
plan::ExprRef bind_negate(const plan::ExprRef& value, const ScalarContext& context);
plan::ExprRef bind_unary_plus(const plan::ExprRef& value, const ScalarContext& context);
/// Binds `a || b || ...`.
plan::ExprRef bind_concat(const plan::Exprs& parts, const ScalarContext& context);
/// Binds `value + INTERVAL 'text'`, or minus. For `INTERVAL '3' DAY`, pass "3 DAY".
plan::ExprRef bind_interval(const plan::ExprRef& value, std::string_view text, bool subtract,
                            const ScalarContext& context);

/// `comparison` is Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual or Same.
plan::ExprRef bind_comparison(plan::Function comparison, const plan::ExprRef& left, const plan::ExprRef& right,
                              const ScalarContext& context);
plan::ExprRef bind_between(const plan::ExprRef& value, const plan::ExprRef& low, const plan::ExprRef& high,
                           const ScalarContext& context);
plan::ExprRef bind_in_list(const plan::ExprRef& value, const plan::Exprs& list, const ScalarContext& context);

enum class PatternKind : std::uint8_t { Like, ILike, RLike };
/// Binds a match with one pattern, or with those of LIKE ANY (`all` false) or LIKE ALL. `escape` may be null.
plan::ExprRef bind_like(PatternKind kind, const plan::ExprRef& value, const plan::Exprs& patterns, bool all,
                        const plan::ExprRef& escape, const ScalarContext& context);

using CaseBranches = std::vector<std::pair<plan::ExprRef, plan::ExprRef>>;
/// `operand` (of CASE x WHEN ...) and `otherwise` may be null.
plan::ExprRef bind_case(const plan::ExprRef& operand, const CaseBranches& branches, const plan::ExprRef& otherwise,
                        const ScalarContext& context);

/// Binds one step of a path: `value:key`, `value['key']` or `value[0]`. Pass a key as a string_literal.
plan::ExprRef bind_subscript(const plan::ExprRef& value, const plan::ExprRef& key, const ScalarContext& context);
/// Binds a path such as `a.b[0]` as GET_PATH does, for FLATTEN's PATH.
plan::ExprRef bind_path(const plan::ExprRef& value, const plan::ExprRef& path, const ScalarContext& context);
/// Binds `[a, b]`.
plan::ExprRef bind_array(const plan::Exprs& elements, const ScalarContext& context);
/// Binds `{'k': v}` from alternating keys and values.
plan::ExprRef bind_object(const plan::Exprs& keys_and_values, const ScalarContext& context);

}  // namespace firn::bind
