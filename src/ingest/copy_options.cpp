#include "ingest/copy_options.h"

#include "base/strings.h"
#include "ingest/stage_files.h"

namespace firn::ingest {
namespace {

std::string word(const files::Properties& given, const std::string& name, const std::string& otherwise) {
  return ascii_upper(option_text(given, name).value_or(otherwise));
}

/// Returns the positive number between a prefix and a suffix, or nothing if the text has another form.
std::optional<std::int64_t> number_within(std::string_view text, std::string_view prefix, std::string_view suffix) {
  constexpr std::size_t kMostDigits = 15;
  if (text.size() <= prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix)) return {};
  const std::string digits(text.substr(prefix.size(), text.size() - prefix.size() - suffix.size()));
  if (digits.size() > kMostDigits || digits.find_first_not_of("0123456789") != std::string::npos) return {};
  const std::int64_t number = std::stoll(digits);
  return number > 0 ? std::optional(number) : std::nullopt;
}

OnError on_error(const std::string& value) {
  using enum OnError::Action;
  if (value == "ABORT_STATEMENT") return {Abort};
  if (value == "CONTINUE") return {Continue};
  if (value == "SKIP_FILE") return {SkipFile};
  if (const auto count = number_within(value, "SKIP_FILE_", "")) return {SkipFile, *count};
  if (const auto share = number_within(value, "SKIP_FILE_", "%"); share && *share <= 100)
    return {SkipFile, *share, true};
  files::throw_invalid_value("ON_ERROR", value,
                             "It takes ABORT_STATEMENT, CONTINUE, SKIP_FILE, SKIP_FILE_<n> or 'SKIP_FILE_<n>%'.");
}

CopyOptions::Match match(const std::string& value) {
  if (value == "NONE") return CopyOptions::Match::None;
  if (value == "CASE_SENSITIVE") return CopyOptions::Match::CaseSensitive;
  if (value == "CASE_INSENSITIVE") return CopyOptions::Match::CaseInsensitive;
  files::throw_invalid_value("MATCH_BY_COLUMN_NAME", value, "It takes CASE_SENSITIVE, CASE_INSENSITIVE or NONE.");
}

void set_validation(CopyOptions& options, const std::string& mode) {
  options.return_all_errors = mode == "RETURN_ALL_ERRORS";
  options.return_errors = mode == "RETURN_ERRORS" || options.return_all_errors;
  options.return_rows = number_within(mode, "RETURN_", "_ROWS");
  if (options.validates()) return;
  files::throw_invalid_value("VALIDATION_MODE", mode, "It takes RETURN_<n>_ROWS, RETURN_ERRORS or RETURN_ALL_ERRORS.");
}

}  // namespace

std::int64_t OnError::error_limit(std::int64_t records) const {
  if (action == Action::Continue) return records;
  return percent ? (records * limit / 100) + 1 : limit;
}

CopyOptions make_copy_options(const files::Properties& given) {
  CopyOptions options{
      .on_error = on_error(word(given, "ON_ERROR", "ABORT_STATEMENT")),
      .purge = option_flag(given, "PURGE"),
      .force = option_flag(given, "FORCE"),
      .return_failed_only = option_flag(given, "RETURN_FAILED_ONLY"),
      .truncate_columns = option_flag(given, "TRUNCATECOLUMNS") || !option_flag(given, "ENFORCE_LENGTH", true),
      .match = match(word(given, "MATCH_BY_COLUMN_NAME", "NONE")),
      .pattern = option_text(given, "PATTERN")};
  // The load history does not expire, so no file is uncertain.
  option_flag(given, "LOAD_UNCERTAIN_FILES");
  if (const std::string limit = word(given, "SIZE_LIMIT", "NULL"); limit != "NULL") {
    options.size_limit = files::count_property("SIZE_LIMIT", limit);
  }
  if (const auto names = option_text(given, "FILES")) options.file_names = files::list_items(*names);
  if (const auto mode = option_text(given, "VALIDATION_MODE")) set_validation(options, ascii_upper(*mode));
  if (const auto columns = option_text(given, "INCLUDE_METADATA")) {
    options.include_metadata = files::nested_properties("INCLUDE_METADATA", *columns);
    if (options.match == CopyOptions::Match::None) {
      files::throw_invalid_value("INCLUDE_METADATA", *columns, "It needs MATCH_BY_COLUMN_NAME.");
    }
  }
  return options;
}

}  // namespace firn::ingest
