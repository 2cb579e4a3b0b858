// Finds the table in a CSV file or a sheet, from its first rows.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "files/records.h"
#include "ingest/loader/survey.h"

namespace firn::ingest::loader {

struct TableLayout {
  char delimiter = ',';
  /// The line of the header, or else of the first row. Titles and blank lines may come before it.
  std::int64_t first_line = 1;
  /// The lines below the header that still belong to it.
  std::map<std::int64_t, Skip> header_lines;
  /// Whether a space follows each delimiter.
  bool padded = false;
  /// Whether every field is quoted, so that `""` stands for a missing value.
  bool all_quoted = false;
  /// The number of a sheet's columns. It is needed since a sheet's rows end with their last value.
  std::optional<std::size_t> sheet_width;
};

// These throw if it is in doubt whether the row below the header is data.
using OpenCsv = std::function<std::unique_ptr<files::RecordReader>(char delimiter)>;
TableLayout csv_layout(const SurveyRequest& request, const OpenCsv& open);
TableLayout sheet_layout(const SurveyRequest& request, files::RecordReader& sheet);

/// Returns the number of fields up to the last that is not blank.
std::size_t filled_width(const files::Record& record);
/// Whether a field is a number or a date, and so hardly a column's name.
bool looks_like_value(std::string_view text);

}  // namespace firn::ingest::loader
