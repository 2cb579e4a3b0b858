// Snowflake's data types.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/stored_members.h"

namespace firn {

enum class TypeKind : std::uint8_t {
  Null,  ///< A bare NULL, until its context gives it a type.
  Boolean,
  Number,
  Float,
  Varchar,
  Binary,
  Date,
  Time,
  TimestampNtz,
  TimestampLtz,
  TimestampTz,
  Variant,
  Object,
  Array,
};

inline constexpr int kMaxPrecision = 38;
/// The scales of a time that counts microseconds, and nanoseconds.
inline constexpr int kMicrosecondScale = 6;
inline constexpr int kNanosecondScale = 9;
inline constexpr int kDefaultVarcharLength = 16777216;
inline constexpr int kDefaultBinaryLength = 8388608;

struct Structure;

/// Points to the parts of a structured ARRAY, OBJECT or MAP (types/structure.h). Equal structures have one address.
struct StructureRef {
  const Structure* pointer = nullptr;

  bool operator==(const StructureRef&) const = default;
  constexpr explicit operator bool() const { return pointer != nullptr; }
  constexpr const Structure* operator->() const { return pointer; }

  /// Returns the form in which a structure is stored. It is empty if there is none.
  [[nodiscard]] std::string encoded() const;
  static StructureRef decoded(std::string_view text);

  template <class Json>
  friend void to_json(Json& out, const StructureRef& structure) {
    out = structure.encoded();
  }
  template <class Json>
  friend void from_json(const Json& in, StructureRef& structure) {
    structure = decoded(in.template get<std::string>());
  }
};

/// How a cast pairs the fields of two structured objects.
enum class FieldMatch : std::uint8_t {
  ByName,
  ByPosition,  ///< RENAME FIELDS
  Adding,      ///< ADD FIELDS: by name, and the fields that the source lacks are NULL.
};

/// A Snowflake type.
struct Type {
  TypeKind kind = TypeKind::Null;
  int precision = 0;  ///< NUMBER's digits.
  int scale = 0;      ///< Digits after the point, for NUMBER, TIME and timestamps.
  int length = 0;     ///< The most characters of a VARCHAR, or bytes of a BINARY.
  /// A structured type has the kind Array or Object, and the same values. So engines can ignore this member.
  StructureRef structure;

  bool operator==(const Type&) const = default;

  static constexpr Type boolean() { return {TypeKind::Boolean}; }
  static constexpr Type number(int precision = kMaxPrecision, int scale = 0) {
    return {TypeKind::Number, precision, scale};
  }
  /// NUMBER(18,0): counts, ranks and row ids.
  static constexpr Type counter() { return number(18); }
  static constexpr Type floating() { return {TypeKind::Float}; }
  static constexpr Type varchar(int length = kDefaultVarcharLength) { return {TypeKind::Varchar, 0, 0, length}; }
  static constexpr Type binary(int length = kDefaultBinaryLength) { return {TypeKind::Binary, 0, 0, length}; }
  static constexpr Type date() { return {TypeKind::Date}; }
  static constexpr Type time(int scale = 9) { return {TypeKind::Time, 0, scale}; }
  static constexpr Type timestamp_ntz(int scale = 9) { return {TypeKind::TimestampNtz, 0, scale}; }
  static constexpr Type timestamp_ltz(int scale = 9) { return {TypeKind::TimestampLtz, 0, scale}; }
  static constexpr Type timestamp_tz(int scale = 9) { return {TypeKind::TimestampTz, 0, scale}; }
  static constexpr Type variant() { return {TypeKind::Variant}; }
  static constexpr Type object() { return {TypeKind::Object}; }
  static constexpr Type array() { return {TypeKind::Array}; }

  [[nodiscard]] constexpr bool is_numeric() const { return kind == TypeKind::Number || kind == TypeKind::Float; }
  [[nodiscard]] constexpr bool is_timestamp() const {
    return kind == TypeKind::TimestampNtz || kind == TypeKind::TimestampLtz || kind == TypeKind::TimestampTz;
  }
  /// Whether a value of the type is a plain count of nanoseconds: TIME, TIMESTAMP_NTZ or TIMESTAMP_LTZ.
  [[nodiscard]] constexpr bool counts_nanoseconds() const {
    return kind == TypeKind::Time || kind == TypeKind::TimestampNtz || kind == TypeKind::TimestampLtz;
  }
  [[nodiscard]] constexpr bool has_time_of_day() const { return kind == TypeKind::Time || is_timestamp(); }
  [[nodiscard]] constexpr bool is_semi_structured() const {
    return kind == TypeKind::Variant || kind == TypeKind::Object || kind == TypeKind::Array;
  }

  FIRN_STORED_MEMBERS(kind, precision, scale, length, structure)
};

/// Returns a NUMBER's digits before the point.
constexpr int leading_digits(const Type& type) { return type.precision - type.scale; }

/// Returns the type as DESCRIBE shows it: `NUMBER(38,0)`, `TIMESTAMP_NTZ(9)`.
std::string to_string(const Type& type);

}  // namespace firn
