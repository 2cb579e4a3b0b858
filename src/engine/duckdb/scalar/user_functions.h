#pragma once

#include <duckdb.h>

#include <map>

#include "workers/functions.h"

namespace firn::engine::duck {

/// Lets DuckDB call functions in Python and JavaScript. It is safe to call from any thread.
class UserFunctions {
 public:
  explicit UserFunctions(std::filesystem::path stages) : workers_(std::move(stages)) {}

  /// DuckDB keeps this object's address.
  void register_in(duckdb_connection connection);

  /// DuckDB cannot interrupt a function, so the calls of a connection's statements watch for a cancel themselves.
  void watch(duckdb_connection connection, std::stop_token stop);
  void stop_watching(duckdb_connection connection);

 private:
  static void bind(duckdb_bind_info info);
  static void run(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output);

  workers::Functions workers_;
  std::mutex mutex_;
  /// The tokens are by connection id.
  std::map<idx_t, std::stop_token> stops_;
};

}  // namespace firn::engine::duck
