#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/format.h"

namespace firn::ingest {

/// Those that a stage or table can have as defaults.
inline constexpr std::string_view kCopyOptionNames =
    "ON_ERROR SIZE_LIMIT PURGE RETURN_FAILED_ONLY ENFORCE_LENGTH TRUNCATECOLUMNS FORCE MATCH_BY_COLUMN_NAME "
    "LOAD_UNCERTAIN_FILES";
/// A mapped folder needs none of these.
inline constexpr std::string_view kCloudOptionNames = "STORAGE_INTEGRATION CREDENTIALS ENCRYPTION";

struct OnError {
  enum class Action : std::uint8_t { Abort, Continue, SkipFile };
  Action action = Action::Abort;
  std::int64_t limit = 1;
  bool percent = false;

  /// How many errors a file of so many records is skipped for, as COPY reports it.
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
  /// The METADATA$ column for each of these columns of the table.
  files::Properties include_metadata;
  std::optional<std::vector<std::string>> file_names;
  std::optional<std::string> pattern;
  /// VALIDATION_MODE.
  bool return_errors = false, return_all_errors = false;
  std::optional<std::int64_t> return_rows;

  [[nodiscard]] bool validates() const { return return_errors || return_rows; }
};

/// Throws on a wrong value.
CopyOptions make_copy_options(const files::Properties& given);

}  // namespace firn::ingest
