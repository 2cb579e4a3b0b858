// The conditional functions, such as IFF and COALESCE.

#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

ExprRef coalesce(const Invocation& call) {
  Exprs values = unify(call.args, call.context);
  const Type type = values.front()->type;
  return values.size() == 1 ? values.front() : plan::call(Function::Coalesce, std::move(values), type);
}

ExprRef choose(const Invocation& call, const ExprRef& condition, const ExprRef& then, const ExprRef& otherwise) {
  return bind_case(nullptr, {{condition, then}}, otherwise, call.context);
}

ExprRef null_if(const Invocation& call) {
  const auto [value, other] = comparable(call[0], call[1], call.context);
  if (value == call[0]) return plan::call(Function::NullIf, {value, other}, value->type);
  return with_value(call[0], [&](const ExprRef& tested) {
    return plan::if_else(bind_comparison(Function::Equal, tested, call[1], call.context), plan::null_of(tested->type),
                         tested);
  });
}

ExprRef decode(const Invocation& call) {
  return with_value(call[0], [&](const ExprRef& tested) {
    CaseBranches branches;
    for (std::size_t i = 1; call.has(i + 1); i += 2) {
      branches.emplace_back(bind_comparison(Function::Same, tested, call[i], call.context), call[i + 1]);
    }
    return bind_case(nullptr, branches, call.args.size() % 2 == 0 ? call.args.back() : nullptr, call.context);
  });
}

/// Binds GREATEST or LEAST. The primitive skips NULLs, and does not know how VARIANTs sort.
template <Function Pick, bool IgnoreNulls>
ExprRef extreme(const Invocation& call) {
  const Exprs values = unify(call.args, call.context);
  const Type type = values.front()->type;
  ExprRef best = plan::call(Pick, values, type);
  if (type.is_semi_structured()) {
    const ExprRef sorted = call.apply(
        "ARRAY_SORT", {bind_array(values, call.context), plan::boolean(Pick == Function::Least), plan::boolean(false)});
    best = plan::call(Function::Element, {sorted, plan::integer(0)}, type);
  }
  Exprs nulls;
  for (const ExprRef& value : values) {
    const auto* constant = value->as<plan::Literal>();
    if (!IgnoreNulls && (constant == nullptr || is_null(constant->value))) nulls.push_back(plan::is_null(value));
  }
  return nulls.empty() ? best : plan::if_else(plan::any_of(nulls), plan::null_of(type), best);
}

ExprRef zero() { return number_literal("0"); }

/// Converts an argument of BOOLAND or a similar function. A number is rounded first, so 0.4 is false.
ExprRef rounded_truth(const Invocation& call, std::size_t index) {
  const ExprRef& value = call[index];
  const TypeKind kind = value->type.kind;
  if (kind == TypeKind::Boolean || kind == TypeKind::Null) return to_boolean(value, call.context);
  if (!converts_implicitly(value->type, kFloat)) throw argument_types_error(call.name, call.args, call.context);
  const auto of_number = [&](const ExprRef& number) {
    return bind_comparison(Function::NotEqual, call.apply("ROUND", {number}), zero(), call.context);
  };
  if (value->type.is_numeric()) return of_number(value);
  return with_value(to_text(value, call.context), [&](const ExprRef& text) {
    return call.apply("COALESCE",
                      {try_cast(text, kBoolean, call.context), of_number(implicit_cast(text, kFloat, call.context))});
  });
}

Exprs rounded_truths(const Invocation& call) { return {rounded_truth(call, 0), rounded_truth(call, 1)}; }

}  // namespace

FunctionFamily conditional_functions() {
  using Call = const Invocation&;
  return {
      {"BOOLAND", "any a, any b", "Whether both are true. A number is true unless it rounds to 0.",
       [](Call c) { return plan::all_of(rounded_truths(c)); }},
      {"BOOLNOT", "any a", "Whether it is false, or rounds to 0.",
       [](Call c) { return plan::negation(rounded_truth(c, 0)); }},
      {"BOOLOR", "any a, any b", "Whether either is true. A number is true unless it rounds to 0.",
       [](Call c) { return plan::any_of(rounded_truths(c)); }},
      {"BOOLXOR", "any a, any b", "Whether exactly one is true. A number is true unless it rounds to 0.",
       [](Call c) { return plan::call(Function::NotEqual, rounded_truths(c), kBoolean); }},
      {"COALESCE", "any value...", "The first value that is not NULL.", coalesce},
      {"DECODE", "any value, any search, any result...",
       "The result after the first search that equals the value, where NULL equals NULL; else a last, unpaired "
       "argument.",
       decode},
      {"EQUAL_NULL", "any a, any b", "Equality under which NULL equals NULL.",
       [](Call c) { return bind_comparison(Function::Same, c[0], c[1], c.context); }},
      {"GREATEST", "any value...", "The largest value; NULL if any is NULL.", extreme<Function::Greatest, false>},
      {"GREATEST_IGNORE_NULLS", "any value...", "The largest value that is not NULL.",
       extreme<Function::Greatest, true>},
      {"IFF", "boolean condition, any then, any otherwise", "One value if the condition is true, else the other.",
       [](Call c) { return choose(c, c[0], c[1], c[2]); }},
      {"IFNULL NVL", "any value, any fallback", "The value, or the fallback if it is NULL.", coalesce},
      {"LEAST", "any value...", "The smallest value; NULL if any is NULL.", extreme<Function::Least, false>},
      {"LEAST_IGNORE_NULLS", "any value...", "The smallest value that is not NULL.", extreme<Function::Least, true>},
      {"NULLIF", "any value, any other", "The value, or NULL if it equals the other.", null_if},
      {"NULLIFZERO", "number value", "The value, or NULL if it is zero.",
       [](Call c) { return c.apply("NULLIF", {c[0], zero()}); }},
      {"NVL2", "any value, any present, any absent", "The second argument if the first is not NULL, else the third.",
       [](Call c) { return choose(c, plan::is_not_null(c[0]), c[1], c[2]); }},
      {"REGR_VALX", "float y, float x", "x, or NULL if y is.",
       [](Call c) { return only_if(plan::is_not_null(c[0]), c[1]); }},
      {"REGR_VALY", "float y, float x", "y, or NULL if x is.",
       [](Call c) { return only_if(plan::is_not_null(c[1]), c[0]); }},
      {"ZEROIFNULL", "number value", "The value, or zero if it is NULL.",
       [](Call c) { return c.apply("COALESCE", {c[0], zero()}); }},
  };
}

}  // namespace firn::bind
