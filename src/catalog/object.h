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
  std::string role;
  std::string grantor;  ///< Empty for those that Firn starts with, which cannot be revoked.
  Instant created_on;
  bool with_option = false;
  /// If not empty, it is on the future objects of this kind (`DYNAMIC TABLE`) in a database or schema.
  std::string future_kind;

  FIRN_STORED_MEMBERS(privilege, role, grantor, created_on, with_option, future_kind)
};

struct Object {
  ObjectId id{};
  ObjectId parent{};  ///< Its schema or database; zero if it is in neither.
  std::string name;
  std::string owner;
  std::string comment;
  Instant created_on;
  /// The connection that a temporary object belongs to; zero for a lasting one.
  SessionId session{};
  /// For one that UNDROP can restore: when it was dropped, and the object that the statement named.
  std::optional<Instant> dropped_on;
  ObjectId dropped_with{};
  std::vector<Grant> grants;

  [[nodiscard]] bool is_temporary() const { return session != SessionId{}; }
};

/// Goes inside the struct of each kind of object. It names the kind's records and the members that they hold.
#define FIRN_STORED_OBJECT(record_kind, ...)                                                  \
  static constexpr const char* kRecordKind = record_kind;                                     \
  FIRN_STORED_MEMBERS(id, parent, name, owner, comment, created_on, dropped_on, dropped_with, \
                      grants __VA_OPT__(, ) __VA_ARGS__)

inline constexpr int kDefaultExtensionDays = 14;

}  // namespace firn::catalog
