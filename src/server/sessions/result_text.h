// A result's columns and rows in the JSON of Snowflake's protocols.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "columns/column_batch.h"
#include "execution/result.h"

namespace firn::server {

/// The protocols add this to an offset from UTC in minutes.
inline constexpr int kOffsetBias = 1440;

/// Returns the protocols' name for a type, such as `fixed` or `timestamp_ntz`.
std::string_view wire_type(const Type& type);
std::string column_json(const execution::ResultColumn& column);
std::string row_type_json(const execution::Result& result);

/// How the cells of the SQL API and of the console differ from a driver's.
struct CellStyle {
  bool boolean_words = false;
  bool null_as_text = false;
  /// Values of these kinds are written in the session's output format.
  std::set<TypeKind> formatted;
};
/// Returns the style that writes every cell as a person would read it.
CellStyle display_style();
/// Writes each row as an array of strings, with commas between the rows and no brackets around them.
std::string rows_json(const execution::Result& result, const ColumnBatch& batch, const CellStyle& style = {});

/// Returns the row counts of DML, or an empty text for any other statement.
std::string stats_json(const execution::Result& result);
/// Returns one page of rows. A result without pages counts as the single page 0.
ColumnBatch page_of(const execution::Result& result, std::size_t page);
/// Encodes an error's message, which may quote bytes that are not UTF-8.
std::string message_json(std::string_view message);

}  // namespace firn::server
