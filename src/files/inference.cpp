#include "files/inference.h"

#include <algorithm>

#include "base/convert.h"
#include "base/decimal.h"
#include "base/field_text.h"
#include "base/json.h"
#include "base/strings.h"
#include "plan/build.h"

namespace firn::files {
namespace {

constexpr int kMostFloatDigits = 17;

bool is_date_or_timestamp(const Type& type) { return type.kind == TypeKind::Date || type.is_timestamp(); }

Type described_type(const Row& row) {
  const auto& name = std::get<std::string>(row[1]);
  if (name == "NUMBER")
    return Type::number(static_cast<int>(std::get<Int128>(row[2])), static_cast<int>(std::get<Int128>(row[3])));
  for (const Type& type :
       {Type::boolean(), Type::floating(), Type::binary(), Type::date(), Type::time(), Type::timestamp_ntz(),
        Type::timestamp_ltz(), Type::variant(), Type::object(), Type::array()}) {
    if (to_string(type).starts_with(name)) return type;
  }
  return Type::varchar();
}

}  // namespace

Type number_type(int leading, int scale) {
  if (leading + scale <= kMaxPrecision && scale < kMaxPrecision)
    return Type::number(std::max(leading + scale, 1), scale);
  return scale == 0 ? Type::varchar() : Type::floating();
}

Type json_type(std::string_view json) {
  switch (json::kind_of(json)) {
    case json::Kind::Boolean:
      return Type::boolean();
    case json::Kind::String:
    case json::Kind::Typed:
      return Type::varchar();
    case json::Kind::Object:
      return Type::object();
    case json::Kind::Array:
      return Type::array();
    case json::Kind::Double:
      return Type::floating();
    case json::Kind::Null:
    case json::Kind::Undefined:
      return {};
    case json::Kind::Integer:
    case json::Kind::Decimal:
      break;
  }
  const NumberField number = read_number_field(json, false).value_or(NumberField{});
  return number_type(number.leading_digits, number.scale);
}

Type wider_type(const Type& a, const Type& b) {
  if (a.kind > b.kind) return wider_type(b, a);
  if (a.kind == TypeKind::Null || a == b) return b;
  if (a.kind == TypeKind::Number && b.kind == TypeKind::Number) {
    return number_type(std::max(leading_digits(a), leading_digits(b)), std::max(a.scale, b.scale));
  }
  if (a.is_numeric() && b.is_numeric()) return a.scale == 0 && a.precision > kMostFloatDigits ? Type::varchar() : b;
  if (is_date_or_timestamp(a) && is_date_or_timestamp(b)) return b;
  return b.is_semi_structured() ? Type::variant() : Type::varchar();
}

Type text_type(const std::string& text) {
  if (same_ignoring_case(text, "true") || same_ignoring_case(text, "false")) return Type::boolean();
  if (is_number_text(text)) {
    const std::optional<NumberField> number = read_number_field(text, false);
    if (!number || number->is_code) return Type::varchar();
    return number->approximate ? Type::floating() : number_type(number->leading_digits, number->scale);
  }
  if (const std::optional<WallTime> time = detect_timestamp(text)) {
    if (!shows_time_of_day(text)) return Type::date();
    return time->offset_minutes ? Type::timestamp_tz() : Type::timestamp_ntz();
  }
  return text.find(':') <= 2 && detect_time_of_day(text) ? Type::time() : Type::varchar();
}

plan::PlanRef describe_parquet(plan::FileSource source) {
  source.format = plan::FileSource::Format::ParquetColumns;
  return plan::make(plan::FileScan{std::move(source)},
                    {plan::Column::fresh(Type::varchar()), plan::Column::fresh(Type::varchar()),
                     plan::Column::fresh(Type::counter()), plan::Column::fresh(Type::counter())});
}

ParquetColumn parquet_column(const Row& row) { return {std::get<std::string>(row[0]), described_type(row)}; }

}  // namespace firn::files
