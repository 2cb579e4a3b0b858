#include "engine/duckdb/records.h"

#include "base/strings.h"
#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {
namespace {

void destroy_appender(duckdb_appender* appender) {
  // Destroying the appender would write whatever a failure has left in it.
  if (*appender != nullptr) duckdb_appender_clear(*appender);
  duckdb_appender_destroy(appender);
}

}  // namespace

void append_records(const Connection& connection, std::int64_t first_number,
                    const std::vector<const Record*>& records) {
  if (records.empty()) return;
  Handle<duckdb_appender, destroy_appender> appender;
  const auto check = [&](duckdb_state state) {
    if (state == DuckDBSuccess) return;
    const OwnedHandle<duckdb_error_data, duckdb_destroy_error_data> error(duckdb_appender_error_data(appender.get()));
    if (!error) connection.fail(DUCKDB_ERROR_INVALID, "");
    connection.fail(duckdb_error_data_error_type(error.get()), duckdb_error_data_message(error.get()));
  };
  const auto add_text = [&](const std::string& text) {
    const std::string mended = utf8::is_valid(text) ? "" : utf8::encode(utf8::decode(text));
    const std::string& valid = mended.empty() ? text : mended;
    check(duckdb_append_varchar_length(appender.get(), valid.data(), valid.size()));
  };
  check(duckdb_appender_create(connection.get(), nullptr, "records", appender.address()));
  for (std::int64_t number = first_number; const Record* record : records) {
    check(duckdb_append_int64(appender.get(), number++));
    add_text(record->kind);
    add_text(record->key);
    record->body ? add_text(*record->body) : check(duckdb_append_null(appender.get()));
    check(duckdb_appender_end_row(appender.get()));
  }
  check(duckdb_appender_flush(appender.get()));
}

}  // namespace firn::engine::duck
