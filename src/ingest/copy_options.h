// The options of COPY INTO a table, and their parsing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/format.h"

namespace firn::ingest {

/// A stage or a table can have defaults for these options.
inline constexpr std::string_view kCopyOptionNames =
    "ON_ERROR SIZE_LIMIT PURGE RETURN_FAILED_ONLY ENFORCE_LENGTH TRUNCATECOLUMNS FORCE MATCH_BY_COLUMN_NAME "
    "LOAD_UNCERTAIN_FILES";
/// These options describe a bare URL.
inline constexpr std::string_view kCloudOptionNames = "STORAGE_INTEGRATION CREDENTIALS ENCRYPTION ENDPOINT REGION";

struct OnError {
  enum class Action : std::uint8_t { Abort, Continue, SkipFile };
  Action action = Action::Abort;
  std::int64_t limit = 1;
  bool percent = false;

  /// Returns the number of errors at which a file of so many records is skipped, as COPY reports it.
  [[nodiscard]] std::int64_t error_limit(std::int64_t records) const;
};

/// The options of COPY INTO a table.
struct CopyOptions {
  enum class Match : std::uint8_t { None, CaseSensitive, CaseInsensitive };

  OnError on_error;
  std::optional<std::int64_t> size_limit;
  bool purge = false;
  bool force = false;
  bool return_failed_only = false;
  bool truncate_columns = false;
  Match match = Match::None;
  /// Maps columns of the table to the METADATA$ columns that fill them.
  files::Properties include_metadata;
  std::optional<std::vector<std::string>> file_names;
  std::optional<std::string> pattern;
  /// These three hold VALIDATION_MODE.
  bool return_errors = false, return_all_errors = false;
  std::optional<std::int64_t> return_rows;

  [[nodiscard]] bool validates() const { return return_errors || return_rows; }
};

/// Throws if an option has a wrong value.
CopyOptions make_copy_options(const files::Properties& given);

}  // namespace firn::ingest
