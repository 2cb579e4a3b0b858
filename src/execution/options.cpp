#include "execution/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/join.h"
#include "base/words.h"
#include "bind/text_match.h"
#include "sql/lexer.h"
#include "sql/parser.h"

namespace firn::execution {
namespace {

constexpr std::string_view kUnsupportedProperties =
    "DEFAULT_DDL_COLLATION ENABLE_SCHEMA_EVOLUTION EXTERNAL_VOLUME "
    "CATALOG BASE_LOCATION STAGE_FILE_FORMAT STAGE_COPY_OPTIONS COPY "
    "REPLACE_INVALID_CHARACTERS STORAGE_SERIALIZATION_POLICY DATA_METRIC_SCHEDULE EVENT_TABLE CLASSIFICATION_PROFILE "
    "CATALOG_SYNC "
    "REPLICABLE_WITH_FAILOVER_GROUPS OBJECT_VISIBILITY ENABLE_DATA_COMPACTION";

}  // namespace

std::string word_of(const sql::Option& option) { return ascii_upper(option.value.value_or("")); }

std::size_t choice_of(const sql::Option& option, std::string_view words) {
  const auto choices = split_words(words);
  const auto found = std::ranges::find(choices, word_of(option));
  if (found == choices.end()) throw invalid_value(option, "one of " + join_text(choices, ", "));
  return static_cast<std::size_t>(found - choices.begin());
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

bool is_telemetry_level(const sql::Option& option) {
  const auto check = [&](std::string_view levels) {
    if (option.value) choice_of(option, levels);
    return true;
  };
  if (is_one_of(option.name, "LOG_LEVEL LOG_EVENT_LEVEL")) return check("TRACE DEBUG INFO WARN ERROR FATAL OFF");
  if (option.name == "TRACE_LEVEL") return check("ALWAYS ON_EVENT OFF");
  if (option.name == "METRIC_LEVEL") return check("ALL NONE");
  return option.name == "AUTO_EVENT_LOGGING" && check("LOGGING TRACING ALL OFF");
}

bool apply_telemetry_level(std::map<std::string, std::string>& levels, const sql::Option& option) {
  if (!is_telemetry_level(option)) return false;
  levels.erase(option.name);
  if (option.value) levels[option.name] = word_of(option);
  return true;
}

const sql::Option* find_option(const sql::Options& options, std::string_view names) {
  const auto found =
      std::ranges::find_if(options, [&](const sql::Option& option) { return is_one_of(option.name, names); });
  return found == options.end() ? nullptr : &*found;
}

void check_distinct_options(const sql::Options& options) {
  std::set<std::string_view> names;
  for (const sql::Option& option : options) {
    if (names.insert(option.name).second) continue;
    throw compilation_error(errc::kInvalidValue, fmt::format("duplicate property '{}'", option.name), option.location);
  }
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

}  // namespace firn::execution
