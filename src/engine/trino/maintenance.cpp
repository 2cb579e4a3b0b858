#include "engine/trino/maintenance.h"

#include <fmt/core.h>

#include "base/pause.h"

namespace firn::engine::trino {
namespace {

using namespace std::chrono_literals;

constexpr auto kBetweenRounds = 1s;
constexpr auto kAfterTrouble = 10s;
constexpr auto kToLeave = 3s;
/// A request that was on its way when its sender died could start a statement later, and a cancelled statement could
/// be in the middle of its commit. Neither lasts this long.
constexpr auto kLongestDoubt = 15min;
constexpr const char* kMaintenanceSource = "firn-janitor";

/// Whether all statements of this source have ended. It stops those that have not.
bool have_ended(const Client& client, const std::string& source) {
  const Sql running =
      fmt::format("SELECT query_id FROM system.runtime.queries WHERE source={} AND state NOT IN ('FINISHED','FAILED')",
                  print_string(source));
  const std::vector<Row> queries = client.query(running, {Type::varchar()})->drain();
  for (const Row& row : queries) {
    client.execute(fmt::format("CALL system.runtime.kill_query({},'Firn has given up this statement.')",
                               print_string(std::get<std::string>(row[0]))));
  }
  return queries.empty();
}

/// Returns why the step failed, or an empty string.
template <class Step>
std::string attempt(const Step& step) {
  try {
    step();
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

Maintenance::Maintenance(SharedState& shared)
    : shared_(shared),
      inventory_(shared.inventory),
      address_(shared.address),
      claim_(shared.claim),
      thread_(std::bind_front(&Maintenance::run, this)) {}

Maintenance::~Maintenance() {
  thread_.request_stop();
  thread_.join();
  const std::stop_source time_up;
  const std::jthread timer([&](const std::stop_token& done) {
    if (pause(kToLeave, done)) time_up.request_stop();
  });
  attempt([&] {
    const Client client(address_, kMaintenanceSource, {time_up.get_token()});
    for (const Cleanup& cleanup : inventory_.cleanups_due(SystemClock().now())) {
      if (cleanup.stamps.empty() && cleanup.source.empty()) clean_up(client, cleanup);
    }
  });
}

void Maintenance::run(const std::stop_token& stop) {
  for (std::string trouble; pause(trouble.empty() ? kBetweenRounds : kAfterTrouble, stop);) {
    const bool was_fine = trouble.empty();
    const std::string whole = attempt([&] { trouble = make_round(Client(address_, kMaintenanceSource, {stop})); });
    if (!whole.empty()) trouble = whole;
    if (was_fine && !trouble.empty() && !stop.stop_requested())
      std::ignore =
          std::fprintf(stderr, "firn: Clean-up on Trino has failed, and will be tried again. %s\n", trouble.c_str());
  }
}

std::string Maintenance::make_round(const Client& client) {
  std::string trouble;
  const auto step = [&](const auto& action) {
    if (std::string failure = attempt(action); !failure.empty()) trouble = std::move(failure);
  };
  const Instant now = SystemClock().now();
  for (const Cleanup& cleanup : inventory_.cleanups_due(now)) step([&] { clean_up(client, cleanup); });
  for (const auto& entry : inventory_.needs()) {
    const MaintenanceNeed& need = entry.second;
    const bool is_due = need.writes >= address_.compact_after || need.last_write + address_.keep_snapshots < now;
    if (is_due && inventory_.has_table(entry.first)) step([&] { tidy(client, entry.first, need); });
  }
  return trouble;
}

void Maintenance::clean_up(const Client& client, Cleanup cleanup) {
  claim_.require(client.watch());
  const bool in_doubt = !cleanup.source.empty();
  if (in_doubt && !have_ended(client, cleanup.source)) return;
  const Sql table = inventory_.qualified(cleanup.table);
  if (cleanup.table.starts_with(kLoadPrefix) && address_.takes_files()) {
    shared_.load_area(client.watch()).remove(client, cleanup.table);
  } else if (cleanup.stamps.empty()) {
    client.execute("DROP TABLE IF EXISTS " + table);
  } else if (inventory_.has_table(cleanup.table)) {
    const auto turns = inventory_.turns_of(cleanup.table);
    const auto alone = wait_for_turn<std::unique_lock<std::shared_timed_mutex>>(*turns, client.watch().stop);
    for (const Sql& statement : print_undo(table, cleanup.stamps)) client.execute(statement);
  }
  cleanup.again_at = in_doubt && !cleanup.again_at ? std::optional(SystemClock().now() + kLongestDoubt) : std::nullopt;
  inventory_.note_cleaned(cleanup);
}

void Maintenance::tidy(const Client& client, StorageId id, const MaintenanceNeed& need) {
  claim_.require(client.watch());
  const bool merges = need.writes > 1 || need.purge_through > 0;
  const std::string name = inventory_.table(id).name;
  const Sql table = inventory_.qualified(name);
  if (merges) {
    const auto turns = inventory_.turns_of(name);
    const auto alone = wait_for_turn<std::unique_lock<std::shared_timed_mutex>>(*turns, client.watch().stop);
    if (need.purge_through > 0) client.execute(print_purge(inventory_.target(id), need.purge_through));
    client.execute(fmt::format("ALTER TABLE {} EXECUTE optimize(file_size_threshold=>'32MB')", table));
  }
  const bool is_settled = expire_snapshots(client, name) && !merges;
  // The files that a merge replaces stay until its own snapshot is old enough, which takes one more visit.
  inventory_.note_tidied(id, need, is_settled);
  if (is_settled) client.execute(fmt::format("ALTER TABLE {} EXECUTE remove_orphan_files", table));
}

// Iceberg counts a snapshot's age from its creation, but a reader may have begun at any time until the next was made.
bool Maintenance::expire_snapshots(const Client& client, const std::string& table) const {
  constexpr std::int64_t kMarginSeconds = 60;
  const std::int64_t keep = std::chrono::duration_cast<std::chrono::seconds>(address_.keep_snapshots).count();
  const Sql ages = fmt::format(
      "SELECT min(age),min(age) FILTER (WHERE age>={}) FROM (SELECT date_diff('second',committed_at,now()) AS age FROM "
      "{})",
      keep, inventory_.qualified(table + "$snapshots"));
  const Row found = client.query(ages, {Type::counter(), Type::counter()})->drain().at(0);
  if (is_null(found[1])) return false;
  const bool is_current = found[0] == found[1];
  client.execute(fmt::format("ALTER TABLE {} EXECUTE expire_snapshots(retention_threshold=>'{}s')",
                             inventory_.qualified(table), is_current ? keep : as_int64(found[1]) + kMarginSeconds));
  return is_current;
}

}  // namespace firn::engine::trino
