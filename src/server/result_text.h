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

/// In lower case: `fixed`, `timestamp_ntz`.
std::string_view wire_type(const Type& type);
std::string column_json(const execution::ResultColumn& column);
std::string row_type_json(const execution::Result& result);

/// How the cells of the SQL API and of the console differ from a driver's.
struct CellStyle {
  bool boolean_words = false;
  bool null_as_text = false;
  /// Written in the session's output format.
  std::set<TypeKind> formatted;
};
/// Every cell as a person would read it.
CellStyle display_style();
/// Arrays of strings, with commas between them and no brackets around them.
std::string rows_json(const execution::Result& result, const ColumnBatch& batch, const CellStyle& style = {});

/// The counts of DML; empty for any other statement.
std::string stats_json(const execution::Result& result);
/// A result without pages has the one page 0.
ColumnBatch page_of(const execution::Result& result, std::size_t page);
/// An error's message, which may quote bytes that are not UTF-8.
std::string message_json(std::string_view message);

}  // namespace firn::server
