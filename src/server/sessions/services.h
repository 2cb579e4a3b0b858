// The state that the server's protocols share.
#pragma once

#include <stop_token>

#include "server/http/http.h"
#include "server/sessions/connections.h"
#include "server/sessions/logins.h"
#include "server/sessions/queries.h"

namespace firn::server {

struct Services {
  session::Instance& instance;
  Logins logins;
  Connections connections;
  Queries queries;
  /// A stop is requested when the server begins to end.
  std::stop_source closing;

  /// Cancels a session's statements. The session rolls back once they have ended.
  void end_session(const Connection& connection) {
    connections.remove(connection);
    queries.cancel_session(connection.session.id(), connection.identity.owner);
  }
  /// Whether a session may go on: its login is still valid, and nobody has aborted it.
  [[nodiscard]] bool is_live(const Connection& connection) const {
    return !connection.session.has_ended() && is_current(instance, connection.identity);
  }
  /// Finds a session by its token. If it is no longer live, this ends it and finds none.
  Connections::Found find_session(const std::string& token) {
    Connections::Found found = connections.find(token);
    if (!found.connection || is_live(*found.connection)) return found;
    end_session(*found.connection);
    return {};
  }
};

inline Error error_of(const Refusal& refusal) {
  return {{errc::kRefusedRequest.number + refusal.status, errc::kRefusedRequest.sqlstate}, refusal.what()};
}
inline Refusal no_such_path() { return {404, "There is nothing at this path."}; }

/// Returns the key by which a repeated request is recognised, which is empty if there is no id. The client chooses the
/// id, so it counts only within `scope`.
inline std::string request_key(const std::string& scope, const std::string& request_id) {
  constexpr std::size_t kLongestId = 128;
  if (request_id.size() > kLongestId) throw Refusal(400, "The requestId is too long.");
  return request_id.empty() ? "" : scope + '\0' + request_id;
}

}  // namespace firn::server
