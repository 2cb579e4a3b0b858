#pragma once

#include <chrono>

#include "execution/session_state.h"
#include "introspection/query_log.h"
#include "sql/statement.h"

namespace firn::session {

/// Follows one statement, and at its end gives it to the query log and the meter.
class Recording {
 public:
  Recording(const State& state, std::string query_id, std::string_view text);

  void note_parsed(const sql::Statement& statement);
  /// For rows that `Session::load` appends.
  void succeed(const LoadResult& load);
  void succeed(const Result& result);
  void fail(const Error& error);

 private:
  void finish();

  Instance& instance_;
  QueryRecord record_;
  bool describes_only_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace firn::session
