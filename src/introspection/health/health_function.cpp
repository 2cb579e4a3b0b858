#include "introspection/health/health_function.h"

#include "base/strings.h"
#include "introspection/health/health.h"
#include "introspection/monitoring.h"

namespace firn::introspection {

using namespace execution;

namespace {

std::optional<std::int64_t> thousandths(std::optional<Duration> duration) {
  if (!duration) return std::nullopt;
  return std::chrono::round<std::chrono::milliseconds>(*duration).count();
}

/// An error may quote bytes that are not UTF-8.
std::optional<std::string> error_cell(const std::string& error) {
  return unless_empty(utf8::encode(utf8::decode(error)));
}

bind::Table health_table(const SessionState& state) {
  const Health health = health_of(state, {});
  Listing rows(
      "KIND NAME DATABASE_NAME SCHEMA_NAME QUALIFIED_NAME STATE HEALTHY:boolean LAG_SECONDS:seconds "
      "TARGET_LAG_SECONDS:seconds SOURCE_LAG_SECONDS:seconds ERROR CAUSED_BY LAGGING_SOURCE FAILING_SINCE:time",
      3);
  for (const TableHealth& table : health.tables) {
    const LastRefresh failure = table.is_failing() ? table.last.value() : LastRefresh{};
    rows.add(name_cells(table.name), {{"KIND", sql::keyword_of(sql::ObjectKind::DynamicTable)},
                                      {"STATE", state_of(table)},
                                      {"HEALTHY", Flag{!table.is_failing() && !table.is_late()}},
                                      {"LAG_SECONDS", thousandths(table.lag)},
                                      {"TARGET_LAG_SECONDS", thousandths(table.target_lag)},
                                      {"SOURCE_LAG_SECONDS", thousandths(table.source_lag)},
                                      {"ERROR", error_cell(failure.error)},
                                      {"CAUSED_BY", unless_empty(failure.cause)},
                                      {"LAGGING_SOURCE", unless_empty(table.lagging_source)}});
  }
  for (const JobHealth& job : health.jobs) {
    rows.add(name_cells(job.name), {{"KIND", sql::keyword_of(job.kind)},
                                    {"STATE", state_of(job)},
                                    {"HEALTHY", Flag{!job.is_failing()}},
                                    {"LAG_SECONDS", thousandths(job.lag)},
                                    {"ERROR", error_cell(job.error)},
                                    {"FAILING_SINCE", job.failing_since}});
  }
  return rows.take();
}

}  // namespace

bind::TableFunction health_function(const SessionState& state) {
  return {{}, [&state](const Row& /*args*/) { return health_table(state); }};
}

}  // namespace firn::introspection
