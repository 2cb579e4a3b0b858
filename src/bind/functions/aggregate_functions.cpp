// The aggregate functions.

#include <algorithm>
#include <cmath>

#include "bind/coercion.h"
#include "bind/folding.h"
#include "bind/from/instants.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

using Primitive = plan::AggregateFunction;
using Keys = std::vector<AggregateUse::Key>;

/// Returns the value that COUNT counts. A JSON null is left out, as SQL's NULL is.
ExprRef counted(const Aggregation& call, const ExprRef& value) {
  if (value->type.kind != TypeKind::Variant) return call.use.distinct ? as_key(value) : value;
  if (call.use.distinct) return as_key(call.apply("STRIP_NULL_VALUE", {value}));
  return only_if(plan::negation(call.apply("IS_NULL_VALUE", {value})), plan::boolean(true));
}

ExprRef count(const Aggregation& call) {
  Exprs values;
  Exprs present;
  for (const ExprRef& arg : call.args) {
    values.push_back(counted(call, arg));
    present.push_back(plan::is_not_null(arg->type.kind == TypeKind::Variant ? values.back() : arg));
  }
  const auto* constant = values.size() == 1 ? values.front()->as<plan::Literal>() : nullptr;
  const bool counts_rows = values.empty() || (constant != nullptr && !is_null(constant->value) && !call.use.distinct);
  if (counts_rows) return call.add(Primitive::Count, {}, kCount);
  if (!call.has(1)) return call.add(Primitive::Count, values, kCount);
  return call.add(Primitive::Count, {only_if(plan::all_of(present), bind_array(values, call.context))}, kCount);
}

ExprRef count_distinct(const Aggregation& call) {
  const AggregateUse use{.distinct = true, .windowed = call.use.windowed};
  return count({call, use, call.sink});
}

/// Adds a call that takes every row, whether or not the use has DISTINCT.
ExprRef of_all_rows(const Aggregation& call, Primitive function, const Exprs& args, const Type& type) {
  const AggregateUse use{.windowed = call.use.windowed};
  return Aggregation{call, use, call.sink}.add(function, args, type);
}

/// Returns an expression that says whether any row has a value for `args`, of which there is one or none.
ExprRef has_rows(const Aggregation& call, const Exprs& args) {
  return plan::compare(Function::Greater, of_all_rows(call, Primitive::Count, args, kCount), plan::integer(0));
}

ExprRef count_true(const Aggregation& call) {
  return call.add(Primitive::Count, {only_if(call[0], plan::boolean(true))}, kCount);
}

ExprRef count_if(const Aggregation& call) {
  const ExprRef count = count_true(call);
  return only_if(has_rows(call, {}), count);
}

/// Converts the argument of a sum. Text and VARIANT are summed as FLOAT.
ExprRef addend(const Aggregation& call) {
  const Type& type = call[0]->type;
  if (type.kind == TypeKind::Number || type.kind == TypeKind::Null) return to_numeric(call[0], call.context);
  if (type.kind != TypeKind::Float && type.kind != TypeKind::Varchar && type.kind != TypeKind::Variant) {
    throw argument_types_error(call.name, call.args, call.context);
  }
  return implicit_cast(call[0], kFloat, call.context);
}

ExprRef sum(const Aggregation& call) {
  const ExprRef value = addend(call);
  const Type& type = value->type;
  return call.add(Primitive::Sum, {value},
                  type.kind == TypeKind::Float ? type : number_type(leading_digits(type) + 12, type.scale));
}

ExprRef average(const Aggregation& call) {
  const ExprRef value = addend(call);
  const Type& type = value->type;
  const int scale =
      call.use.windowed ? std::min(type.scale + 3, quotient_scale(type.scale)) : quotient_scale(type.scale);
  return call.add(Primitive::Avg, {value},
                  type.kind == TypeKind::Float ? type : number_type(leading_digits(type) + 12, scale));
}

template <Primitive Which>
ExprRef of_own_type(const Aggregation& call) {
  return call.add(Which, call.args, call[0]->type);
}

template <Primitive Which, Type Result>
ExprRef of_type(const Aggregation& call) {
  return call.add(Which, call.args, Result);
}

ExprRef any_value(const Aggregation& call) {
  call.note(Construct::Kind::AnyValue);
  return of_own_type<Primitive::Min>(call);
}

ExprRef one_true(const Aggregation& call) {
  const ExprRef seen = has_rows(call, call.args);
  return only_if(seen, plan::compare(Function::Equal, count_true(call), plan::integer(1)));
}

/// ArrayAgg and ListAgg convert their argument without a time zone, so an LTZ value brings its offset along.
ExprRef collect(const Aggregation& call, Primitive function, Exprs args, const Type& type) {
  Keys order = call.use.within_group;
  if (call.use.distinct && (order.size() > 1 || (!order.empty() && !plan::equal(order.front().expr, args[0])))) {
    throw call.error("with DISTINCT, WITHIN GROUP can order only by the value itself");
  }
  if (function == Primitive::ListAgg &&
      !call.context.environment.conventions().output_format(args[0]->type.kind).empty()) {
    args[0] = to_text(args[0], call.context);
  }
  if (args[0]->type.kind == TypeKind::TimestampLtz)
    args[0] = explicit_cast(args[0], function == Primitive::ArrayAgg ? kVariant : Type::timestamp_tz(), call.context);
  if (call.use.distinct) {
    order.resize(1);
    order.front().expr = args[0];
  }
  return call.add(function, args, type, order);
}

ExprRef array_of(const Aggregation& call, const ExprRef& value) {
  return plan::coalesce(collect(call, Primitive::ArrayAgg, {value}, kArray), bind_array({}, call.context));
}

ExprRef unique_array(const Aggregation& call) {
  const AggregateUse use{.distinct = true, .windowed = call.use.windowed};
  return array_of({call, use, call.sink}, call[0]);
}

ExprRef list(const Aggregation& call) {
  const ExprRef separator = folded(call[1]);
  if (constant_text(separator) == nullptr) throw call.error("the separator needs to be a constant");
  return plan::coalesce(collect(call, Primitive::ListAgg, {call[0], separator}, kText), plan::text(""));
}

ExprRef object(const Aggregation& call) {
  return plan::call(Function::MakeObject, {array_of(call, bind_array(call.args, call.context)), plan::boolean(false)},
                    kObject);
}

template <bool Greatest>
ExprRef value_at_extreme(const Aggregation& call) {
  if (call.use.distinct) throw call.error("it does not take DISTINCT");
  const ExprRef ranked = plan::is_not_null(call[1]);
  const Keys order{{call[1], Greatest, false}};
  if (!call.has(2)) return call.add(Primitive::First, {only_if(ranked, call[0])}, call[0]->type, order);
  const ExprRef all =
      call.add(Primitive::ArrayAgg, {only_if(ranked, explicit_cast(call[0], kVariant, call.context))}, kArray, order);
  const ExprRef first = call.apply("ARRAY_SLICE", {plan::coalesce(all, bind_array({}, call.context)), plan::integer(0),
                                                   plan::integer(call.constant(2, 1, 1000))});
  return only_if(has_rows(call, {call[1]}), first);
}

double fraction_at(const Aggregation& call, std::size_t index) {
  const ExprRef given = folded(call[index]);
  const auto* constant = given->as<plan::Literal>();
  const double* fraction = constant != nullptr ? std::get_if<double>(&constant->value) : nullptr;
  if (fraction == nullptr || std::isnan(*fraction) || *fraction < 0 || *fraction > 1)
    throw call.error("the percentile needs to be a constant from 0 to 1");
  return *fraction;
}

ExprRef interpolated(const Aggregation& call, const ExprRef& value, double fraction) {
  if (call.name != "APPROX_PERCENTILE") call.note(Construct::Kind::Percentile);
  const ExprRef number = to_numeric(value, call.context);
  const Type& type = number->type;
  const ExprRef where = plan::literal(fraction, kFloat);
  if (type.kind == TypeKind::Float) return call.add(Primitive::PercentileCont, {number, where}, kFloat);
  // An engine may cut the interpolated value short, so it works with spare digits, which are then rounded.
  const auto with_more = [&](int digits) {
    return number_type(leading_digits(type), std::max(type.scale, std::min(type.scale + digits, 24)));
  };
  const Type working = with_more(6);
  const ExprRef found =
      call.add(Primitive::PercentileCont, {explicit_cast(number, working, call.context), where}, working);
  return explicit_cast(found, with_more(3), call.context);
}

const AggregateUse::Key& ordered_value(const Aggregation& call) {
  if (call.use.within_group.size() != 1) throw call.error("it needs WITHIN GROUP (ORDER BY one expression)");
  return call.use.within_group.front();
}

ExprRef continuous_percentile(const Aggregation& call) {
  const AggregateUse::Key& key = ordered_value(call);
  return interpolated(call, key.expr, key.descending ? 1 - fraction_at(call, 0) : fraction_at(call, 0));
}

ExprRef discrete_percentile(const Aggregation& call) {
  call.note(Construct::Kind::Percentile);
  const AggregateUse::Key& key = ordered_value(call);
  const ExprRef value = key.expr->type.kind == TypeKind::Variant ? to_numeric(key.expr, call.context) : key.expr;
  const double fraction = fraction_at(call, 0);
  if (fraction == 0) return call.add(key.descending ? Primitive::Max : Primitive::Min, {value}, value->type);
  return call.add(Primitive::PercentileDisc, {value, plan::literal(key.descending ? -fraction : fraction, kFloat)},
                  value->type);
}

template <Primitive Variance>
ExprRef variance(const Aggregation& call) {
  const ExprRef value = addend(call);
  const Type type = value->type.kind == TypeKind::Float
                        ? kFloat
                        : Type::number(kMaxPrecision, quotient_scale(std::min(value->type.scale * 2, 12)));
  const bool ignores_distinct = call.use.windowed && Variance == Primitive::VarianceSample;
  return ignores_distinct ? of_all_rows(call, Variance, {value}, type) : call.add(Variance, {value}, type);
}

ExprRef kurtosis(const Aggregation& call) {
  const ExprRef value = addend(call);
  return call.add(Primitive::Kurtosis, {value},
                  value->type.kind == TypeKind::Float ? kFloat : Type::number(kMaxPrecision, 12));
}

template <Primitive Variance>
ExprRef deviation(const Aggregation& call) {
  return call.apply("SQRT", {call.add(Variance, {addend(call)}, kFloat)});
}

/// Returns one of the two arguments, in the rows where neither is NULL.
ExprRef paired(const Aggregation& call, std::size_t index) {
  return only_if(plan::is_not_null(call[1 - index]), call[index]);
}

template <std::size_t Index>
ExprRef paired_average(const Aggregation& call) {
  return call.add(Primitive::Avg, {paired(call, Index)}, kFloat);
}

ExprRef slope(const Aggregation& call) {
  const ExprRef spread = call.apply("NULLIFZERO", {call.add(Primitive::VariancePopulation, {paired(call, 1)}, kFloat)});
  return bind_arithmetic(Arithmetic::Divide, call.add(Primitive::CovariancePopulation, call.args, kFloat), spread,
                         call.context);
}

ExprRef intercept(const Aggregation& call) {
  const ExprRef rise = bind_arithmetic(Arithmetic::Multiply, slope(call), paired_average<1>(call), call.context);
  return bind_arithmetic(Arithmetic::Subtract, paired_average<0>(call), rise, call.context);
}

ExprRef correlation(const Aggregation& call) {
  return call.apply("NULLIF", {call.add(Primitive::Correlation, call.args, kFloat), number_literal("NaN")});
}

/// Binds the sum of products of deviations: REGR_SXX, REGR_SYY, and with `Index` 2 REGR_SXY.
template <std::size_t Index>
ExprRef deviation_sum(const Aggregation& call) {
  const ExprRef mean = Index == 2 ? call.add(Primitive::CovariancePopulation, call.args, kFloat)
                                  : call.add(Primitive::VariancePopulation, {paired(call, Index % 2)}, kFloat);
  return bind_arithmetic(Arithmetic::Multiply, mean, call.add(Primitive::Count, {paired(call, 0)}, kCount),
                         call.context);
}

ExprRef determination(const Aggregation& call) {
  const auto varies = [&](std::size_t index) {
    return plan::compare(Function::NotEqual, call.add(Primitive::VariancePopulation, {paired(call, index)}, kFloat),
                         plan::literal(0.0, kFloat));
  };
  return only_if(varies(1),
                 plan::if_else(varies(0), call.apply("SQUARE", {correlation(call)}), plan::literal(1.0, kFloat)));
}

/// Hashes a group by summing its rows' hashes. A sum does not depend on their order, and can be maintained
/// incrementally.
ExprRef hash_rows(const Aggregation& call) {
  const ExprRef total = call.add(Primitive::Sum, {call.apply("HASH", call.args)}, kInteger);
  return plan::if_else(plan::is_null(total), plan::literal(Int128{0}, Type::number(19)), call.apply("HASH", {total}));
}

ExprRef most_frequent(const Aggregation& call) {
  constexpr std::int64_t kMostCounters = 100'000;
  return plan::call(Function::TopCounts, {array_of(call, call[0]), plan::integer(call.constant(1, 1, kMostCounters))},
                    kArray);
}

FunctionDefinition aggregate(std::string_view names, std::string_view parameters, std::string_view summary,
                             AggregateBinder bind) {
  return {names, parameters, summary, nullptr, bind};
}

FunctionDefinition ordered(std::string_view names, std::string_view parameters, std::string_view summary,
                           AggregateBinder bind) {
  return {names, parameters, summary, nullptr, bind, {.takes_within_group = true}};
}

}  // namespace

FunctionFamily aggregate_functions() {
  using Call = const Aggregation&;
  constexpr std::string_view kPair = "float y, float x";
  return {
      aggregate("ANY_VALUE", "any value", "Some value of the group. Firn gives the least, so that it is repeatable.",
                any_value),
      aggregate("APPROX_COUNT_DISTINCT APPROXIMATE_COUNT_DISTINCT HLL", "any value...",
                "The number of distinct values. Firn counts exactly.", count_distinct),
      aggregate("APPROX_PERCENTILE", "float value, float fraction",
                "A percentile, as a FLOAT. Firn computes it exactly.",
                [](Call c) { return interpolated(c, c[0], fraction_at(c, 1)); }),
      aggregate("APPROX_TOP_K", "any value, [integer k = 1], [integer counters]",
                "The k most frequent values, each as `[value, count]`. Firn counts exactly.", most_frequent),
      ordered("ARRAY_AGG ARRAYAGG", "any value",
              "An array of the values that are not NULL, in the order of WITHIN GROUP.",
              [](Call c) { return array_of(c, c[0]); }),
      aggregate("ARRAY_UNION_AGG", "array a", "Each element as often as the array that has most of it, in order.",
                [](Call c) { return plan::call(Function::ArrayUnion, {array_of(c, c[0])}, kArray); }),
      aggregate("ARRAY_UNIQUE_AGG", "any value", "An array of the distinct values.", unique_array),
      aggregate("AVG", "any value", "The mean; exact, and rounded, for a NUMBER.", average),
      aggregate("BITAND_AGG BITANDAGG BIT_ANDAGG BIT_AND_AGG", "integer value", "The bits set in every value.",
                of_type<Primitive::BitAnd, kInteger>),
      aggregate("BITOR_AGG BITORAGG BIT_ORAGG BIT_OR_AGG", "integer value", "The bits set in any value.",
                of_type<Primitive::BitOr, kInteger>),
      aggregate("BITXOR_AGG BITXORAGG BIT_XORAGG BIT_XOR_AGG", "integer value",
                "The bits set in an odd number of values. DISTINCT has no effect.",
                [](Call c) { return of_all_rows(c, Primitive::BitXor, c.args, kInteger); }),
      aggregate("BOOLAND_AGG", "boolean value", "Whether every value is true.", of_own_type<Primitive::Min>),
      aggregate("BOOLOR_AGG", "boolean value", "Whether any value is true.", of_own_type<Primitive::Max>),
      aggregate("BOOLXOR_AGG", "boolean value", "Whether exactly one value is true.", one_true),
      aggregate("CORR", kPair, "The correlation coefficient.", correlation),
      aggregate("COUNT", "[any value...]", "The number of rows (`*`), or of those in which no argument is NULL.",
                count),
      aggregate("COUNT_IF", "boolean condition",
                "The number of rows for which the condition is true; NULL if there are no rows at all.", count_if),
      aggregate("COVAR_POP", kPair, "The population covariance.", of_type<Primitive::CovariancePopulation, kFloat>),
      aggregate("COVAR_SAMP", kPair, "The sample covariance.", of_type<Primitive::CovarianceSample, kFloat>),
      aggregate("HASH_AGG", "any value...",
                "A 64-bit hash of the rows in any order, never NULL. The numbers are Firn's own.", hash_rows),
      aggregate("KURTOSIS", "any value", "The sample excess kurtosis; of a NUMBER, with 12 decimals.", kurtosis),
      ordered("LISTAGG", "any value, [text separator = '']",
              "The values that are not NULL as one text, in the order of WITHIN GROUP.", list),
      aggregate("MAX", "any value", "The largest value.", of_own_type<Primitive::Max>),
      aggregate("MAX_BY", "any value, any key, [integer count]",
                "The value in the row with the largest key, or an array of those in the first `count` rows.",
                value_at_extreme<true>),
      aggregate("MEDIAN", "number value", "The middle value, or the mean of the middle two.",
                [](Call c) { return interpolated(c, c[0], 0.5); }),
      aggregate("MIN", "any value", "The smallest value.", of_own_type<Primitive::Min>),
      aggregate("MIN_BY", "any value, any key, [integer count]",
                "The value in the row with the smallest key, or an array of those in the first `count` rows.",
                value_at_extreme<false>),
      aggregate("MODE", "any value", "The most frequent value; of several, the least.", of_own_type<Primitive::Mode>),
      aggregate("OBJECT_AGG OBJECTAGG", "text key, variant value", "An object with a member for each row.", object),
      ordered("PERCENTILE_CONT", "float fraction", "A percentile of the WITHIN GROUP values, interpolated.",
              continuous_percentile),
      ordered("PERCENTILE_DISC", "float fraction", "The first WITHIN GROUP value at or past a percentile.",
              discrete_percentile),
      aggregate("REGR_AVGX", kPair, "The mean of x, where neither is NULL.", paired_average<1>),
      aggregate("REGR_AVGY", kPair, "The mean of y, where neither is NULL.", paired_average<0>),
      aggregate("REGR_COUNT", kPair, "The number of rows in which neither is NULL.",
                [](Call c) { return c.add(Primitive::Count, {paired(c, 0)}, kCount); }),
      aggregate("REGR_INTERCEPT", kPair, "The intercept of the least-squares line.", intercept),
      aggregate("REGR_R2", kPair, "The coefficient of determination.", determination),
      aggregate("REGR_SLOPE", kPair, "The slope of the least-squares line.", slope),
      aggregate("REGR_SXX", kPair, "The sum of the squared deviations of x.", deviation_sum<1>),
      aggregate("REGR_SXY", kPair, "The sum of the products of the deviations.", deviation_sum<2>),
      aggregate("REGR_SYY", kPair, "The sum of the squared deviations of y.", deviation_sum<0>),
      aggregate("SKEW", "any value", "The sample skewness, as a FLOAT.",
                [](Call c) { return c.add(Primitive::Skew, {addend(c)}, kFloat); }),
      aggregate("STDDEV STDDEV_SAMP", "any value", "The sample standard deviation, as a FLOAT.",
                deviation<Primitive::VarianceSample>),
      aggregate("STDDEV_POP", "any value", "The population standard deviation, as a FLOAT.",
                deviation<Primitive::VariancePopulation>),
      aggregate("SUM", "any value", "The sum; exact for a NUMBER.", sum),
      aggregate("VARIANCE VARIANCE_SAMP VAR_SAMP", "any value",
                "The sample variance; exact, and rounded, for a NUMBER.", variance<Primitive::VarianceSample>),
      aggregate("VARIANCE_POP VAR_POP", "any value", "The population variance; exact, and rounded, for a NUMBER.",
                variance<Primitive::VariancePopulation>),
  };
}

}  // namespace firn::bind
