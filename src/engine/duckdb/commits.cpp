#include "engine/duckdb/commits.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {
namespace {

void destroy_appender(duckdb_appender* appender) {
  // Destroying the appender would write whatever a failure has left in it.
  if (*appender != nullptr) duckdb_appender_clear(*appender);
  duckdb_appender_destroy(appender);
}

/// In a directory of format 1, the commits' numbers are in the table `records`.
std::vector<Row> numbered_tables(Connection& connection) {
  return connection.fetch("SELECT table_name FROM duckdb_tables() WHERE table_name IN ('commits', 'records')",
                          {Type::varchar()});
}

}  // namespace

void create_commits_table(Connection& connection) {
  connection.execute("CREATE TABLE IF NOT EXISTS commits (number BIGINT, merged BIGINT, needed BIGINT)");
}

// An appender needs no statement to be planned.
void note_commit(const Connection& connection, std::int64_t number, LogMark mark) {
  Handle<duckdb_appender, destroy_appender> appender;
  const auto check = [&](duckdb_state state) {
    if (state == DuckDBSuccess) return;
    const OwnedHandle<duckdb_error_data, duckdb_destroy_error_data> error(duckdb_appender_error_data(appender.get()));
    if (!error) connection.fail(DUCKDB_ERROR_INVALID, "");
    connection.fail(duckdb_error_data_error_type(error.get()), duckdb_error_data_message(error.get()));
  };
  check(duckdb_appender_create(connection.get(), nullptr, "commits", appender.address()));
  for (const std::int64_t value : {number, mark.merged, mark.needed}) check(duckdb_append_int64(appender.get(), value));
  check(duckdb_appender_end_row(appender.get()));
  check(duckdb_appender_flush(appender.get()));
}

void forget_commits_before(Connection& connection, std::int64_t number) {
  connection.execute(fmt::format("DELETE FROM commits WHERE number < {}", number));
}

std::int64_t last_commit_in(Connection& connection) {
  std::int64_t last = 0;
  for (const Row& table : numbered_tables(connection))
    last = std::max(last, connection.number("SELECT max(number) FROM " + std::get<std::string>(table[0])));
  return last;
}

LogMark highest_mark_in(Connection& connection) {
  const std::vector<std::int64_t> highest = connection.numbers("SELECT max(merged), max(needed) FROM commits", 2);
  return {highest[0], highest[1]};
}

bool has_records_table(Connection& connection) {
  return std::ranges::count(numbered_tables(connection), Row{std::string("records")}) > 0;
}

std::vector<Record> read_records_table(Connection& connection) {
  if (!has_records_table(connection)) return {};
  // The last row id was not always written in turn, so the highest counts.
  const std::string sql =
      "SELECT kind, key, CASE kind WHEN 'row_id' THEN max(try_cast(body AS BIGINT))::VARCHAR "
      "ELSE arg_max_null(body, number) END AS latest FROM records GROUP BY kind, key HAVING latest IS NOT NULL "
      "ORDER BY max(number)";
  std::vector<Record> records;
  for (Row& row : connection.fetch(sql, std::vector(3, Type::varchar()))) {
    const auto text = [&](std::size_t column) { return std::get<std::string>(std::move(row[column])); };
    records.push_back({text(0), text(1), text(2)});
  }
  return records;
}

void drop_records_table(Connection& connection) { connection.execute("DROP TABLE records"); }

}  // namespace firn::engine::duck
