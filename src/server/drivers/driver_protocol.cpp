// The requests that Snowflake's drivers make.
#include "server/drivers/driver_protocol.h"

#include <fmt/core.h>

#include "access/authentication.h"
#include "base/strings.h"
#include "base/words.h"
#include "server/drivers/driver_replies.h"
#include "server/http/exposure.h"
#include "server/http/log.h"
#include "server/http/request_body.h"
#include "types/decimal.h"

namespace firn::server {
namespace {

/// The client name that the console gives when it logs in.
inline constexpr std::string_view kConsoleClient = "FirnConsole";

/// Drivers give up on a reply after a minute.
constexpr std::chrono::seconds kLongestHold{30};
constexpr std::chrono::seconds kLongestStart{1};

std::string token_of(const HttpRequest& request) { return session_token(request.header("authorization")); }

std::string key_in(const Connection& connection, const std::string& request_id) {
  return request_key(std::to_string(raw(connection.session.id())), request_id);
}

Credentials credentials_in(const Fields& login) {
  using Kind = Credentials::Kind;
  const std::string method = ascii_upper(field(login, "AUTHENTICATOR"));
  const std::string token = field(login, "TOKEN");
  Credentials credentials{Kind::Password, field(login, "LOGIN_NAME"), token.empty() ? field(login, "PASSWORD") : token,
                          field(login, "CHOSEN_NEW_PASSWORD")};
  if (method == "SNOWFLAKE_JWT") {
    credentials.kind = Kind::Jwt;
  } else if (is_one_of(method, "PROGRAMMATIC_ACCESS_TOKEN OAUTH")) {
    // A client without an authenticator for access tokens passes one as an OAuth token.
    credentials.kind = Kind::AccessToken;
  } else if (!method.empty() && !is_one_of(method, "SNOWFLAKE USERNAME_PASSWORD_MFA")) {
    credentials.kind = Kind::Unsupported;
  } else if (login.contains("PASSWORD")) {
    credentials.secret = field(login, "PASSWORD");
  } else if (login.contains("inFlightCtx")) {
    credentials.kind = Kind::Ticket;
    credentials.secret = field(login, "inFlightCtx");
  }
  return credentials;
}

HttpResponse log_in(Services& services, const HttpRequest& request) {
  const Message message = read_login(request.body);
  if (message.fields.empty()) throw Refusal(400, "The login request has no data.");
  const Identity identity = services.logins.check(
      credentials_in(message.fields),
      {request.peer, field(message.fields, "CLIENT_APP_ID"), field(message.fields, "CLIENT_APP_VERSION")});
  try {
    const execution::SessionContext start{request.parameter("databaseName"), request.parameter("schemaName"),
                                          request.parameter("warehouse"), request.parameter("roleName")};
    const auto connection = std::make_shared<Connection>(services.instance, identity, start, message.parameters,
                                                         field(message.fields, "CLIENT_APP_ID"));
    connection->client_version = field(message.fields, "CLIENT_APP_VERSION");
    // SQLAlchemy and Snowpark give their own versions in place of the connector's, but only version 5 sends this field.
    connection->is_python_5 = connection->is_python() && message.environment.contains("RUNTIME_NAME");
    return login_reply(*connection, services.connections, services.connections.add(connection));
  } catch (const Error& error) {
    throw Error(errc::kCannotEnter, error.what());
  }
}

HttpResponse renew(Services& services, const HttpRequest& request) {
  const std::string master = token_of(request);
  const auto [connection, token] = services.connections.renew(master);
  if (!connection)
    throw Error(errc::kMasterExpired, "Authentication token has expired. The user must authenticate again.");
  if (!is_current(services.instance, connection->identity)) throw access::session_gone();
  return login_reply(*connection, services.connections, {token, master});
}

/// Serves one chunk of a result. Drivers send no session token for it, so the query's own key authorizes the request.
HttpResponse chunk(Services& services, const HttpRequest& request, std::string_view id, std::string_view number) {
  const QueryRef query = services.queries.find(std::string(id));
  const OutcomeRef outcome =
      query && same_secret(query->key, request.header(kChunkKeyHeader)) ? query->wait() : nullptr;
  const Int128 page = parse_digits(number, 0).value_or(-1);
  if (!outcome || page < 0 || page >= std::ssize(outcome->encoding.page_bytes)) {
    throw Refusal(404, "There is no such chunk, or its result is no longer kept.");
  }
  query->note_fetch();
  try {
    return chunk_reply(*outcome, static_cast<std::size_t>(page));
  } catch (const Error& error) {
    // With status 200, a driver would read the error as rows.
    throw Refusal(500, error.what());
  }
}

HttpResponse run_query(Services& services, const HttpRequest& request, const ConnectionRef& connection) {
  Message message = read_statement(request);
  if (!message.fields.contains("sqlText")) throw Refusal(400, "The request has no sqlText.");
  const bool detached = field(message.fields, "asyncExec") == "true";
  const bool describe_only = field(message.fields, "describeOnly") == "true";
  std::string text = std::move(message.fields["sqlText"]);
  const QueryRef query =
      services.queries.submit({.connection = connection,
                               .sql = std::move(text),
                               .message = std::move(message),
                               .request_key = key_in(*connection, request.parameter("requestId")),
                               .describe_only = describe_only,
                               .moves_files = !detached,
                               .is_local = is_local(request),
                               .style = connection->client == kConsoleClient ? display_style() : CellStyle{}});
  if (!detached) return query_reply(*query, query->wait(kLongestHold), request);
  query->wait_for_start(kLongestStart);
  return query_reply(*query, nullptr, request, true);
}

HttpResponse abort_query(const QueryRef& query) {
  if (query && query->cancel()) return success_reply();
  return error_reply(Error(errc::kNotRunning, "Identified SQL statement is not currently executing."));
}

HttpResponse serve_session(Services& services, const HttpRequest& request, const std::vector<std::string_view>& path) {
  const bool closes =
      request.path == "/session" &&
      (request.method == "DELETE" || (request.method == "POST" && request.parameter("delete") == "true"));
  const auto [connection, expired] = services.find_session(token_of(request));
  if (!connection) throw access::session_gone();
  if (expired && !closes)
    return error_reply(Error(errc::kTokenExpired, "The session's token has expired, and must be renewed."));
  const std::string& owner = connection->identity.owner;
  if (closes) {
    services.end_session(*connection);
    return success_reply();
  }
  const bool post = request.method == "POST";
  if (post && request.path == "/session/heartbeat") return success_reply();
  if (post && request.path == kQueryPath) return run_query(services, request, connection);
  if (post && request.path == "/queries/v1/abort-request") {
    return abort_query(
        services.queries.find_request(key_in(*connection, field(read_message(request.body).fields, "requestId"))));
  }
  // Version 5 of the Python connector doubles the slash before the id.
  if (request.path.starts_with("/monitoring/queries/") && (path.size() == 4 || (path.size() == 5 && path[3].empty()))) {
    return monitoring_reply(services.queries.find(std::string(path.back()), owner));
  }
  if (path.size() == 4 && path[1] == "queries") {
    const QueryRef query = services.queries.find(std::string(path[2]), owner);
    if (post && path[3] == "abort-request") return abort_query(query);
    if (!query) throw no_such_query(path[2]);
    if (path[3] == "result") return query_reply(*query, query->wait(kLongestHold), request);
  }
  throw no_such_path();
}

HttpResponse route(Services& services, const HttpRequest& request) {
  const std::vector<std::string_view> path = split_text(request.path, "/");
  if (request.method == "POST") {
    if (request.path == "/session/v1/login-request") return log_in(services, request);
    if (request.path == "/session/token-request") return renew(services, request);
    if (request.path.starts_with("/telemetry/send")) return success_reply();
  }
  if (request.path.starts_with(kChunkPath) && path.size() == 4) return chunk(services, request, path[2], path[3]);
  if (path.size() > 1 && is_one_of(path[1], "session queries monitoring"))
    return serve_session(services, request, path);
  throw no_such_path();
}

}  // namespace

HttpResponse serve_driver(Services& services, const HttpRequest& request) {
  try {
    return route(services, request);
  } catch (const Error& error) {
    log_line(fmt::format("request from {} failed: {} {}", request.peer, error.code().text(), error.what()));
    return error_reply(error);
  }
}

HttpResponse refuse_driver(const Refusal& refusal) {
  HttpResponse reply = error_reply(error_of(refusal));
  // After status 400, drivers would send the same request again without end.
  if (refusal.status != 400) reply.status = refusal.status;
  if (refusal.status == 412) reply.reason = refusal.what();
  return reply;
}

}  // namespace firn::server
