// The meaning of types/convert.h. Each conversion first gives NULL for a value that does not convert.
#include <fmt/core.h>

#include "engine/trino/scalar/json.h"
#include "engine/trino/scalar/moments.h"
#include "types/convert.h"
#include "types/json.h"

namespace firn::engine::trino {
namespace {

constexpr const char* kNumberText = R"('\A[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,4})?\z')";

/// Returns the text of a FLOAT, given the FLOAT and its text if it is finite.
constexpr std::string_view kFiniteOrNamed =
    "CASE WHEN is_finite(@0) THEN @1 WHEN is_nan(@0) THEN 'NaN' WHEN @0>0 THEN 'inf' WHEN @0<0 THEN '-inf' END";

bool is_temporal(const Type& type) {
  return type.is_timestamp() || type.kind == TypeKind::Date || type.kind == TypeKind::Time;
}

Sql to_number(const Sql& value, const Type& to) {
  return fmt::format("CAST(TRY_CAST({} AS DECIMAL({},{})) AS {})", value, to.precision, to.scale, print_type(to));
}

Sql fitted(const Sql& value, const Type& to) {
  if (to.length >= (to.kind == TypeKind::Binary ? kDefaultBinaryLength : kDefaultVarcharLength)) return value;
  return fill("IF(length(@0)<=@1,@0)", {value, std::to_string(to.length)});
}

/// Returns the fewest digits that read back as the number, with an exponent only where it is very large or small.
Sql float_text(const Sql& number) {
  return with(number, [](const Sql& x) {
    const Sql scientific =
        fill(R"(regexp_replace(filter(ARRAY[format('%.14e',@0+0e0),format('%.15e',@0),format('%.16e',@0)],)"
             R"(t#->CAST(t# AS DOUBLE)=@0)[1],'\.?0*e','e'))",
             {x});
    const Sql finite = with(scientific, [&](const Sql& text) {
      return fill("IF(@0=0 OR abs(@0)>=1e-4 AND abs(@0)<1e16,@1,@2)",
                  {x, without_trailing_zeros(fill("CAST(CAST(@0 AS DECIMAL(38,21)) AS VARCHAR)", {text})), text});
    });
    return fill(kFiniteOrNamed, {x, finite});
  });
}

/// With `whole`, microseconds and nanoseconds show where there are any.
Sql temporal_text(const Operand& value, const Sql& zone, bool whole) {
  if (value.type.kind == TypeKind::Date) return fill("ltrim(CAST(@0 AS VARCHAR),'+')", {value.sql});
  if (value.type.kind == TypeKind::Time)
    return fill("regexp_replace(CAST(@0 AS VARCHAR),@1)",
                {value.sql, whole ? R"('\.0{9}\z|(000){1,2}\z')" : R"('\..*')"});
  return with(value.sql, [&](const Sql& name) {
    const Wall wall = wall_of({name, value.type}, zone);
    Sql text = fill("regexp_replace(ltrim(CAST(@0 AS VARCHAR),'+'),@1)",
                    {wall.time, whole ? R"('(000){1,2}\z')" : R"('.{6}\z')"});
    if (wall.offset.empty()) return text;
    return with(wall.offset,
                [&](const Sql& offset) { return fill("concat(@0,@1)", {text, formatted({name, offset}, " TZHTZM")}); });
  });
}

/// Does what json::typed does. The value's SQL must be cheap to repeat.
Sql typed_string(const Operand& value, const Sql& zone) {
  const TypeKind kind = value.type.kind;
  Sql digits = "''";
  if (kind == TypeKind::TimestampLtz || kind == TypeKind::TimestampTz) {
    digits = fill("lpad(CAST(@0+DECIMAL '1@1' AS VARCHAR),@2,'0')",
                  {kind == TypeKind::TimestampTz ? instant_in(value.sql) : nanos_of(value.sql),
                   Sql(json::kInstantDigits - 1, '0'), std::to_string(json::kInstantDigits)});
  }
  return fill(R"(concat(@0,@1,';',@2,'"'))",
              {print_string(std::string(json::kTypeMark) + json::letter_of(kind)), digits,
               kind == TypeKind::Binary ? text_of(value, zone) : temporal_text(value, zone, true)});
}

Sql from_epoch(const Sql& seconds, const Type& to, const Sql& zone) {
  const Sql nanos = with(seconds, [](const Sql& name) {
    return fill("try(CAST(floor(@0*DECIMAL '1000000000') AS DECIMAL(38,0)))", {name});
  });
  return with(at_nanos(fill("IF(abs(@0)<DECIMAL '300000000000000000000',@0)", {nanos})),
              [&](const Sql& utc) { return temporal_of(wall_of({utc, Type::timestamp_ltz()}, zone), to, zone); });
}

Sql from_number(const Operand& number, const Type& to, const Sql& zone) {
  if (to.kind == TypeKind::Boolean)
    return fill(number.type.kind == TypeKind::Float ? "IF(is_finite(@0),@0<>0)" : "(@0<>0)", {number.sql});
  if (to.kind == TypeKind::Float) return number.as(to);
  if (to.kind == TypeKind::Number) return to_number(number.sql, to);
  const Sql exact =
      number.type.kind == TypeKind::Float ? to_number(number.sql, Type::number(kMaxPrecision, 6)) : number.sql;
  return from_epoch(exact, to, to.kind == TypeKind::TimestampNtz ? kUtcZone : zone);
}

Sql from_text(const Sql& text, const Type& to, const Sql& zone) {
  switch (to.kind) {
    case TypeKind::Boolean:
      return fill(
          "CASE WHEN @0 IN('true','t','yes','y','on','1') THEN true WHEN @0 IN('false','f','no','n','off','0') THEN "
          "false END",
          {"lower(" + stripped(text) + ")"});
    case TypeKind::Number:
      return to_number(fill("regexp_extract(@0,@1)", {stripped(text), kNumberText}), to);
    case TypeKind::Float:
      return parsed_float(stripped(text));
    case TypeKind::Varchar:
      return fitted(text, to);
    case TypeKind::Binary:
      return fitted(fill("try(from_hex(@0))", {text}), to);
    default:
      return detected(text, to, zone);
  }
}

/// Returns the value, with a typed string as an ordinary one. If its type has no cast to `to`, no cast takes its text
/// either.
Sql convertible(const Sql& json, const Type& to) {
  std::string letters;
  for (const TypeKind kind : {TypeKind::Binary, TypeKind::Date, TypeKind::Time, TypeKind::TimestampNtz,
                              TypeKind::TimestampLtz, TypeKind::TimestampTz}) {
    if (is_convertible(kind, to.kind)) letters += json::letter_of(kind);
  }
  return letters.empty() ? json : fill(R"(regexp_replace(@0,'\A"\\/[@1][0-9]*;','"'))", {json, letters});
}

/// Returns a JSON number as seconds since the epoch, or NULL. The unit of a whole number depends on its size.
Sql epoch_seconds(const Sql& json) {
  return fill(R"(coalesce(CAST(concat(CAST(@1 AS VARCHAR),'E-9') AS DECIMAL(38,12)),)"
              R"(TRY_CAST(regexp_extract(@0,'\A-?[0-9]+\.[0-9]+\z') AS DECIMAL(38,12))))",
              {json, counted_nanos(json)});
}

Sql from_variant(const Sql& json, const Type& to, const Sql& zone) {
  if (to.kind == TypeKind::Array) return fill("IF(starts_with(@0,'['),@0,concat('[',@0,']'))", {json});
  if (to.kind == TypeKind::Object) return fill("IF(starts_with(@0,'{'),@0)", {json});
  if (to.kind == TypeKind::Varchar) return fitted(json_text(json), to);
  const Sql unquoted = json_unquoted(convertible(json, to));
  if (to.kind == TypeKind::Boolean) {
    return fill(R"(IF(regexp_like(@0,'\A["tf]'),@1,@2))",
                {json, from_text(unquoted, to, zone), from_number({parsed_float(json), Type::floating()}, to, zone)});
  }
  if (to.is_numeric())
    return from_text(fill("CASE @0 WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE @1 END", {json, unquoted}), to,
                     zone);
  const Sql other = to.is_timestamp() ? from_epoch(epoch_seconds(json), to, zone) : "NULL";
  return fill(R"(IF(starts_with(@0,'"'),@1,@2))", {json, from_text(unquoted, to, zone), other});
}

/// Converts the value, or gives NULL. The value's SQL must be cheap to repeat.
Sql attempt(const Operand& value, const Type& to, const Sql& zone) {
  const Type& from = value.type;
  if (from.is_semi_structured()) return from_variant(value.sql, to, zone);
  if (from.kind == TypeKind::Varchar) return from_text(value.sql, to, zone);
  if (to.kind == TypeKind::Varchar) return fitted(text_of(value, zone), to);
  if (from.kind == TypeKind::Binary) return fitted(value.sql, to);
  if (from.kind == TypeKind::Boolean)
    return from_number({fill("CAST(@0 AS BIGINT)", {value.sql}), Type::counter()}, to, zone);
  return from_number(value, to, zone);
}

/// Returns a conversion that no value fails.
std::optional<Sql> certain(const Operand& value, const Type& to, const Sql& zone) {
  const Type& from = value.type;
  if (from.kind == TypeKind::Null) return print_literal({}, to);
  if (to.kind == TypeKind::Variant) return json_of(value, zone);
  if (from.is_semi_structured()) return std::nullopt;
  if (to.kind == TypeKind::Array) return fill("concat('[',@0,']')", {json_of(value, zone)});
  if (is_temporal(from) && is_temporal(to)) {
    if (from.kind == to.kind && to.scale >= from.scale) return value.sql;
    return with(value.sql, [&](const Sql& name) { return temporal_of(wall_of({name, from}, zone), to, zone); });
  }
  if (from.kind == to.kind && from.kind != TypeKind::Number && to.length >= from.length) return value.sql;
  const bool widens =
      to.kind == TypeKind::Number && leading_digits(to) >= leading_digits(from) + (to.scale < from.scale ? 1 : 0);
  if (from.kind == TypeKind::Number && (widens || to.kind == TypeKind::Float)) return value.as(to);
  if (to.kind == TypeKind::Varchar && to.length >= kDefaultVarcharLength) return text_of(value, zone);
  return std::nullopt;
}

}  // namespace

Sql stripped(const Sql& text) { return fill(R"(trim(BOTH U&' \0009\000A\000B\000C\000D' FROM @0))", {text}); }

Sql without_trailing_zeros(const Sql& number_text) {
  return fill(R"(regexp_replace(@0,'\.0*\z|(\.[0-9]*?[1-9])0+\z','$1'))", {number_text});
}

Sql rounded_text_of_float(const Sql& number) {
  return with(number, [](const Sql& x) {
    const Sql decimals =
        fill("(9+least(length(CAST(CAST(truncate(least(abs(@0),1e6)) AS BIGINT) AS VARCHAR))-1,5))", {x});
    const Sql scientific =
        fill(R"(regexp_replace(format(concat('%.',CAST(@1 AS VARCHAR),'e'),@0+0e0),'\.?0*e','e'))", {x, decimals});
    const Sql finite = with(scientific, [&](const Sql& text) {
      return fill(R"(IF(regexp_like(@0,'e(-0[1-4]|\+0[0-9]|\+1[0-4])\z'),@1,@0))",
                  {text, without_trailing_zeros(fill("CAST(CAST(@0 AS DECIMAL(38,21)) AS VARCHAR)", {text}))});
    });
    return fill(kFiniteOrNamed, {x, finite});
  });
}

Sql parsed_float(const Sql& text) {
  return fill(R"(CASE WHEN regexp_like(@0,@1) THEN CAST(@0 AS DOUBLE) WHEN lower(@0)='nan' THEN nan() )"
              R"(WHEN regexp_like(@0,'(?i)\A[+-]?inf(inity)?\z') THEN IF(starts_with(@0,'-'),-1,1)*infinity() END)",
              {text, kNumberText});
}

Sql text_of(const Operand& value, const Sql& zone) {
  if (is_temporal(value.type)) return temporal_text(value, zone, false);
  if (value.type.is_semi_structured()) return json_plain(value.sql);
  if (value.type.kind == TypeKind::Float) return float_text(value.sql);
  return fill(value.type.kind == TypeKind::Binary ? "to_hex(@0)" : "CAST(@0 AS VARCHAR)", {value.sql});
}

Sql json_of(const Operand& value, const Sql& zone) {
  const Type& type = value.type;
  if (type.is_semi_structured()) return value.sql;
  if (type.kind == TypeKind::Float) return json_float(value.sql);
  if (type.kind == TypeKind::Varchar) return json_string(value.sql);
  if (is_temporal(type) || type.kind == TypeKind::Binary)
    return with(value.sql, [&](const Sql& name) { return typed_string({name, type}, zone); });
  const Sql text = text_of(value, zone);
  return type.kind == TypeKind::Number && type.scale > 0 ? without_trailing_zeros(text) : text;
}

Sql print_cast(const Site& call) {
  const Type& from = call[0].type;
  const Sql zone = call.args.size() > 1 ? call[1].sql : kUtcZone;
  if (std::optional<Sql> sql = certain(call[0], call.type, zone)) return *std::move(sql);
  // A JSON null becomes SQL's.
  const Sql source = from.is_semi_structured() ? unless_equal(call[0].sql, "'null'") : call[0].sql;
  return with(source, [&](const Sql& name) {
    const Operand value{name, from};
    const Sql converted = attempt(value, call.type, zone);
    if (call.function == plan::Function::TryCast) return fill("CAST(@0 AS @1)", {converted, print_type(call.type)});
    const Sql error =
        cast_failure(text_of(value, zone), from, call.type, call.args.size() > 2 ? call[2].sql : "''", call.origin);
    return fill("coalesce(@0,IF(@1 IS NOT NULL,@2))", {converted, name, error});
  });
}

}  // namespace firn::engine::trino
