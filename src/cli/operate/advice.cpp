#include "cli/operate/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/durations.h"
#include "base/join.h"
#include "base/strings.h"
#include "cli/output.h"

namespace firn::cli {
namespace {

using introspection::SourceFacts;
using introspection::Survey;

constexpr const char* kChosen = "Your choice.";

Setting mode_for(const Survey& survey, bool tracking) {
  if (!survey.obstacle.empty()) return {"FULL", survey.obstacle};
  if (!tracking) return {"FULL", "Change tracking is off for a source, so each refresh must recompute everything."};
  return {"INCREMENTAL",
          "Each operator in the plan has an incremental rule. If a refresh will often see over a tenth of the rows "
          "change, take ADAPTIVE."};
}

Setting lag_for(const Survey& survey, bool intermediate) {
  if (intermediate) return {"DOWNSTREAM", "Other dynamic tables will read it, and their lags will drive it."};
  const Duration usual = std::chrono::minutes(1);
  const auto slowest = std::ranges::max_element(survey.sources, {}, &SourceFacts::lag);
  if (slowest != survey.sources.end() && slowest->lag > usual)
    return {firn::duration_text(slowest->lag.value_or(usual)),
            fmt::format("It cannot be fresher than its input {}.", slowest->name)};
  return {firn::duration_text(usual),
          "A final table needs a lag of its own, and this is the shortest that Snowflake takes too."};
}

Setting initialization_for(const Survey& survey, const std::string& lag) {
  constexpr std::int64_t kManyRows = 100'000'000;
  std::int64_t rows = 0;
  for (const SourceFacts& source : survey.sources) rows += source.rows;
  if (rows >= kManyRows && lag != "DOWNSTREAM")
    return {"ON_SCHEDULE",
            fmt::format("The sources have {}, so the first build is left to the scheduler.", count_text(rows, "row"))};
  return {"ON_CREATE", fmt::format("The sources have {}. The table can be read at once, and a fault shows now.",
                                   count_text(rows, "row"))};
}

Setting warehouse_for(const Survey& survey) {
  const auto is_usable = [&](const std::string& name) {
    return std::ranges::find(survey.warehouses, name) != survey.warehouses.end();
  };
  for (const SourceFacts& source : survey.sources) {
    if (is_usable(source.warehouse))
      return {catalog::display_name(source.warehouse),
              fmt::format("{} refreshes there, so the pipeline's time is counted in one place.", source.name)};
  }
  return {
      catalog::display_name(is_usable(survey.current_warehouse) ? survey.current_warehouse : survey.warehouses.front()),
      "You may use it. A warehouse for refreshes alone would keep their time apart from that of queries."};
}

}  // namespace

std::optional<std::string> normal_lag(std::string_view text) {
  if (same_ignoring_case(text, "DOWNSTREAM")) return "DOWNSTREAM";
  const std::optional<Duration> lag = parse_duration(text);
  return lag ? std::optional(firn::duration_text(*lag)) : std::nullopt;
}

Configuration recommend(const Survey& survey, const CreateRequest& request, const std::string& warehouse,
                        bool tracking) {
  const auto unless_given = [](const std::string& given, Setting recommended) {
    return given.empty() ? std::move(recommended) : Setting{given, kChosen};
  };
  const Setting lag = unless_given(request.lag, lag_for(survey, request.intermediate));
  return {unless_given(request.mode, mode_for(survey, tracking)), lag,
          unless_given(request.initialize, initialization_for(survey, lag.value)),
          unless_given(warehouse, warehouse_for(survey))};
}

std::vector<std::string> advice_on(const Survey& survey) {
  std::vector<std::string> advice;
  if (!survey.stars.empty()) {
    advice.push_back(
        fmt::format("SELECT * on line {} of the query: name the columns, so that a change to a source's columns cannot "
                    "change or break this table.",
                    join_text(survey.stars, ", ", [](int line) { return std::to_string(line); })));
  }
  if (!survey.unqualified.empty()) {
    advice.push_back(
        fmt::format("Unqualified names are looked up in the table's own schema, so a clone or a move changes what they "
                    "mean. In full: {}.",
                    join_text(survey.unqualified, ", ")));
  }
  for (const SourceFacts& source : survey.sources) {
    if (source.has_own_lag)
      advice.push_back(fmt::format(
          "{} has a lag of its own. If it is only a step in this pipeline, give it TARGET_LAG = DOWNSTREAM.",
          source.name));
  }
  return advice;
}

std::string create_statement(const Survey& survey, const Configuration& configuration, std::string_view query) {
  const std::string& lag = configuration.lag.value;
  return fmt::format(
      "CREATE {}DYNAMIC TABLE {}\n  TARGET_LAG = {}\n  WAREHOUSE = {}\n  REFRESH_MODE = {}\n  INITIALIZE = "
      "{}\n{}AS\n{}",
      survey.exists ? "OR REPLACE " : "", survey.name, lag == "DOWNSTREAM" ? lag : '\'' + lag + '\'',
      configuration.warehouse.value, configuration.mode.value, configuration.initialize.value,
      survey.exists ? "  COPY GRANTS\n" : "", query);
}

}  // namespace firn::cli
