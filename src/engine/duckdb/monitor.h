#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/watch.h"
#include "engine/duckdb/connection.h"

namespace firn::engine::duck {

class UserFunctions;

/// The monitor checks running statements several times a second, to report their progress and to interrupt those that
/// are cancelled. It repeats an interrupt because DuckDB forgets one that comes just before a statement starts.
class Monitor {
 public:
  /// The connection is watched for as long as this lives.
  class Scope {
   public:
    Scope(Monitor& monitor, const Connection& connection, Watch watch);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Monitor& monitor_;
    duckdb_connection connection_;
  };

  /// When `database` breaks down, all statements are interrupted, so that it can be opened again.
  Monitor(const Database& database, UserFunctions& user_functions);

 private:
  void run(const std::stop_token& stop);

  const Database& database_;
  UserFunctions& user_functions_;
  std::mutex mutex_;
  std::map<duckdb_connection, Watch> watched_;
  std::jthread thread_;
};

}  // namespace firn::engine::duck
