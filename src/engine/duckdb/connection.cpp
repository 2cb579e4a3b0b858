#include "engine/duckdb/connection.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "engine/duckdb/database.h"
#include "engine/duckdb/files.h"
#include "engine/duckdb/scalar/scalar.h"

namespace firn::engine::duck {
namespace {

class Result final : public RowStream {
 public:
  Result(const Connection& connection, const std::string& sql, plan::Columns columns)
      : connection_(connection), columns_(std::move(columns)) {
    const Trace trace(sql);
    const duckdb_state state = duckdb_query(connection.get(), sql.c_str(), result_.address());
    const char* error = state == DuckDBSuccess ? "" : duckdb_result_error(result_.address());
    if (error == nullptr) error = "";
    if (state == DuckDBSuccess) return;
    const duckdb_error_type type = duckdb_result_error_type(result_.address());
    connection.fail(type, with_source_of_failure(sql, type, error).c_str());
  }

  std::vector<Row> next() override {
    const Handle<duckdb_data_chunk, duckdb_destroy_data_chunk> chunk(duckdb_fetch_chunk(result_.get()));
    if (chunk.get() != nullptr) return read_chunk(chunk.get(), columns_);
    translated([&] { connection_.check(result_.address()); });
    return {};
  }

 private:
  const Connection& connection_;
  Handle<duckdb_result, duckdb_destroy_result> result_;
  plan::Columns columns_;
};

}  // namespace

Trace::~Trace() {
  static const bool kIsOn = std::getenv("FIRN_TRACE") != nullptr;
  if (!kIsOn) return;
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start_;
  std::ignore = std::fprintf(stderr, "%9.2f ms  %s\n", time.count(), sql_.c_str());
}

Connection::Connection(Database& database) : database_(&database), lease_(database.lease()) { connect(lease_.get()); }

Connection::Connection(duckdb_database instance) { connect(instance); }

void Connection::connect(duckdb_database instance) {
  if (duckdb_connect(instance, handle_.address()) != DuckDBSuccess)
    throw internal_error("The storage engine refused a connection.");
}

void Connection::fail(duckdb_error_type type, const char* message) const {
  const std::string text = message == nullptr ? "" : message;
  if (database_ != nullptr) database_->fail(get(), {type, text});
  throw Failure(type, text);
}

void Connection::check(duckdb_result* result) const {
  if (const char* message = duckdb_result_error(result)) fail(duckdb_result_error_type(result), message);
}

void Connection::execute(const std::string& sql) { query(sql, {}); }

std::unique_ptr<RowStream> Connection::query(const std::string& sql, plan::Columns columns) {
  return std::make_unique<Result>(*this, sql, std::move(columns));
}

std::vector<Row> Connection::fetch(const std::string& sql, const std::vector<Type>& types) {
  plan::Columns columns;
  for (const Type& type : types) columns.push_back({{}, type});
  return query(sql, std::move(columns))->drain();
}

std::vector<std::int64_t> Connection::numbers(const std::string& sql, std::size_t count) {
  const std::vector<Row> rows = fetch(sql, std::vector(count, Type::counter()));
  std::vector<std::int64_t> found;
  for (const Value& value : rows.at(0)) found.push_back(is_null(value) ? 0 : as_int64(value));
  return found;
}

}  // namespace firn::engine::duck
