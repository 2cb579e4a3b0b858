#include "execution/result.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "base/strings.h"
#include "execution/result_pages.h"

namespace firn::execution {

std::size_t Result::row_count() const { return rows.size() + (pages ? pages->rows() : 0); }

std::int64_t Result::count_of(std::string_view name) const {
  std::int64_t sum = 0;
  for (std::size_t i = 0; kind == Kind::Dml && !rows.empty() && i < columns.size(); ++i) {
    if (columns[i].name.starts_with(name)) sum += as_int64(rows.front()[i]);
  }
  return sum;
}

Result status(std::string text) { return {Result::Kind::Status, {{"status", Type::varchar()}}, {{std::move(text)}}}; }

Result created(sql::ObjectKind kind, std::string_view name) {
  return status(fmt::format("{} {} successfully created.", sql::noun_of(kind), name));
}

Result already_exists(std::string_view name) {
  return status(fmt::format("{} already exists, statement succeeded.", name));
}

}  // namespace firn::execution
