#include "server/http/log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <set>
#include <utility>

#include "base/strings.h"
#include "introspection/monitoring.h"
#include "refresh/explain/disclosure.h"
#include "types/value_text.h"

namespace firn::server {

void log_line(std::string_view text) {
  constexpr std::size_t kLongestLine = 1000;
  std::string line = fmt::format("{} {}", instant_text(SystemClock().now()), utf8::prefix(text, kLongestLine));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  line += '\n';
  std::ignore = std::fwrite(line.data(), 1, line.size(), stderr);
}

namespace {

/// A table with a short lag may refresh hundreds of times a second, which would bury the failures.
bool is_worth_a_line(const refresh::RefreshRecord& record) {
  static std::mutex mutex;
  static std::chrono::sys_seconds second;
  static std::set<ObjectId> logged;
  if (record.action == refresh::RefreshAction::NoData) return false;
  const std::scoped_lock lock(mutex);
  const auto now = std::chrono::floor<std::chrono::seconds>(record.data_timestamp);
  if (std::exchange(second, now) != now) logged.clear();
  return logged.insert(record.table).second;
}

}  // namespace

void log_refresh(const refresh::RefreshRecord& record) {
  const std::string start = fmt::format("refresh {} {}", record.name.qualified, refresh::name_of(record.state));
  if (record.state != refresh::RefreshState::Succeeded) {
    const ErrorCode code{record.error_number};
    log_line(fmt::format("{}: {}", start, code.may_quote_data() ? refresh::withheld_message(code) : record.message));
    return;
  }
  if (record.trigger == refresh::RefreshTrigger::Scheduled && !is_worth_a_line(record)) return;
  const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(record.time_spent());
  log_line(fmt::format("{} {} +{} -{} rows in {} ms", start, refresh::name_of(record.action), record.rows_inserted,
                       record.rows_deleted, time.count()));
}

void log_failure(std::string_view query_id, std::string_view sql, const Error& error) {
  constexpr std::array kTelltales{"PASSWORD", "SECRET", "TOKEN", "CREDENTIAL", "KEY", "USER", "IMMEDIATE", "_PAT_"};
  const std::string upper = ascii_upper(sql);
  // A syntax error quotes whatever was typed.
  const bool may_quote_secret = error.code() == errc::kSyntax || std::ranges::any_of(kTelltales, [&](const char* word) {
                                  return upper.find(word) != std::string::npos;
                                });
  log_line(fmt::format("statement {} failed: {} ({}) {}", query_id, error.code().text(), error.code().sqlstate,
                       may_quote_secret || error.code().may_quote_data() ? "[message withheld]" : error.what()));
}

}  // namespace firn::server
