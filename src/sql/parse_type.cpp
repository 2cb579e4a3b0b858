// Parses the names of data types.

#include <fmt/core.h>

#include "base/nearest_name.h"
#include "sql/grammar.h"
#include "sql/limits.h"
#include "types/structure.h"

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

TypePart type_part(Cursor& in) {
  const Cursor::Nesting nesting(in);
  const Type of = type(in);
  return {"", of, !in.accept("NOT NULL")};
}

/// A field's name keeps its case even without quotes, as a step of a path does.
TypePart object_field(Cursor& in) {
  if (!in.at(Token::Kind::Word) && !in.at(Token::Kind::QuotedName)) throw in.unexpected("Expected a key.");
  const Token& key = in.next();
  TypePart field = type_part(in);
  field.name = key.kind == Token::Kind::Word ? std::string(key.text) : key.value;
  return field;
}

Type object_of_fields(Cursor& in) {
  constexpr std::size_t kMostFields = 1000;
  const Location location = in.location();
  if (in.accept("( )")) return structured_type({Structure::Form::Object});
  Structure object{Structure::Form::Object, in.parenthesized_list(object_field)};
  if (object.parts.size() > kMostFields) throw past_limit("An OBJECT type", kMostFields, "keys", location);
  for (const TypePart& field : object.parts) {
    if (object.field(field.name) != &field)
      throw compilation_error(errc::kDuplicateColumn, fmt::format("Duplicate field name '{}'", field.name), location);
  }
  return structured_type(object);
}

Type array_of_elements(Cursor& in) {
  in.expect("(");
  TypePart element = type_part(in);
  in.expect(")");
  return structured_type({Structure::Form::Array, {std::move(element)}});
}

Type map_of_entries(Cursor& in) {
  in.expect("(");
  const Location location = in.location();
  const Type key = type_part(in).type;
  if (!is_map_key(key)) {
    throw compilation_error(errc::kUnsupportedType,
                            fmt::format("A MAP's key is a VARCHAR or a whole NUMBER, and not {}.", to_string(key)),
                            location);
  }
  in.expect(",");
  TypePart value = type_part(in);
  in.expect(")");
  return structured_type({Structure::Form::Map, {{"", key}, std::move(value)}});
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
  if (in.accept("OBJECT")) return in.at("(") ? object_of_fields(in) : Type::object();
  if (in.accept("ARRAY")) return in.at("(") ? array_of_elements(in) : Type::array();
  if (in.accept("MAP")) return map_of_entries(in);
  in.refuse({"GEOGRAPHY", "GEOMETRY", "VECTOR", "FILE", "DECFLOAT", "UUID", "INTERVAL"});
  if (!in.at_identifier()) throw in.unexpected("Expected a data type.");
  throw unknown_type(in.peek());
}

}  // namespace firn::sql::grammar
