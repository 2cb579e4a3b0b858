#include "server/sessions/result_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "execution/result_pages.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/time_zone.h"
#include "types/value_text.h"

namespace firn::server {
namespace {

/// Writes seconds, with exactly `scale` digits after the point.
std::string seconds_text(Int128 nanoseconds, int scale) {
  return number_text(*rescale({nanoseconds, kNanosecondScale}, scale, Rounding::Floor), scale);
}

std::string cell_text(const execution::Result& result, const ColumnVector& cells, std::size_t row, const Type& type,
                      const CellStyle& style) {
  if (style.formatted.contains(type.kind)) {
    return output_text(cells.value(row, type), type, result.time_zone, result.conventions);
  }
  switch (type.kind) {
    case TypeKind::Boolean:
      return style.boolean_words ? json::boolean(cells.words()[row] != 0) : std::to_string(cells.words()[row]);
    case TypeKind::Number:
      return number_text(cells.integer(row), type.scale);
    case TypeKind::Float:
      return float_text(std::get<double>(cells.value(row, type)));
    case TypeKind::Binary:
      return hex_encode(cells.text(row));
    case TypeKind::Date:
      return std::to_string(cells.words()[row]);
    case TypeKind::Time:
    case TypeKind::TimestampNtz:
    case TypeKind::TimestampLtz:
      return seconds_text(cells.integer(row), type.scale);
    case TypeKind::TimestampTz: {
      const ZonedTime time = ZonedTime::unpack(cells.integer(row));
      return fmt::format("{} {}", seconds_text(time.utc_nanoseconds(), type.scale), time.offset_minutes + kOffsetBias);
    }
    case TypeKind::Variant:
    case TypeKind::Object:
    case TypeKind::Array:
      return json::indented(cells.text(row), result.json_indent);
    case TypeKind::Null:
    case TypeKind::Varchar:
      break;
  }
  return std::string(cells.text(row));
}

}  // namespace

std::string_view wire_type(const Type& type) {
  switch (type.kind) {
    case TypeKind::Boolean:
      return "boolean";
    case TypeKind::Number:
      return "fixed";
    case TypeKind::Float:
      return "real";
    case TypeKind::Binary:
      return "binary";
    case TypeKind::Date:
      return "date";
    case TypeKind::Time:
      return "time";
    case TypeKind::TimestampNtz:
      return "timestamp_ntz";
    case TypeKind::TimestampLtz:
      return "timestamp_ltz";
    case TypeKind::TimestampTz:
      return "timestamp_tz";
    case TypeKind::Variant:
      return "variant";
    case TypeKind::Object:
      return "object";
    case TypeKind::Array:
      return "array";
    case TypeKind::Null:
    case TypeKind::Varchar:
      break;
  }
  return "text";
}

std::string column_json(const execution::ResultColumn& column) {
  constexpr std::int64_t kBytesPerCharacter = 4;
  const Type& type = column.type;
  const bool text = type.kind == TypeKind::Varchar;
  const bool sized = text || type.kind == TypeKind::Binary;
  const bool scaled = type.kind == TypeKind::Number || type.kind == TypeKind::Time || type.is_timestamp();
  const std::int64_t bytes =
      text ? std::min<std::int64_t>(kBytesPerCharacter * type.length, std::max(kDefaultVarcharLength, type.length))
           : type.length;
  const auto number_if = [](bool applies, std::int64_t number) { return applies ? std::to_string(number) : "null"; };
  return fmt::format(R"({{"name":{},"type":"{}","nullable":{},"length":{},"byteLength":{},"precision":{},"scale":{},)"
                     R"("collation":null,"database":"","schema":"","table":""}})",
                     json::string(column.name), wire_type(type), column.nullable, number_if(sized, type.length),
                     number_if(sized, bytes), number_if(scaled, type.precision), number_if(scaled, type.scale));
}

std::string row_type_json(const execution::Result& result) {
  return '[' + join_text(result.columns, ",", column_json) + ']';
}

CellStyle display_style() {
  return {.boolean_words = true,
          .formatted = {TypeKind::Binary, TypeKind::Date, TypeKind::Time, TypeKind::TimestampNtz,
                        TypeKind::TimestampLtz, TypeKind::TimestampTz}};
}

std::string rows_json(const execution::Result& result, const ColumnBatch& batch, const CellStyle& style) {
  std::string text;
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    text += row == 0 ? "[" : ",[";
    for (std::size_t i = 0; i < batch.columns.size(); ++i) {
      if (i > 0) text += ',';
      if (batch.columns[i].is_null(row)) {
        text += style.null_as_text ? "\"null\"" : "null";
      } else {
        text += json::string(cell_text(result, batch.columns[i], row, result.columns[i].type, style));
      }
    }
    text += ']';
  }
  return text;
}

std::string stats_json(const execution::Result& result) {
  if (result.kind != execution::Result::Kind::Dml || result.rows.empty()) return "";
  return fmt::format(R"({{"numRowsInserted":{},"numRowsUpdated":{},"numRowsDeleted":{},"numDmlDuplicates":{}}})",
                     result.count_of("number of rows inserted"), result.count_of("number of rows updated"),
                     result.count_of("number of rows deleted"), result.count_of("number of multi-joined"));
}

ColumnBatch page_of(const execution::Result& result, std::size_t page) {
  return result.pages ? result.pages->read(page) : ColumnBatch::of(result.rows, result.columns.size());
}

std::string message_json(std::string_view message) { return json::string(utf8::encode(utf8::decode(message))); }

}  // namespace firn::server
