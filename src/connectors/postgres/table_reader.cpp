#include "connectors/postgres/table_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "catalog/columns.h"
#include "connectors/postgres/types.h"

namespace firn::connectors::postgres {

catalog::Field new_field(catalog::Relation& table, const catalog::UpstreamColumn& column, bool is_text) {
  std::string name = snowflake_name(column.name);
  // PostgreSQL can have both `id` and `"ID"`.
  while (std::ranges::count(table.fields, name, &catalog::Field::name) > 0) name += '_';
  return {catalog::new_field_id(table), name, is_text ? kTextType : field_type(column)};
}

bool names_column(std::string_view item, std::string_view schema, std::string_view table, std::string_view column) {
  std::string bare(item);
  std::erase(bare, '"');
  return same_ignoring_case(bare, fmt::format("{}.{}", table, column)) ||
         same_ignoring_case(bare, fmt::format("{}.{}.{}", schema, table, column));
}

TableReader::TableReader(const Job& job, const catalog::UpstreamTable& upstream, const catalog::Relation& table)
    : job_(job), upstream_(upstream) {
  for (const catalog::Field& field : table.fields) {
    readers_.emplace_back(upstream.columns.at(types_.size()), field.type);
    types_.push_back(field.type);
  }
}

void TableReader::read_line(std::string_view line, Row& row) {
  for (std::size_t i = 0; i < readers_.size(); ++i) read(i, take_copy_field(line, unescaped_), row[i]);
}

// The value is not quoted, since whoever monitors a source need not be allowed its rows.
Stopped TableReader::unfit(std::size_t column) const {
  const catalog::UpstreamColumn& upstream = upstream_.columns[column];
  const Type& type = types_[column];
  std::string message =
      fmt::format("{}.{} has a value that {} cannot hold", upstream_.name, upstream.name, to_string(type));
  if (type.kind == TypeKind::Varchar)
    return Stopped(message + ". Shorten it, and run " + job_.refresh_statement() + '.');
  if (type.kind == TypeKind::Number) message += ", such as NaN or one with more digits";
  if (type.kind == TypeKind::Date || type.has_time_of_day()) message += ", such as infinity or a date BC";
  message += fmt::format(". Give the source TEXT_COLUMNS = ('{}.{}') to copy the column as text.", upstream_.name,
                         upstream.name);
  if (has_open_scale(upstream)) message += fmt::format(" Or {} chooses its scale anew.", job_.refresh_statement());
  return Stopped(message);
}

}  // namespace firn::connectors::postgres
