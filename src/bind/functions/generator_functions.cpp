// The functions that generate data, such as RANDOM.

#include <numbers>

#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "types/decimal.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Function;

constexpr Type kWord = Type::number(19);

ExprRef draw(const Invocation& call, Function function, const Type& type) {
  call.note(Construct::Kind::VolatileFunction);
  return plan::call(function, {}, type);
}

ExprRef random_integer(const Invocation& call) {
  if (!call.has(0)) return draw(call, Function::Random, kWord);
  return call.apply("HASH", {call[0], draw(call, Function::Sequence, kCount)});
}

template <int Bytes>
ExprRef sequence(const Invocation& call) {
  ExprRef next = draw(call, Function::Sequence, kCount);
  [[maybe_unused]] const bool is_signed = call.constant(0, 0, 1) == 1;
  if constexpr (Bytes == 8) {
    return next;
  } else {
    constexpr std::int64_t kHalf = std::int64_t{1} << ((Bytes * 8) - 1);
    const auto compute = [&](Arithmetic op, const ExprRef& a, std::int64_t b) {
      return bind_arithmetic(op, a, plan::integer(b), call.context);
    };
    if (!is_signed) return compute(Arithmetic::Modulo, next, kHalf);
    return compute(Arithmetic::Subtract, compute(Arithmetic::Modulo, compute(Arithmetic::Add, next, kHalf), 2 * kHalf),
                   kHalf);
  }
}

ExprRef fraction(const ExprRef& seed) { return plan::call(Function::Fraction, {seed}, kFloat); }
ExprRef uniform(const Invocation& call) {
  const auto compute = [&](Arithmetic op, const ExprRef& a, const ExprRef& b) {
    return bind_arithmetic(op, a, b, call.context);
  };
  const Type type = common_type({call[0], call[1]}, call.context);
  const ExprRef span = compute(Arithmetic::Subtract, call[1], call[0]);
  if (type.kind == TypeKind::Float)
    return compute(Arithmetic::Add, call[0], compute(Arithmetic::Multiply, fraction(call[2]), span));
  const ExprRef unit = plan::literal(Int128{1}, number_type(1, type.scale));
  const ExprRef spread = compute(Arithmetic::Multiply, fraction(call[2]), compute(Arithmetic::Add, span, unit));
  const ExprRef steps = call.apply("FLOOR", {spread, plan::integer(type.scale)});
  return explicit_cast(compute(Arithmetic::Add, call[0], explicit_cast(steps, span->type, call.context)), type,
                       call.context);
}

/// Draws from a normal distribution by the Box-Muller transform.
ExprRef normal(const Invocation& call) {
  const auto times = [&](const ExprRef& a, const ExprRef& b) {
    return bind_arithmetic(Arithmetic::Multiply, a, b, call.context);
  };
  const ExprRef standard = with_value(call[2], [&](const ExprRef& seed) {
    const ExprRef above_zero = bind_arithmetic(Arithmetic::Subtract, real(1), fraction(seed), call.context);
    const ExprRef radius = call.apply("SQRT", {times(real(-2), call.apply("LN", {above_zero}))});
    return times(radius, call.apply("COS", {times(real(2 * std::numbers::pi), fraction(call.apply("HASH", {seed})))}));
  });
  return bind_arithmetic(Arithmetic::Add, call[0], times(call[1], standard), call.context);
}

ExprRef uuid(const Invocation& call) {
  constexpr Type kUuid = Type::varchar(36);
  if (call.args.size() == 1) throw call.error("it takes no argument, or a UUID and a name");
  return call.has(0) ? call.to(Function::NameUuid, kUuid) : draw(call, Function::Uuid, kUuid);
}

ExprRef zipf(const Invocation& call) {
  constexpr std::int64_t kMostRanks = 16'777'215;
  if (call[0]->as<plan::Literal>() == nullptr) throw call.error("the exponent needs to be a constant");
  return plan::call(Function::Zipf, {call[0], plan::integer(call.constant(1, 1, kMostRanks)), fraction(call[2])},
                    kCount);
}

}  // namespace

FunctionFamily generator_functions() {
  return {
      {"NORMAL", "float mean, float deviation, integer generator",
       "A FLOAT from a normal distribution, fixed by the generator's value.", normal},
      {"RANDOM", "[integer seed]", "A random 64-bit integer. A seed gives the same numbers each time.", random_integer},
      {"RANDSTR", "integer length, integer generator", "Letters and digits, fixed by the generator's value.",
       primitive<Function::RandomText, kText>},
      {"SEQ1", "[integer signed = 0]",
       "0, 1, 2 and so on, starting again after 127: from 0, or if signed is 1 from -128.", sequence<1>},
      {"SEQ2", "[integer signed = 0]", "0, 1, 2 and so on, starting again after 32767.", sequence<2>},
      {"SEQ4", "[integer signed = 0]", "0, 1, 2 and so on, starting again after 2147483647.", sequence<4>},
      {"SEQ8", "[integer signed = 0]", "0, 1, 2 and so on.", sequence<8>},
      {"UNIFORM", "number low, number high, integer generator",
       "A number from low to high inclusive, fixed by the generator's value, which is usually RANDOM().", uniform},
      {"UUID_STRING", "[text namespace], [text name]",
       "A random UUID, or the one (version 5) for a name within a UUID.", uuid},
      {"ZIPF", "float exponent, integer count, integer generator",
       "A rank from 1 to count in a Zipf distribution, fixed by the generator's value.", zipf},
  };
}

}  // namespace firn::bind
