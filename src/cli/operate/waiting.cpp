#include "cli/operate/waiting.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/join.h"
#include "cli/operate/commands.h"
#include "cli/operate/health_text.h"
#include "cli/output.h"

namespace firn::cli {
namespace {

using introspection::TableHealth;

void check_hope(const TableHealth& table, Instant since) {
  const std::string& name = table.name.qualified;
  if (table.last && table.is_failing() && (table.last->data_timestamp >= since || !table.suspension.empty()))
    throw Error(errc::kRefreshFailed, fmt::format("{} failed to refresh. {}", name, error_text(table)));
  if (!table.suspension.empty())
    throw Error(errc::kInvalidValue, fmt::format("{} is behind, and suspended. {}", name, table.suspension));
  if (!table.target_lag) {
    throw Error(
        errc::kInvalidValue,
        fmt::format("{0} is behind, and no lag drives it. ALTER DYNAMIC TABLE {0} REFRESH brings it up to date.",
                    name));
  }
}

}  // namespace

std::vector<TableHealth> await_tables(Attachment& firn, const std::vector<std::string>& tables,
                                      const Patience& patience) {
  const auto start = std::chrono::steady_clock::now();
  introspection::HealthQuestion question{tables};
  for (Duration pause = std::chrono::milliseconds(10);; pause = std::min(2 * pause, patience.longest_pause)) {
    introspection::Health health = firn.perform(question).health;
    const bool is_first = !std::exchange(question.check_through, health.checked_through);
    std::erase_if(health.tables, [](const TableHealth& table) { return table.up_to_date; });
    for (const TableHealth& table : health.tables) {
      check_hope(table, health.checked_through);
      if (is_first && !table.monitored && !patience.timeout)
        fmt::print(stderr, "Without MONITOR on {}, a failure or suspension does not end this wait. --timeout does.\n",
                   printable(table.name.qualified));
    }
    const Duration left =
        patience.timeout ? *patience.timeout - std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - start)
                         : pause;
    if (health.tables.empty() || left <= Duration{}) return health.tables;
    if (!firn.supervisor().sleep(std::min(pause, left))) throw cancelled_error();
  }
}

Status run_wait(const Options& options, const WaitRequest& request) {
  Options scheduled = for_looking(options);
  scheduled.instance.schedule = true;
  Attachment firn(scheduled);
  const introspection::Health health = firn.perform(introspection::HealthQuestion{request.tables, true}).health;
  for (const introspection::JobHealth& job : health.jobs) {
    if (job.kind == sql::ObjectKind::Source && job.state == introspection::JobHealth::State::Stopped)
      throw Error(errc::kConnectorStopped, fmt::format("The source {} has stopped. {}", job.name.qualified, job.error));
  }
  const std::vector<TableHealth> behind = await_tables(firn, request.tables, {request.timeout});
  if (behind.empty()) return Status::Success;
  const auto describe = [](const TableHealth& table) {
    return fmt::format("{} (target lag {})", table.name.qualified, target_text(table));
  };
  throw Error(errc::kTimedOut, fmt::format("Timed out. Still behind: {}.", join_text(behind, ", ", describe)));
}

}  // namespace firn::cli
