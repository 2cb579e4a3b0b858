// The columns and keys of a relation.
#pragma once

#include "catalog/object.h"
#include "types/type.h"

namespace firn::catalog {

/// The fields from this one on stand for METADATA$ROW_LAST_COMMIT_TIME, which storage/commit_times.h supplies.
inline constexpr FieldId kFirstCommitTimeField{2'000'000'000};
inline constexpr const char* kCommitTimeColumn = "METADATA$ROW_LAST_COMMIT_TIME";
constexpr bool is_commit_time(FieldId field) { return field >= kFirstCommitTimeField; }

/// How a sequence or an AUTOINCREMENT field counts. storage/ knows how far it has come.
struct Numbering {
  std::int64_t start = 1;
  std::int64_t step = 1;
  bool ordered = false;  ///< This is only displayed: the numbers always come in order.

  bool operator==(const Numbering&) const = default;

  FIRN_STORED_MEMBERS(start, step, ordered)
};

/// The field that held a dynamic table's column before its type changed. Older versions of the table have only that.
struct FormerField {
  FieldId id{};
  Type type;

  bool operator==(const FormerField&) const = default;

  FIRN_STORED_MEMBERS(id, type)
};

struct Field {
  FieldId id{};
  std::string name;
  Type type;
  bool nullable = true;
  std::string default_sql;  ///< The DEFAULT expression as typed, or empty if there is none.
  std::string comment;
  /// When the column was added, if that was after the table was created and without a default. Earlier versions of the
  /// table have only NULL in it.
  std::optional<Instant> added_on;
  /// In a dynamic table, a fingerprint of where the column's values come from, by which a renamed column is recognized.
  std::string origin;
  std::optional<Numbering> identity;
  std::vector<FormerField> former;

  bool operator==(const Field&) const = default;

  FIRN_STORED_MEMBERS(id, name, type, nullable, default_sql, comment, added_on, origin, identity, former)
};

/// A constraint. Keys are recorded and never enforced, while a CHECK constraint is enforced too.
struct Key {
  enum class Kind : std::uint8_t { Primary, Unique, Foreign, Check };
  Kind kind{};
  std::string name;  ///< This is empty if the constraint was given no name.
  std::vector<FieldId> fields;
  std::string references;  ///< For Foreign, the referenced table and columns as typed.
  std::string condition;   ///< For Check, the condition as typed. It reads `fields`.
  bool rely = false;       ///< RELY is only displayed, and used to tell what Snowflake could refresh incrementally.

  FIRN_STORED_MEMBERS(kind, name, fields, references, condition, rely)
};

}  // namespace firn::catalog
