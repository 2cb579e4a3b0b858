#include "execution/options.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "base/durations.h"
#include "base/error.h"
#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "bind/text_match.h"
#include "ingest/copy_into.h"
#include "sql/lexer.h"
#include "sql/parser.h"

namespace firn::session {
namespace {

using catalog::RefreshMode;
using catalog::RelationKind;

constexpr int kLongestRetention = 90;

constexpr std::string_view kUnsupportedProperties =
    "DEFAULT_DDL_COLLATION ROW_TIMESTAMP ENABLE_SCHEMA_EVOLUTION EXTERNAL_VOLUME "
    "CATALOG BASE_LOCATION STAGE_FILE_FORMAT STAGE_COPY_OPTIONS RESOURCE_MONITOR LOG_LEVEL TRACE_LEVEL COPY "
    "REPLACE_INVALID_CHARACTERS STORAGE_SERIALIZATION_POLICY";
/// They size and bill a cloud service.
constexpr std::string_view kIgnoredWarehouseProperties =
    "WAREHOUSE_TYPE MIN_CLUSTER_COUNT MAX_CLUSTER_COUNT SCALING_POLICY ENABLE_QUERY_ACCELERATION GENERATION "
    "QUERY_ACCELERATION_MAX_SCALE_FACTOR RESOURCE_CONSTRAINT WAIT_FOR_COMPLETION STATEMENT_QUEUED_TIMEOUT_IN_SECONDS";

std::string word_of(const sql::Option& option) { return ascii_upper(option.value.value_or("")); }

/// The place of the option's value among `words`.
std::size_t choice_of(const sql::Option& option, std::string_view words) {
  const auto choices = split_words(words);
  const auto found = std::ranges::find(choices, word_of(option));
  if (found == choices.end()) throw invalid_value(option, "one of " + join_text(choices, ", "));
  return static_cast<std::size_t>(found - choices.begin());
}

template <class Object>
void set_retention(Object& object, const sql::Option& option) {
  object.sets_retention = option.value.has_value();
  object.retention_days = number_of(option, 0, object.transient ? 1 : kLongestRetention, 1);
}

template <class Object>
void set_extension(Object& object, const sql::Option& option) {
  object.sets_extension = option.value.has_value();
  object.max_extension_days = number_of(option, 0, kLongestRetention, catalog::kDefaultExtensionDays);
}

template <class Container>
void apply_to_container(Container& container, const sql::Option& option, std::string_view kind) {
  if constexpr (std::is_same_v<Container, catalog::Schema>) {
    if (option.name == "MANAGED_ACCESS") {
      container.managed = flag_of(option, false);
      return;
    }
  }
  if (option.name == "COMMENT") {
    container.comment = option.value.value_or("");
  } else if (option.name == "DATA_RETENTION_TIME_IN_DAYS") {
    set_retention(container, option);
  } else if (option.name == "MAX_DATA_EXTENSION_TIME_IN_DAYS") {
    set_extension(container, option);
  } else {
    throw invalid_property(option, kind, "COMMENT DATA_RETENTION_TIME_IN_DAYS MAX_DATA_EXTENSION_TIME_IN_DAYS");
  }
}

std::string size_of(const sql::Option& option) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kSizes{
      {{"X-Small", "XSMALL"},
       {"Small", "SMALL"},
       {"Medium", "MEDIUM"},
       {"Large", "LARGE"},
       {"X-Large", "XLARGE"},
       {"2X-Large", "2XLARGE XXLARGE X2LARGE"},
       {"3X-Large", "3XLARGE XXXLARGE X3LARGE"},
       {"4X-Large", "4XLARGE X4LARGE"},
       {"5X-Large", "5XLARGE X5LARGE"},
       {"6X-Large", "6XLARGE X6LARGE"}}};
  std::string word = ascii_upper(option.value.value_or("XSMALL"));
  std::erase(word, '-');
  for (const auto& [shown, spellings] : kSizes) {
    if (is_one_of(word, spellings)) return std::string(shown);
  }
  throw invalid_value(option, "a size from XSMALL to X6LARGE");
}

std::optional<Duration> lag_of(const sql::Option& option) {
  if (word_of(option) == "DOWNSTREAM") return std::nullopt;
  if (const auto lag = parse_duration(option.value.value_or(""))) return lag;
  throw invalid_value(option, "DOWNSTREAM, or a whole number of milliseconds, seconds, minutes, hours or days");
}

/// Returns whether the option is one of a dynamic table's own.
bool apply_dynamic(catalog::DynamicSettings& settings, const sql::Option& option) {
  if (option.name == "TARGET_LAG" || option.name == "LAG") {
    settings.target_lag = lag_of(option);
  } else if (option.name == "WAREHOUSE") {
    if (!option.value) throw invalid_value(option, "the name of a warehouse");
    settings.warehouse = name_in(option);
  } else if (option.name == "INITIALIZATION_WAREHOUSE") {
    settings.initialization_warehouse = name_in(option);
  } else if (option.name == "SCHEDULER") {
    settings.scheduler = choice_of(option, "ENABLE DISABLE") == 0;
  } else if (option.name == "FROZEN_WHERE") {
    settings.frozen_where = option.value.value_or("");
  } else {
    return false;
  }
  return true;
}

/// Returns whether the option is one of those that go with stored rows.
bool apply_stored(catalog::Relation& table, const sql::Option& option) {
  if (option.name == "DATA_RETENTION_TIME_IN_DAYS") {
    set_retention(table, option);
  } else if (option.name == "MAX_DATA_EXTENSION_TIME_IN_DAYS") {
    set_extension(table, option);
  } else if (option.name == "CLUSTER_BY") {
    table.cluster_by = option.value.value_or("");
  } else {
    return false;
  }
  return true;
}

}  // namespace

void apply_option(catalog::Database& database, const sql::Option& option) {
  apply_to_container(database, option, "DATABASE");
}

void apply_option(catalog::Schema& schema, const sql::Option& option) { apply_to_container(schema, option, "SCHEMA"); }

void apply_option(catalog::Warehouse& warehouse, const sql::Option& option) {
  constexpr int kMostConcurrent = 1024;
  constexpr int kLongestIdle = 1'000'000'000;
  constexpr int kLongestTimeout = 7 * 24 * 60 * 60;
  const catalog::Warehouse defaults;
  if (option.name == "COMMENT") {
    warehouse.comment = option.value.value_or("");
  } else if (option.name == "WAREHOUSE_SIZE") {
    warehouse.size = size_of(option);
  } else if (option.name == "MAX_CONCURRENCY_LEVEL") {
    warehouse.max_concurrency = number_of(option, 1, kMostConcurrent, defaults.max_concurrency);
  } else if (option.name == "AUTO_SUSPEND") {
    warehouse.auto_suspend_seconds =
        word_of(option) == "NULL" ? 0 : number_of(option, 0, kLongestIdle, defaults.auto_suspend_seconds);
  } else if (option.name == "AUTO_RESUME") {
    warehouse.auto_resume = flag_of(option, defaults.auto_resume);
  } else if (option.name == "STATEMENT_TIMEOUT_IN_SECONDS") {
    warehouse.statement_timeout_seconds = number_of(option, 0, kLongestTimeout, 0);
  } else if (!is_one_of(option.name, kIgnoredWarehouseProperties)) {
    throw invalid_property(
        option, "WAREHOUSE",
        "COMMENT WAREHOUSE_SIZE MAX_CONCURRENCY_LEVEL AUTO_SUSPEND AUTO_RESUME STATEMENT_TIMEOUT_IN_SECONDS");
  }
}

void apply_option(catalog::Relation& relation, const sql::Option& option) {
  if (relation.kind == RelationKind::Table && apply_load_default(relation.load_defaults, option)) return;
  const bool view = relation.kind == RelationKind::View;
  const bool dynamic = relation.kind == RelationKind::DynamicTable;
  if ((dynamic && apply_dynamic(relation.dynamic, option)) || (relation.has_rows() && apply_stored(relation, option)))
    return;
  if (option.name == "COMMENT") {
    relation.comment = option.value.value_or("");
  } else if (option.name == "CHANGE_TRACKING") {
    relation.change_tracking = flag_of(option, false);
  } else if (option.name == "LOG_LEVEL" ||
             (is_one_of(option.name, "ENABLE_SCHEMA_EVOLUTION ROW_TIMESTAMP") && !flag_of(option, false))) {
    return;
  } else if (option.name == "SECURE" && view) {
    relation.secure = flag_of(option, false);
  } else {
    throw invalid_property(option, name_of(relation.kind),
                           "COMMENT CHANGE_TRACKING DATA_RETENTION_TIME_IN_DAYS MAX_DATA_EXTENSION_TIME_IN_DAYS "
                           "TARGET_LAG WAREHOUSE REFRESH_MODE INITIALIZE");
  }
}

void apply_creation_option(catalog::Relation& table, const sql::Option& option) {
  const bool dynamic = table.kind == RelationKind::DynamicTable;
  const bool stream = table.kind == RelationKind::Stream;
  if (dynamic && option.name == "REFRESH_MODE") {
    if (word_of(option) == "CUSTOM_INCREMENTAL") throw sql::unsupported("CUSTOM_INCREMENTAL", option.location);
    table.dynamic.configured_mode = static_cast<RefreshMode>(choice_of(option, "AUTO INCREMENTAL ADAPTIVE FULL"));
  } else if (stream && option.name == "APPEND_ONLY") {
    table.stream.append_only = flag_of(option, false);
  } else if (stream && option.name == "SHOW_INITIAL_ROWS") {
    table.stream.show_initial_rows = flag_of(option, false);
  } else if (dynamic && option.name == "INITIALIZE") {
    table.dynamic.initialize_on_create = choice_of(option, "ON_CREATE ON_SCHEDULE") == 0;
  } else {
    apply_option(table, option);
  }
}

std::string name_in(const sql::Option& option) {
  return option.is_string && option.value ? sql::parse_name(*option.value).last() : option.value.value_or("");
}

bool flag_of(const sql::Option& option, bool otherwise) {
  return option.value ? choice_of(option, "TRUE FALSE") == 0 : otherwise;
}

int number_of(const sql::Option& option, int least, int most, int otherwise) {
  if (!option.value) return otherwise;
  int number = 0;
  const char* end = option.value->data() + option.value->size();
  const auto result = std::from_chars(option.value->data(), end, number);
  if (result.ec == std::errc{} && result.ptr == end && number >= least && number <= most) return number;
  throw invalid_value(option, fmt::format("a whole number from {} to {}", least, most));
}

Error invalid_property(const sql::Option& option, std::string_view kind, std::string_view known) {
  if (is_one_of(option.name, kUnsupportedProperties)) return sql::unsupported(option.name, option.location);
  const auto words = split_words(known);
  return compilation_error(errc::kInvalidProperty,
                           fmt::format("invalid property '{}' for '{}'{}", option.name, kind,
                                       bind::did_you_mean(option.name, {words.begin(), words.end()})),
                           option.location);
}

Error invalid_value(const sql::Option& option, std::string_view expected) {
  return compilation_error(errc::kInvalidValue,
                           fmt::format("invalid value [{}] for parameter '{}': expected {}.", option.value.value_or(""),
                                       option.name, expected),
                           option.location);
}

std::string_view name_of(RefreshMode mode) {
  switch (mode) {
    case RefreshMode::Auto:
      return "AUTO";
    case RefreshMode::Incremental:
      return "INCREMENTAL";
    case RefreshMode::Adaptive:
      return "ADAPTIVE";
    case RefreshMode::Full:
      break;
  }
  return "FULL";
}

std::string_view name_of(RelationKind kind) {
  switch (kind) {
    case RelationKind::Table:
      return "TABLE";
    case RelationKind::View:
      return "VIEW";
    case RelationKind::Stream:
      return "STREAM";
    case RelationKind::DynamicTable:
      break;
  }
  return "DYNAMIC_TABLE";
}

}  // namespace firn::session
