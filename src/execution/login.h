#pragma once

#include <cstdint>
#include <string>

#include "base/ids.h"

namespace firn::execution {

/// Who a session's client proved to be, and how. A login is valid only while access::is_current says so.
struct Login {
  enum class Method : std::uint8_t {
    Local,      ///< A command that can read the data directory, or a task.
    Anonymous,  ///< Anyone, on a server that accepts any login.
    Password,
    KeyPair,
    AccessToken
  };
  Method method = Method::Local;
  /// Identifies this login. The sessions that the SQL API opens with its token share the id. It is zero for Local.
  SessionId id{};
  /// The user's id and name are zero and empty for Local and Anonymous.
  ObjectId user{};
  std::string user_name;
  /// The user's password hash at the time, whichever the method.
  std::string password_hash;
  /// The public key, or the hash of the token.
  std::string credential;
  /// The role that the token is restricted to, or zero if it is not restricted.
  ObjectId role{};

  [[nodiscard]] bool is_restricted() const { return role != ObjectId{}; }
};

}  // namespace firn::execution
