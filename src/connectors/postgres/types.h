// How PostgreSQL's names and types correspond to Snowflake's.
#pragma once

#include "catalog/kinds/connector.h"

namespace firn::connectors::postgres {

/// The ids of PostgreSQL's built-in types, which are the same in every version.
enum TypeId : std::uint16_t {  // NOLINT(cppcoreguidelines-use-enum-class): they are compared with any type's id.
  Bool = 16,
  Bytea = 17,
  Int8 = 20,
  Int2 = 21,
  Int4 = 23,
  Text = 25,
  Oid = 26,
  Json = 114,
  Float4 = 700,
  Float8 = 701,
  Varchar = 1043,
  Date = 1082,
  Time = 1083,
  Timestamp = 1114,
  TimestampTz = 1184,
  Numeric = 1700,
  Uuid = 2950,
  Jsonb = 3802,
};

/// The type of a column that is copied as text. It holds the longest text that Snowflake does.
inline constexpr Type kTextType = Type::varchar(134'217'728);
/// A `numeric` that declares no scale gets at least this one.
inline constexpr int kLeastOpenScale = 9;

/// Each system folds the names that need no quotes to its own case, and these do the same. Other names stay as they
/// are.
std::string snowflake_name(const std::string& name);
std::string postgres_name(const std::string& name);

/// Returns the type for the column's values, or for its elements if it is an array.
Type element_type(const catalog::UpstreamColumn& column);
Type field_type(const catalog::UpstreamColumn& column);
/// Whether the column is a `numeric` that declares no scale.
bool has_open_scale(const catalog::UpstreamColumn& column);

/// Returns the type of the column that a sink makes, as PostgreSQL itself writes it.
std::string declared_type(const Type& type);
/// Whether a column of this type in PostgreSQL either takes a value as it is or refuses it, and never rounds it.
bool keeps_values(const Type& type, std::uint32_t id, int modifier);

}  // namespace firn::connectors::postgres
