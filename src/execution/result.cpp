#include <fmt/core.h>

#include "base/strings.h"
#include "execution/result_pages.h"
#include "execution/statement_context.h"

namespace firn::session {

std::size_t Result::row_count() const { return rows.size() + (pages ? pages->rows() : 0); }

std::int64_t Result::count_of(std::string_view name) const {
  std::int64_t sum = 0;
  for (std::size_t i = 0; kind == Kind::Dml && !rows.empty() && i < columns.size(); ++i) {
    if (columns[i].name.starts_with(name)) sum += as_int64(rows.front()[i]);
  }
  return sum;
}

Result status(std::string text) { return {Result::Kind::Status, {{"status", Type::varchar()}}, {{std::move(text)}}}; }

Result result_of(bind::Table table) {
  Result result{.rows = std::move(table.rows)};
  for (std::size_t i = 0; i < table.names.size(); ++i) result.columns.push_back({table.names[i], table.types[i]});
  return result;
}

Result created(sql::ObjectKind kind, std::string_view name) {
  const std::string_view keyword = sql::keyword_of(kind);
  return status(fmt::format("{}{} {} successfully created.", keyword.front(), ascii_lower(keyword.substr(1)), name));
}

Result already_exists(std::string_view name) {
  return status(fmt::format("{} already exists, statement succeeded.", name));
}

}  // namespace firn::session
