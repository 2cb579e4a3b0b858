#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "engine/duckdb/handle.h"
#include "engine/duckdb/scalar/scalar.h"
#include "engine/row_stream.h"
#include "plan/expr.h"

namespace firn::engine::duck {

class Database;

/// Prints a statement and its time as it ends, if FIRN_TRACE is set.
class Trace {
 public:
  explicit Trace(const std::string& sql) : sql_(sql) {}
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

 private:
  const std::string& sql_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A connection to DuckDB. Closing it rolls back its transaction and drops its temporary tables.
class Connection {
 public:
  explicit Connection(Database& database);
  /// Connects to a database that is still being opened.
  explicit Connection(duckdb_database instance);
  [[nodiscard]] duckdb_connection get() const { return handle_.get(); }

  void execute(const std::string& sql);
  /// Returns the rows of a statement, read as `columns`. They must not outlive the connection.
  std::unique_ptr<RowStream> query(const std::string& sql, plan::Columns columns);
  std::vector<Row> fetch(const std::string& sql, const std::vector<Type>& types);
  /// Returns the one row of a statement that gives `count` whole numbers. NULL reads as zero.
  std::vector<std::int64_t> numbers(const std::string& sql, std::size_t count);
  std::int64_t number(const std::string& sql) { return numbers(sql, 1).front(); }

  /// Every failure of the C API on this connection goes through here, so that the database hears of it.
  [[noreturn]] void fail(duckdb_error_type type, const char* message) const;
  /// Fails if the result has an error. One can also come while its chunks are fetched.
  void check(duckdb_result* result) const;

 private:
  void connect(duckdb_database instance);

  Database* database_ = nullptr;
  std::shared_ptr<std::remove_pointer_t<duckdb_database>> lease_;
  Handle<duckdb_connection, duckdb_disconnect> handle_;
};

/// Runs `action`, giving a failure in Firn's words.
template <class Action>
auto translated(Action action) {
  try {
    return action();
  } catch (const Failure& failure) {
    throw translate_error(failure.type, failure.what());
  }
}

}  // namespace firn::engine::duck
