// Prints types and literals as Trino's SQL.

#include <fmt/core.h>

#include <cmath>

#include "base/overloaded.h"
#include "base/strings.h"
#include "engine/trino/scalar/scalar.h"
#include "types/convert.h"
#include "types/time_text.h"
#include "types/time_zone.h"
#include "types/value_text.h"

namespace firn::engine::trino {
namespace {

constexpr int kNarrowDigits = Type::counter().precision;

Sql between(char quote, std::string_view text) {
  Sql sql(1, quote);
  for (const char c : text) sql.append(c == quote ? 2 : 1, c);
  return sql + quote;
}

Sql print_count(Int128 count, const Type& type) {
  if (type.kind == TypeKind::Number || type.kind == TypeKind::TimestampTz) {
    const std::string digits = number_text(count, type.kind == TypeKind::Number ? type.scale : 0);
    const Sql name = print_type(type);
    return name == "BIGINT" ? fmt::format("BIGINT '{}'", digits) : fmt::format("CAST('{}' AS {})", digits, name);
  }
  const char* name = type.kind == TypeKind::Time ? "TIME" : "TIMESTAMP";
  return fmt::format("{} '{}'", type.kind == TypeKind::Date ? "DATE" : name, time_text(count, type));
}

Sql print_float(double number) {
  if (std::isnan(number)) return "nan()";
  if (std::isinf(number)) return number > 0 ? "infinity()" : "(-infinity())";
  return fmt::format("DOUBLE '{}'", number);
}

}  // namespace

Sql print_type(const Type& type) {
  switch (type.kind) {
    case TypeKind::Null:
    case TypeKind::Boolean:
      return "BOOLEAN";
    case TypeKind::Number:
      if (type.precision <= kNarrowDigits && type.scale == 0) return "BIGINT";
      return fmt::format("DECIMAL({},{})", type.precision <= kNarrowDigits ? kNarrowDigits : kMaxPrecision, type.scale);
    case TypeKind::Float:
      return "DOUBLE";
    case TypeKind::Binary:
      return "VARBINARY";
    case TypeKind::Date:
      return "DATE";
    case TypeKind::Time:
      return "TIME(9)";
    case TypeKind::TimestampNtz:
    case TypeKind::TimestampLtz:
      return "TIMESTAMP(9)";
    case TypeKind::TimestampTz:
      return "DECIMAL(38,0)";
    default:
      return "VARCHAR";
  }
}

std::string time_text(Int128 value, const Type& type) {
  const char* format = type.kind == TypeKind::Time ? "HH24:MI:SS.FF9" : "YYYY-MM-DD HH24:MI:SS.FF9";
  return format_time(wall_time(value, type.kind, kUtc), type.kind == TypeKind::Date ? "YYYY-MM-DD" : format);
}

Sql print_column(plan::ColumnId id) { return "c" + std::to_string(raw(id)); }
Sql print_name(std::string_view name) { return between('"', name); }

Sql print_string(std::string_view text) {
  return utf8::is_valid(text) ? between('\'', text) : between('\'', utf8::encode(utf8::decode(text)));
}

Sql print_literal(const Value& value, const Type& type) {
  return std::visit(Overloaded{[&](std::monostate) { return fmt::format("CAST(NULL AS {})", print_type(type)); },
                               [](bool truth) { return Sql(truth ? "true" : "false"); },
                               [&](Int128 count) { return print_count(count, type); },
                               [](double number) { return print_float(number); },
                               [&](const std::string& text) {
                                 return type.kind == TypeKind::Binary ? fmt::format("X'{}'", hex_encode(text))
                                                                      : "VARCHAR " + print_string(text);
                               }},
                    value);
}

}  // namespace firn::engine::trino
