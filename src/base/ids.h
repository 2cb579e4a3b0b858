#pragma once

// The id types of objects, columns, physical tables, sessions and writes.

#include <cstdint>

namespace firn {

/// Identifies a database, schema, warehouse, table or view. Never reused, and kept across renames.
enum class ObjectId : std::int64_t {};

/// Identifies a column of one table, and is kept across renames. User columns count from 1.
enum class FieldId : std::int32_t {};

/// The hidden field that names a row for as long as it lives, through every update.
inline constexpr FieldId kRowIdField{0};

/// Identifies a physical table in the engine. A table moves to a new one when all its rows are replaced.
enum class StorageId : std::int64_t {};

/// Identifies one connection. Zero means no session, and sees no temporary table.
enum class SessionId : std::int64_t {};

/// A stamp marks the row versions that one statement wrote or removed. Later statements have higher stamps.
using Stamp = std::int64_t;

template <class Id>
constexpr std::int64_t raw(Id id) {
  return static_cast<std::int64_t>(id);
}

}  // namespace firn
