// What every object has. Names are stored as they resolve, so an unquoted one is in upper case.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"
#include "base/stored_members.h"
#include "sql/object_kind.h"

namespace firn::catalog {

/// A privilege that a role has on an object; or, among a role's or user's `roles`, a role that it has.
struct Grant {
  std::string privilege;
  std::string role;     ///< Like every owner and grantor, this is a key as catalog/role_keys.h describes.
  std::string grantor;  ///< This is empty for the built-in grants, which cannot be revoked.
  Instant created_on;
  bool with_option = false;
  /// If this is not empty, the grant is on future objects of this kind (such as `DYNAMIC TABLE`) in a database or
  /// schema.
  std::string future_kind;
  /// If this is not empty, the grant is on one overload of a routine alone. It is the overload's `signature_key`.
  std::string overload;

  FIRN_STORED_MEMBERS(privilege, role, grantor, created_on, with_option, future_kind, overload)
};

/// A tag's value on an object, or on one of its columns.
struct TagValue {
  ObjectId tag{};
  std::string column;  ///< This is empty for the object itself.
  std::string value;

  FIRN_STORED_MEMBERS(tag, column, value)
};

struct Object {
  ObjectId id{};
  ObjectId parent{};  ///< The object's schema or database, or zero if it is in neither.
  std::string name;
  std::string owner;
  std::string comment;
  Instant created_on;
  /// The session that a temporary object belongs to, or zero for a permanent object.
  SessionId session{};
  /// If UNDROP can restore the object, these say when it was dropped and which object the DROP statement named.
  std::optional<Instant> dropped_on;
  ObjectId dropped_with{};
  std::vector<Grant> grants;
  /// A value whose tag has been dropped is ignored.
  std::vector<TagValue> tags;
  /// LOG_LEVEL and its kin, by name. They are only shown, since Firn has no event table.
  std::map<std::string, std::string> telemetry;
  /// For a hidden table (catalog/hidden_tables.h), the object that it keeps rows for. Otherwise it is zero.
  ObjectId host{};

  [[nodiscard]] bool is_temporary() const { return session != SessionId{}; }
  [[nodiscard]] bool is_hidden() const { return host != ObjectId{}; }
};

/// This goes inside the struct of each kind of object. It names the kind's records and the members that they hold.
#define FIRN_STORED_OBJECT(record_kind, ...)                                                                           \
  static constexpr const char* kRecordKind = record_kind;                                                              \
  FIRN_STORED_MEMBERS(id, parent, name, owner, comment, created_on, dropped_on, dropped_with, grants, tags, telemetry, \
                      host __VA_OPT__(, ) __VA_ARGS__)

inline constexpr int kDefaultExtensionDays = 14;

}  // namespace firn::catalog
