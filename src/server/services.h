#pragma once

#include "server/connections.h"
#include "server/http.h"
#include "server/logins.h"
#include "server/queries.h"

namespace firn::server {

/// What the protocols share.
struct Services {
  session::Instance& instance;
  Logins logins;
  Connections connections;
  Queries queries;

  /// Cancels its statements. It rolls back once they have ended.
  void end_session(const Connection& connection) {
    connections.remove(connection);
    queries.cancel_session(connection.session.id(), connection.identity.owner);
  }
  /// Finds none if the session's user is gone.
  Connections::Found find_session(const std::string& token) {
    Connections::Found found = connections.find(token);
    if (!found.connection || is_current(instance, found.connection->identity)) return found;
    end_session(*found.connection);
    return {};
  }
};

inline Error error_of(const Refusal& refusal) {
  return {{errc::kRefusedRequest.number + refusal.status, errc::kRefusedRequest.sqlstate}, refusal.what()};
}
inline Refusal no_such_path() { return {404, "There is nothing at this path."}; }

/// A request id is the client's own, so it counts only within `scope`. Empty if there is no id.
inline std::string request_key(const std::string& scope, const std::string& request_id) {
  constexpr std::size_t kLongestId = 128;
  if (request_id.size() > kLongestId) throw Refusal(400, "The requestId is too long.");
  return request_id.empty() ? "" : scope + '\0' + request_id;
}

// driver_protocol.cpp
inline constexpr std::string_view kQueryPath = "/queries/v1/query-request";
/// The requests of Snowflake's drivers. Throws Refusal for any other.
HttpResponse serve_driver(Services& services, const HttpRequest& request);
HttpResponse refuse_driver(const Refusal& refusal);

// sql_api.cpp
inline constexpr std::string_view kSqlApiPath = "/api/v2/statements";
/// Throws Refusal.
HttpResponse serve_sql_api(Services& services, const HttpRequest& request);
HttpResponse refuse_sql_api(const Refusal& refusal);
/// Whom its Authorization header names. Throws Refusal if nobody.
Identity sql_api_identity(Services& services, const HttpRequest& request);

}  // namespace firn::server
