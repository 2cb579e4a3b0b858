// Parses the names of data types.

#include <fmt/core.h>

#include "base/nearest_name.h"
#include "sql/grammar.h"

namespace firn::sql::grammar {
namespace {

constexpr int kMaxVarcharLength = 134217728;
constexpr int kMaxBinaryLength = 67108864;
constexpr int kMaxTimeScale = 9;

int bounded(Cursor& in, std::string_view what, int least, int most) {
  const Location location = in.location();
  const std::size_t number = in.whole_number();
  if (number < static_cast<std::size_t>(least) || number > static_cast<std::size_t>(most)) {
    throw compilation_error(errc::kInvalidValue,
                            fmt::format("Invalid {}: {}. Must be between {} and {}.", what, number, least, most),
                            location);
  }
  return static_cast<int>(number);
}

int parameter(Cursor& in, std::string_view what, int least, int most, int otherwise) {
  if (!in.accept("(")) return otherwise;
  const int number = bounded(in, what, least, most);
  in.expect(")");
  return number;
}

Type number(Cursor& in) {
  if (!in.accept("(")) return Type::number();
  const int precision = bounded(in, "number precision", 1, kMaxPrecision);
  const int scale = in.accept(",") ? bounded(in, "number scale", 0, std::min(precision, kMaxPrecision - 1)) : 0;
  in.expect(")");
  return Type::number(precision, scale);
}

Type varchar(Cursor& in, int default_length) {
  return Type::varchar(parameter(in, "character length", 1, kMaxVarcharLength, default_length));
}

int time_scale(Cursor& in) { return parameter(in, "time precision", 0, kMaxTimeScale, kMaxTimeScale); }

Type timestamp(Cursor& in) {
  int scale = time_scale(in);
  TypeKind kind = in.reading().conventions.timestamp_kind;
  if (in.accept("WITH LOCAL TIME ZONE")) {
    kind = TypeKind::TimestampLtz;
  } else if (in.accept("WITH TIME ZONE")) {
    kind = TypeKind::TimestampTz;
  } else if (in.accept("WITHOUT TIME ZONE")) {
    kind = TypeKind::TimestampNtz;
  }
  if (in.at("(")) scale = time_scale(in);
  return {kind, 0, scale};
}

Type unstructured(const Cursor& in, Type type) {
  if (in.at("(")) throw unsupported("structured types", in.location());
  return type;
}

Error unknown_type(const Token& word) {
  const std::string meant =
      nearest_name(word.value, {"NUMBER",        "DECIMAL",      "NUMERIC", "INT",      "INTEGER",   "BIGINT",
                                "FLOAT",         "DOUBLE",       "VARCHAR", "STRING",   "TEXT",      "BINARY",
                                "BOOLEAN",       "DATE",         "TIME",    "DATETIME", "TIMESTAMP", "TIMESTAMP_NTZ",
                                "TIMESTAMP_LTZ", "TIMESTAMP_TZ", "VARIANT", "OBJECT",   "ARRAY"});
  const std::string advice = meant.empty() ? "" : fmt::format("\nDid you mean '{}'?", meant);
  return compilation_error(errc::kUnsupportedType, fmt::format("Unsupported data type '{}'.{}", word.value, advice),
                           word.location);
}

}  // namespace

Type type(Cursor& in) {
  if (in.accept_any("NUMBER DECIMAL DEC NUMERIC")) return number(in);
  if (in.accept_any("INT INTEGER BIGINT SMALLINT TINYINT BYTEINT")) return Type::number();
  if (in.accept("DOUBLE PRECISION") || in.accept_any("FLOAT FLOAT4 FLOAT8 DOUBLE REAL")) {
    parameter(in, "float precision", 1, 126, 0);
    return Type::floating();
  }
  if (in.accept_any("VARCHAR VARCHAR2 STRING TEXT NVARCHAR NVARCHAR2")) return varchar(in, kDefaultVarcharLength);
  if (in.accept_any("CHAR CHARACTER NCHAR")) return varchar(in, in.accept("VARYING") ? kDefaultVarcharLength : 1);
  if (in.accept_any("BINARY VARBINARY")) {
    return Type::binary(parameter(in, "binary length", 1, kMaxBinaryLength, kDefaultBinaryLength));
  }
  if (in.accept_any("BOOLEAN BOOL")) return Type::boolean();
  if (in.accept("DATE")) return Type::date();
  if (in.accept("TIME")) return Type::time(time_scale(in));
  if (in.accept("TIMESTAMP")) return timestamp(in);
  if (in.accept_any("DATETIME TIMESTAMP_NTZ TIMESTAMPNTZ")) return Type::timestamp_ntz(time_scale(in));
  if (in.accept_any("TIMESTAMP_LTZ TIMESTAMPLTZ")) return Type::timestamp_ltz(time_scale(in));
  if (in.accept_any("TIMESTAMP_TZ TIMESTAMPTZ")) return Type::timestamp_tz(time_scale(in));
  if (in.accept("VARIANT")) return Type::variant();
  if (in.accept("OBJECT")) return unstructured(in, Type::object());
  if (in.accept("ARRAY")) return unstructured(in, Type::array());
  in.refuse({"GEOGRAPHY", "GEOMETRY", "VECTOR", "MAP", "FILE", "DECFLOAT", "UUID", "INTERVAL"});
  if (!in.at_identifier()) throw in.unexpected("Expected a data type.");
  throw unknown_type(in.peek());
}

}  // namespace firn::sql::grammar
