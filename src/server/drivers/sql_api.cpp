// Snowflake's SQL API, version 2. Each request runs in a session of its own.
#include "server/drivers/sql_api.h"

#include <fmt/core.h>

#include <array>

#include "base/base64.h"
#include "base/error.h"
#include "base/strings.h"
#include "catalog/catalog.h"
#include "execution/result_pages.h"
#include "server/drivers/driver_replies.h"
#include "server/http/gzip.h"
#include "server/http/log.h"
#include "server/http/request_body.h"
#include "types/decimal.h"

namespace firn::server {
namespace {

constexpr std::chrono::seconds kLongestApiHold{45};

std::string status_url(const Query& query) { return fmt::format("{}/{}", kSqlApiPath, query.id); }

json::Members status_members(std::string_view code, std::string_view sqlstate, std::string_view message,
                             const Query* query) {
  json::Members members{
      {"code", json::string(code)}, {"sqlState", json::string(sqlstate)}, {"message", message_json(message)}};
  if (query != nullptr) {
    members.insert(members.end(), {{"statementHandle", json::string(query->id)},
                                   {"statementStatusUrl", json::string(status_url(*query))}});
  }
  return members;
}

HttpResponse failure(const Error& error, const Query* query = nullptr) {
  return {error.code() == errc::kTimedOut ? 408 : 422,
          json::object(status_members(error.code().text(), error.code().sqlstate, error.what(), query))};
}

/// Returns the rows of one partition, as an array.
std::string partition_json(const Outcome& outcome, std::size_t index) {
  const execution::Result& result = *outcome.result;
  return '[' + rows_json(result, page_of(result, index), outcome.encoding.style) + ']';
}

std::string first_partition(const Query& query, const Outcome& outcome) {
  const execution::Result& result = *outcome.result;
  std::string rows = partition_json(outcome, 0);
  std::vector<std::string> partitions;
  const auto add_partition = [&](std::size_t count, std::size_t bytes) {
    partitions.push_back(fmt::format(R"({{"rowCount":{},"uncompressedSize":{}}})", count, bytes));
  };
  if (!result.pages) add_partition(result.rows.size(), rows.size());
  for (std::size_t i = 0; i < outcome.encoding.page_bytes.size(); ++i) {
    add_partition(result.pages->pages()[i].rows, outcome.encoding.page_bytes[i]);
  }
  json::Members members = status_members("090001", "00000", "Statement executed successfully.", &query);
  members.emplace_back("createdOn", std::to_string(epoch_milliseconds(query.created_on)));
  members.emplace_back("resultSetMetaData", json::object({{"numRows", std::to_string(result.row_count())},
                                                          {"format", json::string("jsonv2")},
                                                          {"rowType", row_type_json(result)},
                                                          {"partitionInfo", json::array(partitions)}}));
  members.emplace_back("data", std::move(rows));
  if (std::string stats = stats_json(result); !stats.empty()) members.emplace_back("stats", std::move(stats));
  std::vector<std::string> handles;
  for (const auto& part : outcome.parts) handles.push_back(json::string(part.first));
  if (!handles.empty()) members.emplace_back("statementHandles", json::array(handles));
  return json::object(std::move(members));
}

std::string links(const Query& query, std::size_t index, std::size_t count) {
  const auto link = [&](std::size_t to, std::string_view relation) {
    return fmt::format(R"(<{}?partition={}>; rel="{}")", status_url(query), to, relation);
  };
  return link(0, "first") + (index > 0 ? "," + link(index - 1, "prev") : "") +
         (index + 1 < count ? "," + link(index + 1, "next") : "") + "," + link(count - 1, "last");
}

HttpResponse reply(const Query& query, const OutcomeRef& outcome, const std::string& partition = "") {
  if (!outcome)
    return {202, json::object(status_members("333334", "00000", "Asynchronous execution in progress.", &query))};
  if (outcome->error) return failure(*outcome->error, &query);
  const std::size_t count = std::max<std::size_t>(outcome->encoding.page_bytes.size(), 1);
  const Int128 asked = partition.empty() ? 0 : parse_digits(partition, 0).value_or(-1);
  if (asked < 0 || asked >= count) throw Refusal(400, fmt::format("The result has partitions 0 to {}.", count - 1));
  const auto index = static_cast<std::size_t>(asked);
  HttpResponse response{.headers = {{"Link", links(query, index, count)}}};
  if (index == 0) {
    response.body = first_partition(query, *outcome);
  } else {
    response.body = gzip(R"({"data":)" + partition_json(*outcome, index) + '}');
    response.headers["Content-Encoding"] = "gzip";
  }
  return response;
}

CellStyle style_of(const HttpRequest& request, const Fields& parameters) {
  constexpr auto kFormats = std::to_array<std::pair<const char*, TypeKind>>({
      {"BINARY_OUTPUT_FORMAT", TypeKind::Binary},
      {"DATE_OUTPUT_FORMAT", TypeKind::Date},
      {"TIME_OUTPUT_FORMAT", TypeKind::Time},
      {"TIMESTAMP_NTZ_OUTPUT_FORMAT", TypeKind::TimestampNtz},
      {"TIMESTAMP_LTZ_OUTPUT_FORMAT", TypeKind::TimestampLtz},
      {"TIMESTAMP_TZ_OUTPUT_FORMAT", TypeKind::TimestampTz},
  });
  CellStyle style{.boolean_words = true, .null_as_text = request.parameter("nullable") == "false"};
  for (const auto& [name, kind] : kFormats) {
    if (parameters.contains(name) || (Type{kind}.is_timestamp() && parameters.contains("TIMESTAMP_OUTPUT_FORMAT"))) {
      style.formatted.insert(kind);
    }
  }
  return style;
}

HttpResponse submit(Services& services, const HttpRequest& request, const Identity& identity) {
  Message message = read_statement(request);
  if (!message.fields.contains("statement")) throw Refusal(400, "The request has no statement.");
  const std::string key = request_key(identity.owner, request.parameter("requestId"));
  // These names are taken as they are stored.
  const auto name = [&](const char* kind) {
    const std::string stored = field(message.fields, kind);
    return stored.empty() ? "" : catalog::display_name(stored);
  };
  Fields parameters = std::exchange(message.parameters, {});
  if (message.fields.contains("timeout")) parameters["STATEMENT_TIMEOUT_IN_SECONDS"] = message.fields["timeout"];
  const execution::SessionContext start{name("database"), name("schema"), name("warehouse"), name("role")};
  std::string text = std::move(message.fields["statement"]);
  const QueryRef query = services.queries.submit(
      {.connection = std::make_shared<Connection>(services.instance, identity, start, parameters, ""),
       .sql = std::move(text),
       .message = std::move(message),
       .request_key = key,
       .style = style_of(request, parameters)});
  return reply(*query, request.parameter("async") == "true" ? nullptr : query->wait(kLongestApiHold));
}

HttpResponse route_api_request(Services& services, const HttpRequest& request) {
  const std::vector<std::string_view> path = split_text(std::string_view(request.path).substr(kSqlApiPath.size()), "/");
  const bool submits = request.path == kSqlApiPath || (path.size() == 2 && path[0].empty() && path[1].empty());
  const bool cancels = path.size() == 3 && path[2] == "cancel";
  if (!submits && (!path[0].empty() || (path.size() != 2 && !cancels))) throw no_such_path();
  if (request.method != (submits || cancels ? "POST" : "GET"))
    throw Refusal(405, "This path does not take that method.");
  if (submits) return submit(services, request, request.identity);
  const QueryRef query = services.queries.find(std::string(path[1]), request.identity.owner);
  if (!query) throw no_such_query(path[1]);
  query->note_fetch();
  if (!cancels) return reply(*query, query->wait(), request.parameter("partition"));
  const char* message = query->cancel() ? "SQL execution canceled" : "The statement had already ended.";
  return {.body =
              json::object(status_members(errc::kCancelled.text(), errc::kCancelled.sqlstate, message, query.get()))};
}

/// The type of a bearer token may be left out, since its form tells.
Credentials bearer_credentials(const HttpRequest& request, const std::string& token) {
  const std::string type = ascii_upper(request.header("x-snowflake-authorization-token-type"));
  const bool is_jwt = type == "KEYPAIR_JWT" || (type.empty() && token.find('.') != std::string::npos);
  return {.kind = is_jwt ? Credentials::Kind::Jwt : Credentials::Kind::AccessToken, .secret = token};
}

Credentials basic_credentials(const HttpRequest& request) {
  constexpr std::string_view kScheme = "Basic ";
  const std::string header = request.header("authorization");
  const std::string pair =
      starts_ignoring_case(header, kScheme) ? base64_decode(header.substr(kScheme.size())).value_or("") : "";
  const std::size_t colon = pair.find(':');
  if (colon == std::string::npos || !utf8::is_valid(pair)) {
    throw Refusal(401,
                  "The Authorization header needs a user and password (Basic); or a JWT, a programmatic access token "
                  "or a session's token (Bearer).");
  }
  return {Credentials::Kind::Password, pair.substr(0, colon), pair.substr(colon + 1),
          base64_decode(request.header(kNewPasswordHeader)).value_or("")};
}

}  // namespace

Identity sql_api_identity(Services& services, const HttpRequest& request) {
  const std::string header = request.header("authorization");
  const std::string credential = header.substr(header.find(' ') + 1);
  const bool bearer = starts_ignoring_case(header, "Bearer ");
  const std::string token = bearer ? credential : session_token(header);
  if (const auto found = services.find_session(token); found.connection) {
    if (found.expired) throw Refusal(401, "The session's token has expired.");
    return {found.connection->identity.login, found.connection->identity.owner, token};
  }
  try {
    return services.logins.check(bearer ? bearer_credentials(request, credential) : basic_credentials(request),
                                 {request.peer, "SQL_API"});
  } catch (const Error& error) {
    throw Refusal(401, error.what());
  }
}

HttpResponse serve_sql_api(Services& services, const HttpRequest& request) {
  try {
    return route_api_request(services, request);
  } catch (const Error& error) {
    log_line(fmt::format("request from {} failed: {} {}", request.peer, error.code().text(), error.what()));
    return failure(error);
  }
}

HttpResponse refuse_sql_api(const Refusal& refusal) { return {refusal.status, failure(error_of(refusal)).body}; }

}  // namespace firn::server
