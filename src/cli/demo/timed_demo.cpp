// The demo that times refreshes beside a rebuild. Every figure shown is measured as it runs.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

#include "cli/demo/demo.h"
#include "cli/output.h"
#include "cli/supervisor.h"

namespace firn::cli {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr int kTrips = 4'000'000;
constexpr int kNewTrips = 500;
constexpr int kRounds = 5;

struct DemoTable {
  std::string_view name, lag, query;
};

constexpr auto kPipeline = std::to_array<DemoTable>({
    {"station_days", "DOWNSTREAM", R"(
  SELECT s.district, s.name, t.started::DATE AS day, COUNT(*) AS trips, SUM(t.fare) AS takings
  FROM trips t JOIN stations s ON s.id = t.station
  WHERE t.fare > 0 GROUP BY ALL)"},
    {"districts", "'1 second'", R"(
  SELECT district, SUM(trips) AS trips, SUM(takings) AS takings, ROUND(SUM(takings) / SUM(trips), 4) AS mean_fare
  FROM station_days GROUP BY district)"},
    {"last_seen", "'1 second'", R"(
  SELECT bike, station, started FROM trips
  QUALIFY ROW_NUMBER() OVER (PARTITION BY bike ORDER BY started DESC) = 1)"},
});

std::string insert_trips(int first, int count) {
  return fmt::format(R"(
    INSERT INTO trips
    SELECT n, UNIFORM(0, 19999, RANDOM()), UNIFORM(0, 399, RANDOM()), DATEADD(second, n * 4, '2026-01-01'::TIMESTAMP),
           UNIFORM(100, 900, RANDOM()) / 100
    FROM (SELECT {} + SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => {}))))",
                     first, count);
}

std::string_view action_text(refresh::RefreshAction action) {
  if (action == refresh::RefreshAction::Incremental) return "incremental";
  return action == refresh::RefreshAction::NoData ? "no new data" : "rebuilt";
}

class Demo {
 public:
  Demo(const session::InstanceOptions& options, Format format)
      : format_(format), instance_(options), session_(instance_) {}

  void create_sources() {
    print_text(fmt::format("Making up {} between 400 bike stations. Nothing is kept afterwards.\n",
                           count_text(kTrips, "trip")));
    run("CREATE TABLE stations (id INT, name STRING, district STRING)");
    run(R"(INSERT INTO stations
           SELECT n, 'Station ' || n, DECODE(n % 4, 0, 'Harbour', 1, 'Old Town', 2, 'University', 'Parkside')
           FROM (SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 400))))");
    run("CREATE TABLE trips (id INT, bike INT, station INT, started TIMESTAMP, fare NUMBER(6,2))");
    run(insert_trips(0, kTrips));
  }

  void create_pipeline() {
    for (const DemoTable& table : kPipeline) {
      const std::string sql =
          fmt::format("CREATE DYNAMIC TABLE {} TARGET_LAG = {} AS{};", table.name, table.lag, table.query);
      print_text("\n" + sql + "\n");
      run(sql);
    }
    show_districts();
  }

  /// Changes the sources, and waits for the scheduler to notice.
  void change_sources(int round) {
    const int first = kTrips + (round * kNewTrips);
    print_text(fmt::format("\n{} arrive, and 20 earlier fares are refunded.\n", count_text(kNewTrips, "new trip")));
    const Instant before = instance_.store().now();
    run("BEGIN");
    run(insert_trips(first, kNewTrips));
    run(fmt::format("UPDATE trips SET fare = 0 WHERE id BETWEEN {} AND {}", first - 20, first - 1));
    run("COMMIT");
    const Instant committed = instance_.store().now();
    for (const DemoTable& table : kPipeline) {
      for (const refresh::RefreshRecord& record : refreshes(table, before, committed)) {
        const Seconds time = record.time_spent();
        refreshing_ += time;
        print_text(fmt::format("  {:<13} {:<12} {:>9}   +{} -{} rows\n", table.name, action_text(record.action),
                               duration_text(time), record.rows_inserted, record.rows_deleted));
      }
    }
  }

  void compare_with_rebuild() {
    show_districts();
    const auto start = std::chrono::steady_clock::now();
    for (const DemoTable& table : kPipeline) run(fmt::format("CREATE TABLE rebuilt_{} AS {}", table.name, table.query));
    const Seconds rebuild = std::chrono::steady_clock::now() - start;
    const Seconds refresh = refreshing_ / kRounds;
    print_text(
        fmt::format("\nRefreshing the three tables took {} a change. Rebuilding them takes {}: {:.1f} times as long.\n",
                    duration_text(refresh), duration_text(rebuild), rebuild / refresh));
  }

  Status verify() {
    for (const DemoTable& table : kPipeline) {
      const Supervisor::Activity activity(supervisor_, "Verifying");
      const auto found = instance_.dynamic_tables().verify(session_.relation(table.name).id, activity.watch());
      if (found.outcome == refresh::Verification::Outcome::Equal) continue;
      print_text(fmt::format("{} does not equal its query.\n", table.name));
      return Status::Failure;
    }
    print_text(
        "Each table was checked, and equals its query.\nSee one in the console with `firn demo --serve`, or try your "
        "own data with `firn load` and `firn sql`.\n");
    return Status::Success;
  }

 private:
  execution::ResultRef run(const std::string& sql) {
    const Supervisor::Activity activity(supervisor_, "Working");
    return session_.execute(sql, activity.watch());
  }

  void show_districts() {
    const std::string sql = "SELECT * FROM districts ORDER BY district;";
    print_text("\n" + sql + "\n");
    print_result(*run(sql), format_);
  }

  /// Waits until the table is as fresh as `until`, and returns the refreshes since `from` that had work to do.
  std::vector<refresh::RefreshRecord> refreshes(const DemoTable& table, Instant from, Instant until) {
    const ObjectId id = session_.relation(table.name).id;
    refresh::DynamicTables& tables = instance_.dynamic_tables();
    for (refresh::TableStatus status; status.data_timestamp < until; status = tables.status(id)) {
      if (supervisor_.interrupted()) throw cancelled_error();
      if (status.last_completed && status.last_completed->state == refresh::RefreshState::Failed) {
        throw internal_error(status.last_completed->message);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return tables.refresh_history(
        {.from = from, .to = instance_.store().now(), .wanted = [&](const refresh::RefreshRecord& record) {
           return record.table == id && record.state == refresh::RefreshState::Succeeded &&
                  record.action != refresh::RefreshAction::NoData;
         }});
  }

  Format format_;
  session::Instance instance_;
  session::Session session_;
  Supervisor supervisor_;
  Seconds refreshing_{};
};

}  // namespace

Status run_timed_demo(const Options& options) {
  Demo demo({.memory_limit_bytes = options.instance.memory_limit_bytes}, options.format);
  demo.create_sources();
  demo.create_pipeline();
  for (int round = 0; round < kRounds; ++round) demo.change_sources(round);
  demo.compare_with_rebuild();
  return demo.verify();
}

}  // namespace firn::cli
