#include "server/metrics.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "introspection/health/health.h"
#include "introspection/logs/meter.h"
#include "introspection/monitoring.h"

namespace firn::server {
namespace {

using introspection::RefreshCounters;
using introspection::TableHealth;
using refresh::RefreshState;

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

/// The samples of a metric must stand together, so they are gathered by metric.
class Exposition {
 public:
  struct Metric {
    std::string_view name, type, help;
  };

  void add(const Metric& metric, std::string_view labels, double value, std::string_view suffix = "") {
    std::string& text = families_[metric.name];
    if (text.empty()) text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help, metric.type);
    text += fmt::format("{}{}{} {}\n", metric.name, suffix, labels.empty() ? "" : fmt::format("{{{}}}", labels), value);
  }
  void count(const Metric& metric, std::string_view labels, std::int64_t value, std::string_view suffix = "") {
    add(metric, labels, static_cast<double>(value), suffix);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, text] : families_) all += text;
    return all;
  }

 private:
  std::map<std::string_view, std::string> families_;
};

using Metric = Exposition::Metric;
constexpr Metric kTables{"firn_dynamic_tables", "gauge", "How many dynamic tables there are."};
constexpr Metric kUnmerged{"firn_unmerged_bytes", "gauge", "The size of the logged changes that wait for their merge."};
constexpr Metric kMergeFailing{"firn_merge_failing", "gauge", "1 if the last merge failed."};
constexpr Metric kLag{"firn_lag_seconds", "gauge",
                      "Time since the table's data timestamp, or its sources' lag if that is longer."};
constexpr Metric kSourceLag{"firn_source_lag_seconds", "gauge",
                            "The longest lag of the sources and pipes under the table."};
constexpr Metric kTarget{"firn_target_lag_seconds", "gauge",
                         "The table's target lag, or for DOWNSTREAM its consumers'."};
constexpr Metric kRows{"firn_table_rows", "gauge", "How many rows the table has."};
constexpr Metric kSuspended{"firn_suspended", "gauge", "1 if the table is suspended."};
constexpr Metric kFailing{"firn_failing", "gauge", "1 if the last refresh failed, or one upstream of it."};
constexpr Metric kRefreshes{"firn_refreshes_total", "counter", "Refreshes that have ended, by state and action."};
constexpr Metric kFailures{"firn_refresh_failures_total", "counter", "Refreshes that failed, or whose upstream did."};
constexpr Metric kChanges{"firn_refreshed_rows_total", "counter", "Rows that refreshes inserted and deleted."};
constexpr Metric kDuration{"firn_refresh_duration_seconds", "histogram", "The time of refreshes that had work to do."};

constexpr Metric kJobFailing{"firn_job_failing", "gauge",
                             "1 if the job's last attempt failed, or failures stopped it."};
constexpr Metric kJobStopped{"firn_job_stopped", "gauge", "1 if failures stopped the job until someone mends it."};
constexpr Metric kJobSuspended{"firn_job_suspended", "gauge", "1 if the job is suspended, other than by failures."};
constexpr Metric kJobFailures{"firn_job_failures_total", "counter", "The job's attempts that failed."};
constexpr Metric kJobLag{"firn_job_lag_seconds", "gauge", "The age of the oldest data that the job has yet to move."};
constexpr Metric kJobRows{"firn_job_rows_total", "counter", "Rows that the job has moved."};
constexpr Metric kJobRejected{"firn_job_rejected_total", "counter", "Records or files that the job has rejected."};

void add_job(Exposition& out, const introspection::JobHealth& job) {
  using State = introspection::JobHealth::State;
  const std::string labels =
      fmt::format("{},{},{},{}", label("kind", ascii_lower(sql::keyword_of(job.kind))),
                  label("database", job.name.database), label("schema", job.name.schema), label("name", job.name.name));
  out.count(kJobFailing, labels, job.is_failing() ? 1 : 0);
  out.count(kJobStopped, labels, job.state == State::Stopped ? 1 : 0);
  out.count(kJobSuspended, labels, job.state == State::Suspended ? 1 : 0);
  out.count(kJobFailures, labels, job.failures);
  if (!job.lag) return;
  out.add(kJobLag, labels, seconds(*job.lag));
  out.count(kJobRows, labels, job.rows);
  out.count(kJobRejected, labels, job.rejected);
}

void add_counters(Exposition& out, const std::string& labels, const RefreshCounters& counters) {
  const auto with = [&](std::string_view name, std::string_view value) { return labels + ',' + label(name, value); };
  std::int64_t failures = 0;
  for (const auto& [outcome, count] : counters.outcomes) {
    const auto [state, action] = outcome;
    out.count(kRefreshes,
              with("state", ascii_lower(refresh::name_of(state))) + ',' +
                  label("action", ascii_lower(refresh::name_of(action))),
              count);
    if (state == RefreshState::Failed || state == RefreshState::UpstreamFailed) failures += count;
  }
  out.count(kFailures, labels, failures);
  out.count(kChanges, with("change", "inserted"), counters.rows_inserted);
  out.count(kChanges, with("change", "deleted"), counters.rows_deleted);
  for (std::size_t i = 0; i < counters.buckets.size(); ++i)
    out.count(kDuration, with("le", fmt::format("{}", RefreshCounters::kBucketSeconds.at(i))), counters.buckets.at(i),
              "_bucket");
  out.count(kDuration, with("le", "+Inf"), counters.timed, "_bucket");
  out.add(kDuration, labels, seconds(counters.time), "_sum");
  out.count(kDuration, labels, counters.timed, "_count");
}

}  // namespace

HttpResponse serve_metrics(Services& services, const HttpRequest& request) {
  const session::Session session(services.instance,
                                 {.role = request.parameter("role"), .login = request.identity.login});
  const introspection::Health health = introspection::health_of(session.state(), {});
  Exposition out;
  out.count(kTables, "", std::ssize(health.tables));
  // The backlog would tell anyone else when tables change that they may not read.
  if (session.names(*services.instance.store().catalog()).access().has_role(catalog::kAccountAdmin)) {
    const engine::Backlog backlog = services.instance.store().engine().backlog();
    out.count(kUnmerged, "", backlog.bytes);
    out.count(kMergeFailing, "", backlog.is_failing ? 1 : 0);
  }
  for (const TableHealth& table : health.tables) {
    const std::string labels = fmt::format("{},{},{}", label("database", table.name.database),
                                           label("schema", table.name.schema), label("table", table.name.name));
    out.add(kLag, labels, seconds(table.lag));
    out.add(kSourceLag, labels, seconds(table.source_lag));
    if (table.target_lag) out.add(kTarget, labels, seconds(*table.target_lag));
    if (table.rows) out.count(kRows, labels, *table.rows);
    if (!table.monitored) continue;
    out.count(kSuspended, labels, table.suspension.empty() ? 0 : 1);
    out.count(kFailing, labels, table.is_failing() ? 1 : 0);
    add_counters(out, labels, services.instance.usage().meter.counters(table.id));
  }
  for (const introspection::JobHealth& job : health.jobs) add_job(out, job);
  return {.body = out.text(), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace firn::server
