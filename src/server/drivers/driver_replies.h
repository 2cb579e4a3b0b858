// The replies of the driver protocol. A failure too has HTTP status 200, since drivers repeat a request after any
// other.
#pragma once

#include "server/http/http.h"
#include "server/sessions/queries.h"
#include "types/json.h"

namespace firn::server {

inline constexpr const char* kChunkPath = "/results/";
inline constexpr const char* kChunkKeyHeader = "x-firn-result-key";

/// `data` must be JSON.
HttpResponse success_reply(std::string_view data = json::kNull, std::string_view code = {});
HttpResponse error_reply(const Error& error, std::string_view query_id = {});
HttpResponse login_reply(const Connection& connection, const Connections& all, const Connections::Tokens& tokens);
/// Returns the query's result or error. With a null `outcome`, the reply says where to ask again.
HttpResponse query_reply(const Query& query, const OutcomeRef& outcome, const HttpRequest& request,
                         bool detached = false);
HttpResponse monitoring_reply(const QueryRef& query);
HttpResponse chunk_reply(const Outcome& outcome, std::size_t page);

inline std::int64_t epoch_milliseconds(Instant time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

}  // namespace firn::server
