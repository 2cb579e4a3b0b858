// The implementation of Engine on embedded DuckDB.

#include <fmt/core.h>

#include <numeric>
#include <span>

#include "base/join.h"
#include "base/uuid.h"
#include "engine/duckdb/embedded.h"
#include "engine/duckdb/exchange.h"
#include "engine/duckdb/feed.h"
#include "engine/duckdb/transaction.h"

namespace firn::engine::duck {
namespace {

namespace fs = std::filesystem;

// A checkpoint blocks every commit, so it waits for a quiet moment until the log would make a restart slow.
constexpr std::uintmax_t kLogBytesWhenIdle = 16U << 20U;
constexpr std::uintmax_t kLogBytesAtMost = 1U << 30U;
constexpr std::chrono::minutes kPauseAfterFailedCheckpoint{1};
constexpr std::int64_t kRecordsBetweenCompactions = 20000;

Database::Settings settings_for(const EngineOptions& options) {
  const fs::path spill =
      options.directory.empty() ? fs::temp_directory_path() / ("firn-" + random_uuid()) : options.directory / "spill";
  Database::Settings settings{{"autoinstall_known_extensions", "false"},
                              {"autoload_known_extensions", "false"},
                              {"checkpoint_threshold", "1000GB"},
                              // What a transaction can see must be settled before its scans are printed.
                              {"immediate_transaction_mode", "true"},
                              {"max_expression_depth", "100000"},
                              {"temp_directory", spill.string()}};
  if (options.memory_limit_bytes > 0)
    settings.emplace_back("memory_limit", fmt::format("{}B", MemoryShares{options.memory_limit_bytes}.engine()));
  return settings;
}

void give_row_ids(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  auto& last = *static_cast<std::atomic<std::int64_t>*>(duckdb_scalar_function_get_extra_info(info));
  const std::span ids(static_cast<std::int64_t*>(duckdb_vector_get_data(output)), duckdb_data_chunk_get_size(input));
  std::iota(ids.begin(), ids.end(), last.fetch_add(std::ssize(ids)) + 1);
}

// Row ids come from a function, since a sequence takes a lock for each row and row_number() keeps an insert to one
// thread.
void register_row_ids(const Connection& connection, std::atomic<std::int64_t>& last) {
  const Handle<duckdb_scalar_function, duckdb_destroy_scalar_function> function(duckdb_create_scalar_function());
  const Handle<duckdb_logical_type, duckdb_destroy_logical_type> type(duckdb_create_logical_type(DUCKDB_TYPE_BIGINT));
  duckdb_scalar_function_set_name(function.get(), kNewRowId);
  duckdb_scalar_function_set_return_type(function.get(), type.get());
  duckdb_scalar_function_set_volatile(function.get());
  duckdb_scalar_function_set_extra_info(function.get(), &last, nullptr);
  duckdb_scalar_function_set_function(function.get(), give_row_ids);
  if (duckdb_register_scalar_function(connection.get(), function.get()) != DuckDBSuccess) {
    throw internal_error("The storage engine refused a function.");
  }
}

void set_up(Connection& connection, const EngineOptions& options, std::atomic<std::int64_t>& last_row_id) {
  register_functions(connection.get(), options.counters);
  register_row_ids(connection, last_row_id);
  register_feed(connection.get());
  register_exchange(connection.get());
  const auto quoted = [](const fs::path& path) { return print_string(path.string()); };
  connection.execute(
      fmt::format("SET allowed_paths = [{}]; SET allowed_directories = [{}]; SET enable_external_access = false",
                  join_text(options.readable_files, ",", quoted), join_text(options.open_folders, ",", quoted)));
  connection.execute("CREATE TABLE IF NOT EXISTS records (number BIGINT, kind VARCHAR, key VARCHAR, body VARCHAR)");
}

/// Returns the number in a name such as `t5` or `f2`.
template <class Id>
Id id_in(const Value& name) {
  return static_cast<Id>(std::stoll(std::get<std::string>(name).substr(1)));
}

class DuckEngine final : public Engine {
 public:
  explicit DuckEngine(const EngineOptions& options)
      : shared_(options, settings_for(options),
                [this, options](Connection& connection) { set_up(connection, options, shared_.last_row_id); }) {
    shared_.last_row_id = translated([&] {
      return connect().number(fmt::format("SELECT max(body::BIGINT) FROM records WHERE kind = '{}'", kRowIdRecord));
    });
  }

  std::unique_ptr<Transaction> begin(const Watch& watch, const Retry& previous) override {
    return begin_transaction(shared_, watch, previous);
  }

  void check(const plan::PlanRef& /*plan*/) const override {}
  [[nodiscard]] std::optional<Exposure> expose(const plan::TableState& /*state*/) const override { return {}; }
  [[nodiscard]] bool is_at(std::string_view address) const override { return address == kEmbedded; }
  [[nodiscard]] bool is_blank() { return shared_.database.last_record() == 0; }

  std::vector<Record> records(std::string_view kind) override {
    const std::string sql = fmt::format(
        "SELECT key, arg_max_null(body, number) AS latest FROM records WHERE kind = {} "
        "GROUP BY key HAVING latest IS NOT NULL ORDER BY max(number)",
        print_string(kind));
    std::vector<Record> found;
    for (Row& row : translated([&] { return connect().fetch(sql, {Type::varchar(), Type::varchar()}); })) {
      found.push_back({std::string(kind), std::get<std::string>(row[0]), std::get<std::string>(std::move(row[1]))});
    }
    return found;
  }

  Stamp adopt(const std::map<StorageId, Stamp>& tables) override {
    for (const auto& entry : tables) {
      shared_.tables.update(entry.first, [&](TableFacts& facts) { facts.written = facts.removed = entry.second; });
    }
    translated([&] {
      Connection connection = connect();
      const std::string sql =
          "SELECT table_name, column_name, data_type FROM duckdb_columns() "
          "WHERE NOT internal AND table_name GLOB 't[0-9]*' AND column_name <> 'born'";
      for (const Row& row : connection.fetch(sql, {Type::varchar(), Type::varchar(), Type::varchar()})) {
        const auto table = id_in<StorageId>(row[0]);
        if (std::get<std::string>(row[1]) == field_name(kRowIdField)) {
          if (!tables.contains(table)) connection.execute(print_drop(table));
        } else if (tables.contains(table)) {
          shared_.tables.update(table, [&](TableFacts& facts) {
            const FieldId field = *facts.fields.insert(id_in<FieldId>(row[1])).first;
            if (std::get<std::string>(row[2]).starts_with("DECIMAL")) facts.wide.insert(field);
          });
        }
      }
    });
    return 0;
  }

  void maintain(bool idle) override {
    shared_.database.require_writable();
    translated([&] {
      if (const std::int64_t last = shared_.database.last_record(); last - compacted_at_ > kRecordsBetweenCompactions) {
        compact_records();
        compacted_at_ = last;
      }
      if (shared_.database.log_bytes() > (idle ? kLogBytesWhenIdle : kLogBytesAtMost)) checkpoint();
    });
  }

  void copy_to(const fs::path& folder, const Watch& watch) override {
    const std::scoped_lock one_at_a_time(copy_mutex_);
    DataFiles files(folder);
    translated([&] {
      Connection connection = connect();
      const std::string own =
          std::get<std::string>(connection.fetch("SELECT current_database()", {Type::varchar()}).at(0).at(0));
      const auto detach = [](Connection* used) {
        duckdb_query(used->get(), "DETACH DATABASE IF EXISTS backup", nullptr);
      };
      const std::unique_ptr<Connection, decltype(detach)> attached(&connection, detach);
      const Monitor::Scope watched(shared_.monitor, connection, watch);
      connection.execute(fmt::format("ATTACH {} AS backup", print_string(files.data().string())));
      // One statement reads one snapshot, so the copy is as a crash at that instant would have left the original.
      connection.execute(fmt::format("COPY FROM DATABASE \"{}\" TO backup", own));
      checkpoint_copy(connection, watch);
      files.write_commit_marker(connection.number("SELECT max(number) FROM backup.records"));
    });
  }

 private:
  Connection connect() { return Connection(shared_.database); }

  /// Each transaction that began during the copy has the new file open too, and must end first.
  static void checkpoint_copy(Connection& connection, const Watch& watch) {
    for (constexpr std::chrono::milliseconds kPause{20}; !watch.stop.stop_requested();
         std::this_thread::sleep_for(kPause)) {
      try {
        return connection.execute("CHECKPOINT backup");
      } catch (const Failure& failure) {
        if (!failure.says("transactions active")) throw;
      }
    }
    throw cancelled_error();
  }

  void compact_records() {
    const std::scoped_lock one_at_a_time(compaction_mutex_);
    Connection connection = connect();
    // The last record stays in any case, since the commit marker names it.
    connection.execute(
        "BEGIN; DELETE FROM records WHERE number < (SELECT max(number) FROM records) AND "
        "(body IS NULL OR number NOT IN (SELECT max(number) FROM records GROUP BY kind, key))");
    shared_.database.commit(connection, [] { return std::vector<const Record*>(); });
  }

  /// A checkpoint that fails takes down the statements that are running, so the next one is put off.
  void checkpoint() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_checkpoint_.load()) return;
    try {
      connect().execute("CHECKPOINT");
    } catch (const Failure& failure) {
      if (failure.type != DUCKDB_ERROR_TRANSACTION) next_checkpoint_ = now + kPauseAfterFailedCheckpoint;
      throw;
    }
  }

  SharedState shared_;
  std::atomic<std::int64_t> compacted_at_{0};
  std::atomic<std::chrono::steady_clock::time_point> next_checkpoint_;
  std::mutex compaction_mutex_, copy_mutex_;
};

}  // namespace

Embedded open_embedded(const EngineOptions& options) {
  auto engine = std::make_unique<DuckEngine>(options);
  const bool is_blank = engine->is_blank();
  return {std::move(engine), is_blank};
}

}  // namespace firn::engine::duck
