// Prints arithmetic, mathematics and hashes as Trino's SQL.

#include <fmt/core.h>

#include <cmath>

#include "base/strings.h"
#include "engine/trino/scalar/json.h"
#include "engine/trino/scalar/moments.h"
#include "engine/trino/scalar/pattern.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::engine::trino {
namespace {

using enum plan::Function;

Type wide(int scale) { return Type::number(kMaxPrecision, scale); }
bool is_bigint(const Type& type) { return print_type(type) == "BIGINT"; }
Sql cast(const Sql& value, const Type& type) { return fmt::format("CAST({} AS {})", value, print_type(type)); }
Sql ten_to(int exponent) {
  return fmt::format("DECIMAL '{}'", exponent < 0 ? number_text(1, -exponent) : number_text(power_of_ten(exponent)));
}

/// Where a DECIMAL result might need more than 38 digits, Trino drops decimals to make room, though it keeps this many
/// of a product or a quotient. What would lose any goes through NUMBER, which is slower and has room for 100 digits.
constexpr int kSafeScale = 6;

/// Returns the operand as a DECIMAL, and that type's precision.
std::pair<Sql, int> as_decimal(const Operand& operand) {
  const int narrow = Type::counter().precision;
  if (is_bigint(operand.type)) return {fmt::format("CAST({} AS DECIMAL({},0))", operand.sql, narrow + 1), narrow + 1};
  return {operand.sql, operand.type.precision <= narrow ? narrow : kMaxPrecision};
}

/// Returns the number times ten to the power of `places`, as a DECIMAL with that scale.
Sql shifted(const Operand& number, int places, int scale) {
  if (places == 0) return number.as(wide(scale));
  return product(number, {ten_to(places), Type::number(std::abs(places) + 1, std::max(0, -places))}, wide(scale));
}

Sql arithmetic(const Site& call, char sign) {
  const Type& type = call.type;
  if (type.kind == TypeKind::Float || is_bigint(type))
    return fmt::format("({}{}{})", call[0].as(type), sign, call[1].as(type));
  if (sign == '*') return product(call[0], call[1], type);
  const auto [left, left_digits] = as_decimal(call[0]);
  const auto [right, right_digits] = as_decimal(call[1]);
  if (std::max(left_digits, right_digits) < kMaxPrecision) return cast(left + sign + right, type);
  const Type common = wide(std::max(call[0].type.scale, call[1].type.scale));
  return cast(call[0].as(common) + sign + call[1].as(common), type);
}

Sql float_quotient(const Sql& dividend, const Sql& divisor, std::string_view sign, const plan::Origin* origin) {
  return fill("IF(@1=0 AND @0 IS NOT NULL,@3,@0@2@1)",
              {dividend, divisor, Sql(sign), failure(errc::kDivisionByZero, "'Division by zero'", origin)});
}

Sql division(const Site& call) {
  const Type& type = call.type;
  const bool divides = call.function == Divide;
  if (type.kind == TypeKind::Float)
    return float_quotient(call[0].as(type), call[1].as(type), divides ? "/" : "%", call.origin);
  const auto exact = [&](const Operand& a, const Operand& b) {
    if (divides) return quotient(a, b, type);
    if (is_bigint(a.type) && is_bigint(b.type)) return call.from_whole("(" + a.sql + "%" + b.sql + ")");
    return cast(a.as(wide(type.scale)) + "%" + b.as(wide(type.scale)), type);
  };
  if (call[1].value != nullptr) return exact(call[0], call[1]);
  // Overflow is checked here, since Trino's own error would not name the expression.
  return with(call[0].sql, [&](const Sql& a) {
    return with(call[1].sql, [&](const Sql& b) {
      return fill("IF(@1=0 AND @0 IS NOT NULL,@2,@3)",
                  {a, b, failure(errc::kDivisionByZero, "'Division by zero'", call.origin),
                   exact({a, call[0].type}, {b, call[1].type})});
    });
  });
}

/// Rounds a DECIMAL or a DOUBLE to a whole number.
Sql rounded(const Sql& value, Rounding rounding) {
  switch (rounding) {
    case Rounding::Floor:
      return fill("floor(@0)", {value});
    case Rounding::Ceiling:
      return fill("ceiling(@0)", {value});
    case Rounding::TowardZero:
      return fill("truncate(@0)", {value});
    case Rounding::HalfToEven:
      return fill("IF(abs(@0-truncate(@0))=0.5 AND truncate(@0)%2=0,truncate(@0),round(@0))", {value});
    case Rounding::HalfAwayFromZero:
      break;
  }
  return fill("IF(abs(@0-truncate(@0))>=0.5,truncate(@0)+sign(@0),truncate(@0))", {value});
}

Sql round_number(const Site& call) {
  const int scale = call[0].type.scale;
  const auto places = static_cast<int>(std::clamp<std::int64_t>(call.number(1), -kMaxPrecision, scale));
  if (scale - places >= kMaxPrecision) throw Lacking("it rounds by more than 37 places");
  const Sql whole = rounded(shifted(call[0], places, scale - places), static_cast<Rounding>(call.number(2)));
  return cast(shifted({cast(whole, wide(0)), wide(0)}, -places, std::max(0, places)), call.type);
}

Sql round_float(const Site& call) {
  const std::int64_t places = call.number(1);
  const Sql unit = print_literal(std::pow(10.0, static_cast<double>(std::abs(places))), Type::floating());
  return with(call[0].sql, [&](const Sql& value) {
    return with(fill(places < 0 ? "(@0/@1)" : "(@0*@1)", {value, unit}), [&](const Sql& scaled) {
      return fill("IF(is_finite(@0),@1@2@3+0e0,@4)", {scaled, rounded(scaled, static_cast<Rounding>(call.number(2))),
                                                      places < 0 ? "*" : "/", unit, value});
    });
  });
}

/// Applies `pattern` to a FLOAT, and raises an error where a real argument gives no result.
Sql defined(const Site& call, const Sql& argument, std::string_view name, std::string_view pattern) {
  return with(argument, [&](const Sql& x) {
    const Sql message =
        fill("concat('Invalid floating point operation: @0(',@1,')')", {Sql(name), text_of({x, Type::floating()}, "")});
    return fill("IF(is_nan(@0) AND NOT is_nan(@1),@2,@0)",
                {fill(pattern, {x, call.args.back().sql}), x, failure(errc::kInvalidOperation, message, call.origin)});
  });
}

Sql natural_log(const Site& call, const Sql& x) { return defined(call, x, "log", "IF(@0=0,nan(),ln(@0))"); }

Sql logarithm(const Site& call) {
  return with(call[0].sql, [&](const Sql& base) {
    return with(call[1].sql, [&](const Sql& x) {
      // Trino's log2 is not exact at the powers of two.
      return fill("IF(@2 IS NULL,NULL,IF(@0=10,log10(@1),IF(@0=2 AND power(2,round(@2))=@1,round(@2),@2)))",
                  {base, x, float_quotient(natural_log(call, x), natural_log(call, base), "/", call.origin)});
    });
  });
}

// Trino's BIGINT arithmetic does not wrap, so that of hashes goes through DECIMAL.
Sql wrapped(const Sql& decimal) {
  return fill("CAST(((@0)%@1+@1+@2)%@1-@2 AS BIGINT)",
              {decimal, "DECIMAL '18446744073709551616'", "DECIMAL '9223372036854775808'"});
}

Sql wrapped_product(const Sql& value, std::uint64_t factor) {
  return wrapped(fill("(@0*@1+@0*@2%4294967296*DECIMAL '4294967296')",
                      {cast(value, wide(0)), std::to_string(factor & 0xFFFFFFFFU), std::to_string(factor >> 32U)}));
}

/// The finishing step of SplitMix64.
Sql mixed(const Sql& value) {
  const auto fold = [](const Sql& x, const char* bits) {
    return fill("bitwise_xor(@0,bitwise_right_shift(@0,@1))", {x, bits});
  };
  const Sql start = wrapped(cast(value, wide(0)) + "+DECIMAL '11400714819323198485'");
  const Sql middle = wrapped_product(fold(start, "30"), 0xBF58476D1CE4E5B9U);
  return fold(wrapped_product(fold(middle, "27"), 0x94D049BB133111EBU), "31");
}

/// FNV-1a, mixed.
Sql hash_of(const Sql& text) {
  return mixed(fill("reduce(regexp_extract_all(to_hex(to_utf8(@0)),'..'),BIGINT '-3750763034362895579',(h,b)->@1,h->h)",
                    {text, wrapped_product("bitwise_xor(h,from_base(b,16))", 0x100000001B3U)}));
}

/// Each match is a JSON string or a FLOAT. The second group has an instant's digits, and the third a FLOAT's.
Sql hash_form(const Sql& variant) {
  constexpr const char* kTokens = R"('("\\/[YZ]([0-9]+);[^"]*"|"(?:[^"\\]|\\.)*+"|(-?[0-9]\.[0-9]+e\+[0-9]+))')";
  const Sql nanos = fmt::format("(CAST(token[2] AS DECIMAL(38,0))-{})", ten_to(json::kInstantDigits - 1));
  const Sql whole = fill(
      "IF(@0=truncate(@0),IF(abs(@0)<9e18,CAST(CAST(@0 AS BIGINT) AS VARCHAR),"
      "CAST(TRY_CAST(token[3] AS DECIMAL(38,0)) AS VARCHAR)))",
      {"CAST(token[3] AS DOUBLE)"});
  return fill("regexp_replace(@0,@1,token->coalesce(IF(token[2] IS NOT NULL,@2,@3),token[1]))",
              {variant, kTokens, json_of({at_nanos(nanos), Type::timestamp_ltz()}, kUtcZone), whole});
}

std::optional<Sql> whole_result(const Site& call) {
  switch (call.function) {
    case BitAnd:
      return call.fill("bitwise_and(@0,@1)");
    case BitOr:
      return call.fill("bitwise_or(@0,@1)");
    case BitXor:
      return call.fill("bitwise_xor(@0,@1)");
    case ShiftRight:
      return call.fill("bitwise_right_shift_arithmetic(@0,CAST(least(@1,63) AS INTEGER))");
    case Hash:
      return hash_of(json_plain(call[0].sql));
    case Sign:
      return fill("CAST(sign(@0) AS BIGINT)", {call[0].sql});
    default:
      return std::nullopt;
  }
}

std::optional<Sql> float_function(const Site& call) {
  const std::string name = ascii_lower(plan::name_of(call.function));
  switch (call.function) {
    case Cbrt:
    case Exp:
    case Atan:
    case Sinh:
    case Cosh:
    case Tanh:
      return call.fill(name + "(@0)");
    case Atan2:
      return call.fill("atan2(@0+0e0,@1+0e0)");
    case Sqrt:
    case Sin:
    case Cos:
    case Tan:
    case Asin:
    case Acos:
      return defined(call, call[0].sql, name, name + "(@0)");
    case Power:
      return defined(call, call[0].sql, "pow", "power(@0+0e0,@1)");
    case Ln:
      return natural_log(call, call[0].sql);
    case Log:
      return logarithm(call);
    case RoundFloat:
      return round_float(call);
    case Fraction:
      return fill("(bitwise_right_shift(@0,11)/9007199254740992e0)", {mixed(call[0].sql)});
    default:
      return std::nullopt;
  }
}

}  // namespace

Sql as_number(const Sql& value) { return fmt::format("CAST({} AS NUMBER)", value); }

// Trino's own quotient of NUMBERs has too few decimals, so this rounds first, and then divides with no remainder.
Sql quotient_of_numbers(const Sql& dividend, const Sql& divisor, const Type& type) {
  const Sql scale = std::to_string(type.scale);
  const Sql raised = fill("(@0*NUMBER '1E@2'+sign(@0)*abs(@1)*NUMBER '0.5')", {dividend, divisor, scale});
  return cast(fill("(@0-@0%@1)/@1*NUMBER '1E-@2'", {raised, divisor, scale}), type);
}

Sql product(const Operand& a, const Operand& b, const Type& type) {
  const auto [left, left_digits] = as_decimal(a);
  const auto [right, right_digits] = as_decimal(b);
  const bool is_exact = a.type.scale + b.type.scale <= kSafeScale || left_digits + right_digits < kMaxPrecision;
  return cast(is_exact ? left + '*' + right : as_number(a.sql) + '*' + as_number(b.sql), type);
}

Sql quotient(const Operand& dividend, const Operand& divisor, const Type& type) {
  // Trino rounds half away from zero, and keeps the dividend's scale if that is a safe one and the divisor is whole.
  const int places = divisor.type.scale;
  const int digits = dividend.type.precision - dividend.type.scale + places + type.scale;
  if (type.scale >= kSafeScale && (places == 0 || digits <= kMaxPrecision))
    return cast(shifted(dividend, places, type.scale) + '/' + shifted(divisor, places, 0), type);
  // Both are bound at once, since a lambda may hold no aggregate.
  return with(fmt::format("ROW({},{})", as_number(dividend.sql), as_number(divisor.sql)),
              [&](const Sql& pair) { return quotient_of_numbers(pair + "[1]", pair + "[2]", type); });
}

Sql floor_quotient(const Sql& whole, std::int64_t divisor) {
  return fill("((@0-(@0%@1+@1)%@1)/@1)", {whole, std::to_string(divisor)});
}

std::optional<Sql> print_number_function(const Site& call) {
  switch (call.function) {
    case Add:
      return arithmetic(call, '+');
    case Subtract:
      return arithmetic(call, '-');
    case Multiply:
      return arithmetic(call, '*');
    case Divide:
    case Modulo:
      return division(call);
    case Negate:
      return "(-" + call[0].as(call.type) + ")";
    case Abs:
      return "abs(" + call[0].as(call.type) + ")";
    case Round:
      return round_number(call);
    case HashForm:
      return hash_form(call[0].sql);
    case FloatText:
      return rounded_text_of_float(call[0].sql);
    default:
      break;
  }
  if (const std::optional<Sql> whole = whole_result(call)) return call.from_whole(*whole);
  return float_function(call);
}

}  // namespace firn::engine::trino
