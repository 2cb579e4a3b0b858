// The server's log, on standard error. No caller may pass it a password or a token.
#pragma once

#include <string_view>

#include "base/error.h"

namespace firn::refresh {
struct RefreshRecord;
}  // namespace firn::refresh

namespace firn::server {

/// Writes the text on one line, with the time before it.
void log_line(std::string_view text);
void log_refresh(const refresh::RefreshRecord& record);
/// Logs a failed statement, but leaves out the error's message wherever that might quote a secret from `sql`.
void log_failure(std::string_view query_id, std::string_view sql, const Error& error);

}  // namespace firn::server
