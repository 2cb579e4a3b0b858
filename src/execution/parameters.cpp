#include "execution/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/strings.h"
#include "base/words.h"
#include "bind/text_match.h"
#include "execution/flag_words.h"
#include "execution/listing.h"
#include "execution/options.h"
#include "sql/cursor.h"
#include "types/time_zone.h"

namespace firn::execution {
namespace {

constexpr int kWeek = 604800;
constexpr int kAny = std::numeric_limits<int>::max();
constexpr std::string_view kTimestampFormat = "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM";
constexpr std::string_view kNoEffect = "Has no effect.";

struct Definition {
  enum class Kind : std::uint8_t { String, Boolean, Number };

  std::string_view name;
  Kind kind;
  std::string_view initial;
  std::string_view description;
  /// The values that a string may have, with commas between them. It is empty if any will do.
  std::string_view choices;
  int least = 0;
  int most = 0;
};
using Kind = Definition::Kind;

constexpr Definition words(std::string_view name, std::string_view initial, std::string_view description,
                           std::string_view choices = {}) {
  return {name, Kind::String, initial, description, choices};
}
constexpr Definition flag(std::string_view name, bool initial, std::string_view description = kNoEffect) {
  return {name, Kind::Boolean, true_false(initial), description};
}
constexpr Definition number(std::string_view name, std::string_view initial, int least, int most,
                            std::string_view description = kNoEffect) {
  return {name, Kind::Number, initial, description, {}, least, most};
}

constexpr auto kDefinitions = std::to_array<Definition>({
    flag("ABORT_DETACHED_QUERY", false),
    words("ACTIVE_PYTHON_PROFILER", "", kNoEffect),
    flag("AUTOCOMMIT", true, "Whether DML outside BEGIN commits by itself."),
    flag("AUTOCOMMIT_API_SUPPORTED", true),
    words("BINARY_INPUT_FORMAT", "HEX", "How text converts to BINARY.", "HEX, BASE64, UTF8, UTF-8"),
    words("BINARY_OUTPUT_FORMAT", "HEX", "How BINARY is shown, and converts to text.", "HEX, BASE64"),
    number("CLIENT_MEMORY_LIMIT", "1536", 0, kAny),
    flag("CLIENT_METADATA_REQUEST_USE_CONNECTION_CTX", false),
    flag("CLIENT_METADATA_USE_SESSION_DATABASE", false),
    flag("CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED", false),
    number("CLIENT_PREFETCH_THREADS", "4", 1, 10),
    number("CLIENT_RESULT_CHUNK_SIZE", "160", 16, 160),
    flag("CLIENT_RESULT_COLUMN_CASE_INSENSITIVE", false),
    flag("CLIENT_SESSION_KEEP_ALIVE", false),
    number("CLIENT_SESSION_KEEP_ALIVE_HEARTBEAT_FREQUENCY", "3600", 900, 3600),
    // Staged values have no types, so by default none is staged. Node's driver would take 0 to mean always.
    number("CLIENT_STAGE_ARRAY_BINDING_THRESHOLD", "2000000000", 0, kAny,
           "From how many array bind values a driver sends them through a stage."),
    flag("CLIENT_TELEMETRY_ENABLED", false),
    words("CLIENT_TIMESTAMP_TYPE_MAPPING", "TIMESTAMP_LTZ", kNoEffect, "TIMESTAMP_LTZ, TIMESTAMP_NTZ"),
    words("CORTEX_ENABLED_CROSS_REGION", "DISABLED", kNoEffect),
    words("DATE_INPUT_FORMAT", "AUTO", "How text converts to a DATE."),
    words("DATE_OUTPUT_FORMAT", "YYYY-MM-DD", "How a DATE is shown, and converts to text."),
    words("DEFAULT_NULL_ORDERING", "LAST", "Where NULL sorts in ascending order.", "FIRST, LAST"),
    flag("ERROR_ON_NONDETERMINISTIC_MERGE", true, "Whether MERGE fails when several source rows would change one row."),
    flag("ERROR_ON_NONDETERMINISTIC_UPDATE", false, "Whether UPDATE fails when a row joins several others."),
    words("GEOGRAPHY_OUTPUT_FORMAT", "GeoJSON", kNoEffect),
    words("GEOMETRY_OUTPUT_FORMAT", "GeoJSON", kNoEffect),
    words("GO_QUERY_RESULT_FORMAT", "ARROW", "How the Go driver gets the rows of a query.", "ARROW, JSON"),
    number("HYBRID_TABLE_LOCK_TIMEOUT", "3600", 0, kWeek),
    words("JDBC_QUERY_RESULT_FORMAT", "JSON", "How the JDBC driver gets the rows of a query.", "ARROW, JSON"),
    flag("JDBC_TREAT_DECIMAL_AS_INT", true),
    flag("JDBC_TREAT_TIMESTAMP_NTZ_AS_UTC", false),
    flag("JDBC_USE_SESSION_TIMEZONE", true),
    number("JSON_INDENT", "2", 0, 16, "The indentation of a VARIANT in a table of results; 0 keeps it on one line."),
    flag("JS_TREAT_INTEGER_AS_BIGINT", false, "Whether the Node.js driver gives whole numbers as BigInt."),
    number("LOCK_TIMEOUT", "43200", 0, kWeek, "Seconds to wait for a lock."),
    words("LOG_EVENT_LEVEL", "OFF", kNoEffect, "TRACE, DEBUG, INFO, WARN, ERROR, FATAL, OFF"),
    words("LOG_LEVEL", "OFF", kNoEffect, "TRACE, DEBUG, INFO, WARN, ERROR, FATAL, OFF"),
    words("METRIC_LEVEL", "NONE", kNoEffect, "ALL, NONE"),
    number("MULTI_STATEMENT_COUNT", "1", 0, kAny, "How many statements a driver's request has; 0 is any number."),
    flag("NOORDER_SEQUENCE_AS_DEFAULT", true),
    flag("ODBC_TREAT_DECIMAL_AS_INT", false),
    flag("OPT_OUT_ERROR_LOGGING", false),
    words("PYTHON_CONNECTOR_QUERY_RESULT_FORMAT", "ARROW", "How the Python connector gets the rows of a query.",
          "ARROW, JSON"),
    words("PYTHON_PROFILER_MODULES", "", kNoEffect),
    words("PYTHON_PROFILER_TARGET_STAGE", "", kNoEffect),
    words("QUERY_RESULT_FORMAT", "JSON", "If set, the format for each of those drivers whose own is not.",
          "ARROW, JSON"),
    words("QUERY_TAG", "", "A label for the session's statements."),
    flag("QUOTED_IDENTIFIERS_IGNORE_CASE", false, "Whether quoted names fold to upper case too."),
    number("ROWS_PER_RESULTSET", "0", 0, kAny, "The most rows that a query returns; 0 is all."),
    words("S3_STAGE_VPCE_DNS_NAME", "", kNoEffect),
    words("SEARCH_PATH", "$current, $public", "The schemas in which a query looks for a bare name."),
    number("STATEMENT_QUEUED_TIMEOUT_IN_SECONDS", "0", 0, kAny),
    number("STATEMENT_TIMEOUT_IN_SECONDS", "0", 0, kWeek, "Seconds after which a statement is cancelled; 0 is never."),
    flag("STRICT_JSON_OUTPUT", false, "Cannot be turned on."),
    flag("TIMESTAMP_DAY_IS_ALWAYS_24H", false, "Whether adding a day to a TIMESTAMP_LTZ adds 24 hours."),
    words("TIMESTAMP_INPUT_FORMAT", "AUTO", "How text converts to a timestamp."),
    words("TIMESTAMP_LTZ_OUTPUT_FORMAT", "", "How a TIMESTAMP_LTZ is shown, and converts to text."),
    words("TIMESTAMP_NTZ_OUTPUT_FORMAT", "YYYY-MM-DD HH24:MI:SS.FF3",
          "How a TIMESTAMP_NTZ is shown, and converts to text."),
    words("TIMESTAMP_OUTPUT_FORMAT", kTimestampFormat, "The format of each timestamp type whose own is empty."),
    words("TIMESTAMP_TYPE_MAPPING", "TIMESTAMP_NTZ", "The type that TIMESTAMP means.",
          "TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ"),
    words("TIMESTAMP_TZ_OUTPUT_FORMAT", "", "How a TIMESTAMP_TZ is shown, and converts to text."),
    words("TIMEZONE", "UTC", "The zone of TIMESTAMP_LTZ values and of the clock functions."),
    words("TIME_INPUT_FORMAT", "AUTO", "How text converts to a TIME."),
    words("TIME_OUTPUT_FORMAT", "HH24:MI:SS", "How a TIME is shown, and converts to text."),
    words("TRACE_LEVEL", "OFF", kNoEffect, "ALWAYS, ON_EVENT, OFF"),
    flag("TRANSACTION_ABORT_ON_ERROR", false, "Whether a failed statement rolls back its whole transaction."),
    words("TRANSACTION_DEFAULT_ISOLATION_LEVEL", "READ COMMITTED", "The only level there is.", "READ COMMITTED"),
    number("TWO_DIGIT_CENTURY_START", "1970", 1900, 2100, "The first year that YY can mean."),
    words("UNSUPPORTED_DDL_ACTION", "IGNORE", "What becomes of a constraint's properties that have no effect.",
          "IGNORE"),
    flag("USE_CACHED_RESULT", true, "Has no effect: results are never reused."),
    number("WEEK_OF_YEAR_POLICY", "0", 0, 1, "0: the first week has four days of the year. 1: it has 1 January."),
    number("WEEK_START", "0", 0, 7, "The first day of the week: 1 for Monday to 7 for Sunday."),
});

const Definition* find_definition(std::string_view name) {
  const auto* found = std::ranges::find(kDefinitions, name, &Definition::name);
  return found == kDefinitions.end() ? nullptr : found;
}

Error unknown_parameter(const sql::Option& option) {
  std::vector<std::string> names;
  names.reserve(kDefinitions.size());
  for (const Definition& definition : kDefinitions) names.emplace_back(definition.name);
  return compilation_error(
      errc::kUnsupported,
      fmt::format("Unsupported session parameter '{}'.{}", option.name, bind::did_you_mean(option.name, names)),
      option.location);
}

/// Returns the entries of a SEARCH_PATH, or nothing if one is not a schema's name.
std::optional<std::vector<sql::Name>> parse_search_path(std::string_view text) {
  std::vector<sql::Name> schemas;
  sql::Cursor in(text, {}, {});
  for (bool more = true; more && !in.at(sql::Token::Kind::End); more = in.accept(",")) {
    if (in.at_identifier()) {
      if (schemas.emplace_back(in.name()).parts.size() > 2) return std::nullopt;
    } else if (in.at(sql::Token::Kind::Variable) && is_one_of(in.peek().value, "CURRENT PUBLIC")) {
      schemas.push_back(in.next().value == "PUBLIC" ? sql::Name{{"PUBLIC"}} : sql::Name{});
    } else {
      return std::nullopt;
    }
  }
  return in.at(sql::Token::Kind::End) ? std::optional(schemas) : std::nullopt;
}

std::string checked_text(const Definition& definition, const sql::Option& option) {
  if (option.name == "STRICT_JSON_OUTPUT" && flag_of(option, false))
    throw sql::unsupported("STRICT_JSON_OUTPUT = TRUE", option.location);
  if (definition.kind == Kind::Boolean) return true_false(flag_of(option, false));
  if (definition.kind == Kind::Number) return std::to_string(number_of(option, definition.least, definition.most, 0));
  std::string text = option.value.value_or("");
  if (option.name == "TIMEZONE" && !is_time_zone(text))
    throw invalid_value(option, "the name of a time zone, such as 'Europe/Oslo'");
  if (option.name == "SEARCH_PATH" && !parse_search_path(text))
    throw invalid_value(option, "a list of schemas, such as '$current, $public, shop.sales'");
  if (definition.choices.empty()) return text;
  text = ascii_upper(text);
  const std::vector<std::string_view> choices = split_text(definition.choices, ", ");
  if (std::ranges::count(choices, text) == 0) throw invalid_value(option, fmt::format("one of {}", definition.choices));
  return text;
}

}  // namespace

void set_parameter(ParameterValues& values, const sql::Option& option) {
  const Definition* definition = find_definition(option.name);
  if (definition == nullptr) throw unknown_parameter(option);
  if (option.value) {
    values[option.name] = checked_text(*definition, option);
  } else {
    values.erase(option.name);
  }
}

bool is_parameter(std::string_view name) { return find_definition(name) != nullptr; }

void Parameters::apply(const sql::Option& option) {
  set_parameter(of_session_, option);
  settle();
}

void Parameters::inherit(ParameterValues of_account) {
  of_account_ = std::move(of_account);
  settle();
}

std::string Parameters::text(const std::string& name) const {
  for (const ParameterValues* level : {&of_session_, &of_account_}) {
    if (const auto found = level->find(name); found != level->end()) return found->second;
  }
  return std::string(find_definition(name)->initial);
}

void Parameters::settle() {
  time_zone = text("TIMEZONE");
  search_path = parse_search_path(text("SEARCH_PATH")).value_or(std::vector<sql::Name>{});
  autocommit = text("AUTOCOMMIT") == "true";
  error_on_nondeterministic_merge = text("ERROR_ON_NONDETERMINISTIC_MERGE") == "true";
  error_on_nondeterministic_update = text("ERROR_ON_NONDETERMINISTIC_UPDATE") == "true";
  transaction_abort_on_error = text("TRANSACTION_ABORT_ON_ERROR") == "true";
  json_indent = std::stoi(text("JSON_INDENT"));
  lock_timeout_seconds = std::stoi(text("LOCK_TIMEOUT"));
  statement_timeout_seconds = std::stoi(text("STATEMENT_TIMEOUT_IN_SECONDS"));
  settle_conventions();
}

void Parameters::settle_conventions() {
  const auto unless = [](std::string_view usual, const std::string& format) {
    return same_ignoring_case(format, usual) || same_ignoring_case(format, "AUTO") ? std::string() : format;
  };
  const auto format = [&](const char* name) { return unless(find_definition(name)->initial, text(name)); };
  const auto timestamp_format = [&](const char* name, std::string_view usual) {
    return unless(usual, text(text(name).empty() ? "TIMESTAMP_OUTPUT_FORMAT" : name));
  };
  const std::string mapping = text("TIMESTAMP_TYPE_MAPPING");
  const TypeKind zoned = mapping == "TIMESTAMP_LTZ" ? TypeKind::TimestampLtz : TypeKind::TimestampTz;
  conventions = {.week_start = std::stoi(text("WEEK_START")),
                 .week_of_year_policy = std::stoi(text("WEEK_OF_YEAR_POLICY")),
                 .century_start = std::stoi(text("TWO_DIGIT_CENTURY_START")),
                 .nulls_lowest = text("DEFAULT_NULL_ORDERING") == "FIRST",
                 .fold_quoted_names = text("QUOTED_IDENTIFIERS_IGNORE_CASE") == "true",
                 .day_is_24_hours = text("TIMESTAMP_DAY_IS_ALWAYS_24H") == "true",
                 .timestamp_kind = mapping == "TIMESTAMP_NTZ" ? TypeKind::TimestampNtz : zoned,
                 .date_input = format("DATE_INPUT_FORMAT"),
                 .time_input = format("TIME_INPUT_FORMAT"),
                 .timestamp_input = format("TIMESTAMP_INPUT_FORMAT"),
                 .binary_input = format("BINARY_INPUT_FORMAT"),
                 .date_output = format("DATE_OUTPUT_FORMAT"),
                 .time_output = format("TIME_OUTPUT_FORMAT"),
                 .ntz_output = timestamp_format("TIMESTAMP_NTZ_OUTPUT_FORMAT",
                                                find_definition("TIMESTAMP_NTZ_OUTPUT_FORMAT")->initial),
                 .ltz_output = timestamp_format("TIMESTAMP_LTZ_OUTPUT_FORMAT", kTimestampFormat),
                 .tz_output = timestamp_format("TIMESTAMP_TZ_OUTPUT_FORMAT", kTimestampFormat),
                 .binary_output = format("BINARY_OUTPUT_FORMAT")};
}

bind::Table Parameters::listing(bool account_only, const char* level) const {
  constexpr std::array<std::string_view, 3> kTypes{"STRING", "BOOLEAN", "NUMBER"};
  Parameters shown = *this;
  if (account_only) shown.of_session_.clear();
  Listing rows("key value default level description type");
  for (const Definition& definition : kDefinitions) {
    const std::string name(definition.name);
    const char* inherited = of_account_.contains(name) ? "ACCOUNT" : "";
    rows.add({{"key", name},
              {"value", shown.text(name)},
              {"default", definition.initial},
              {"level", shown.of_session_.contains(name) ? level : inherited},
              {"description", definition.description},
              {"type", kTypes.at(static_cast<std::size_t>(definition.kind))}});
  }
  return rows.take();
}

}  // namespace firn::execution
