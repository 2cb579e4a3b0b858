// The demo that serves a pipeline whose sources keep changing.
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "cli/demo/demo.h"
#include "cli/local_worker.h"
#include "cli/output.h"
#include "cli/serve_command.h"
#include "cli/supervisor.h"
#include "link/host.h"
#include "sql/splitter.h"

namespace firn::cli {
namespace {

constexpr std::int64_t kTrips = 200'000;
constexpr std::int64_t kTripsEachSecond = 40;

constexpr std::string_view kSources = R"(
ALTER DATABASE firn SET DATA_RETENTION_TIME_IN_DAYS = 0;
CREATE WAREHOUSE reporting_wh;
USE WAREHOUSE compute_wh;
CREATE TABLE stations (id INT, name STRING, district STRING, docks INT);
INSERT INTO stations
  SELECT n, 'Station ' || n, DECODE(n % 4, 0, 'Harbour', 1, 'Old Town', 2, 'University', 'Parkside'), 10 + n % 12
  FROM (SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 120)));
CREATE TABLE trips (id INT, bike INT, station INT, started TIMESTAMP, fare NUMBER(6,2));
CREATE TABLE dock_events (id INT, event VARIANT);
)";

constexpr std::string_view kPipeline = R"(
CREATE DYNAMIC TABLE paid_trips TARGET_LAG = DOWNSTREAM AS
SELECT t.id, t.bike, t.started, t.fare, s.name AS station, s.district
FROM trips t JOIN stations s ON s.id = t.station
WHERE t.fare > 0;

CREATE DYNAMIC TABLE station_days TARGET_LAG = DOWNSTREAM AS
SELECT district, station, started::DATE AS day, COUNT(*) AS trips, SUM(fare) AS takings
FROM paid_trips
GROUP BY ALL;

CREATE DYNAMIC TABLE districts TARGET_LAG = '2 seconds' AS
SELECT district, SUM(trips) AS trips, SUM(takings) AS takings
FROM station_days
GROUP BY district;

CREATE DYNAMIC TABLE top_stations TARGET_LAG = '10 seconds' WAREHOUSE = reporting_wh AS
SELECT district, station, SUM(takings) AS takings
FROM station_days
GROUP BY ALL
QUALIFY RANK() OVER (PARTITION BY district ORDER BY SUM(takings) DESC) <= 3;

CREATE DYNAMIC TABLE last_seen TARGET_LAG = '2 seconds' AS
SELECT bike, station, started
FROM trips
QUALIFY ROW_NUMBER() OVER (PARTITION BY bike ORDER BY id DESC) = 1;

CREATE DYNAMIC TABLE dock_readings TARGET_LAG = DOWNSTREAM AS
SELECT id, event:station::INT AS station, event:broken::INT AS broken_docks
FROM dock_events
QUALIFY ROW_NUMBER() OVER (PARTITION BY station ORDER BY id DESC) = 1;

CREATE DYNAMIC TABLE free_docks TARGET_LAG = '5 seconds' AS
SELECT s.name, s.district, s.docks - COALESCE(r.broken_docks, 0) - COUNT(l.bike) AS free
FROM stations s
LEFT JOIN dock_readings r ON r.station = s.id
LEFT JOIN last_seen l ON l.station = s.id
GROUP BY s.name, s.district, s.docks, r.broken_docks;

CREATE DYNAMIC TABLE full_stations TARGET_LAG = '1 minute' WAREHOUSE = reporting_wh AS
SELECT district, COUNT(*) AS stations
FROM free_docks
WHERE free <= 0
GROUP BY district;
)";

/// Returns SQL that adds trips and deletes the oldest, so that the demo can run for days.
std::string arrivals(std::int64_t first, std::int64_t count) {
  return fmt::format(R"(
    INSERT INTO trips
    SELECT n, UNIFORM(0, 1199, RANDOM()), UNIFORM(0, 119, RANDOM()), DATEADD(second, n - {0} - {1}, SYSDATE()), UNIFORM(0, 900, RANDOM()) / 100
    FROM (SELECT {0} + SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => {1})));
    DELETE FROM trips WHERE id < {0} + {1} - {2};
    INSERT INTO dock_events SELECT {0}, OBJECT_CONSTRUCT('station', UNIFORM(0, 119, RANDOM()), 'broken', UNIFORM(0, 3, RANDOM()));
    DELETE FROM dock_events WHERE id < {0} - {2};)",
                     first, count, kTrips);
}

void run_script(session::Session& session, std::string_view script, const std::stop_token& stop) {
  for (const sql::StatementText& statement : sql::split_script(script)) session.execute(statement.text, {stop});
}

/// Opens the URL only if the user is at a desktop. Returns the process that opens it, if any.
std::optional<pid_t> open_in_browser(std::string url) {
  if (isatty(STDOUT_FILENO) == 0 || (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr))
    return std::nullopt;
  std::string program = "xdg-open";
  const std::array<char*, 3> arguments{program.data(), url.data(), nullptr};
  pid_t process = 0;
  return posix_spawnp(&process, program.c_str(), nullptr, nullptr, arguments.data(), environ) == 0
             ? std::optional(process)
             : std::nullopt;
}

}  // namespace

Status run_living_demo(const Options& options, const server::ServerOptions& server) {
  const Supervisor supervisor;
  const std::stop_token stop = supervisor.stop_token();
  session::Instance instance({.memory_limit_bytes = options.instance.memory_limit_bytes});
  session::Session session(instance);
  run_script(session, fmt::format("{}{}{}", kSources, arrivals(0, kTrips), kPipeline), stop);
  link::Host host(instance, {}, open_guest_worker);
  const std::unique_ptr<server::Server> running = start_server(instance, host, server);
  print_text(fmt::format(
      "Open {} to watch a bike-hire pipeline, which gets {} a second. Ctrl-C ends it, and nothing is kept.\n",
      running->url(), count_text(kTripsEachSecond, "trip")));
  std::optional<pid_t> opener = open_in_browser(running->url());
  std::string last_error;
  for (std::int64_t next = kTrips; supervisor.sleep(std::chrono::seconds(1)); next += kTripsEachSecond) {
    if (opener && waitpid(*opener, nullptr, WNOHANG) != 0) opener.reset();
    try {
      run_script(session, arrivals(next, kTripsEachSecond), stop);
    } catch (const Error& error) {
      // The user is free to alter the sources.
      if (!supervisor.interrupted() && std::exchange(last_error, error.what()) != error.what())
        print_error(error, Format::Table);
    }
  }
  return Status::Success;
}

}  // namespace firn::cli
