#pragma once

#include <chrono>

#include "execution/session_state.h"
#include "introspection/logs/query_log.h"
#include "introspection/logs/usage_logs.h"
#include "sql/statement.h"

namespace firn::introspection {

/// Follows one statement, and at its end gives it to the query log and the meter.
class Recording {
 public:
  Recording(UsageLogs& logs, const execution::SessionState& state, std::string query_id, std::string_view text);

  void note_parsed(const sql::Statement& statement);
  /// Ends the recording of a `Session::load`.
  void succeed_in_loading(std::int64_t rows);
  void succeed(const execution::Result& result);
  void fail(const Error& error);

 private:
  void finish();
  void report_to_board(const bind::Accesses& accesses);

  UsageLogs& logs_;
  const storage::Store& store_;
  tasks::JobBoard& jobs_;
  /// This is zero unless a task runs the statement.
  ObjectId task_;
  refresh::Credits& credits_;
  QueryRecord record_;
  bind::AccessRecorder accesses_{record_.id};
  bool describes_only_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace firn::introspection
