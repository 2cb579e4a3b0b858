#include "engine/duckdb/column_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <span>

#include "base/join.h"
#include "base/uuid.h"
#include "engine/duckdb/commits.h"
#include "engine/duckdb/exchange.h"
#include "engine/duckdb/feed.h"
#include "engine/duckdb/transaction.h"
#include "types/calendar.h"

namespace firn::engine::duck {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes kPauseAfterFailedCheckpoint{1};

/// DuckDB and the runtime have four fifths of a limit together. The rest is for what neither counts.
std::int64_t share_of(std::int64_t memory_limit) { return memory_limit - (memory_limit / 5); }

Database::Settings settings_for(const EngineOptions& options) {
  const fs::path spill =
      options.directory.empty() ? fs::temp_directory_path() / ("firn-" + random_uuid()) : options.directory / "spill";
  Database::Settings settings{
      // The nested loop that replaces a small ASOF join takes two rows for one if its left side is a UNION ALL.
      {"asof_loop_join_threshold", "0"},
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"},
      {"checkpoint_threshold", "1000GB"},
      // It trusts the statistics of deleted rows, so ORDER BY with LIMIT could miss the first rows.
      {"disabled_optimizers", "row_group_pruner"},
      // What a transaction can see must be settled before its scans are printed.
      {"immediate_transaction_mode", "true"},
      {"max_expression_depth", "100000"},
      {"temp_directory", spill.string()}};
  if (options.memory_limit_bytes > 0)
    settings.emplace_back("memory_limit", fmt::format("{}B", share_of(options.memory_limit_bytes)));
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

void set_up(Connection& connection, const EngineOptions& options, SharedState& shared) {
  register_functions(connection.get(), options.counters);
  shared.user_functions.register_in(connection.get());
  register_row_ids(connection, shared.last_row_id);
  register_feed(connection.get());
  register_exchange(connection.get());
  const auto quoted = [](const fs::path& path) { return print_string(path.string()); };
  connection.execute(
      fmt::format("SET allowed_paths = [{}]; SET allowed_directories = [{}]; SET enable_external_access = false",
                  join_text(options.readable_files, ",", quoted), join_text(options.open_folders, ",", quoted)));
}

/// Returns the number in a name such as `t5` or `f2`.
template <class Id>
Id id_in(const Value& name) {
  return static_cast<Id>(std::stoll(std::get<std::string>(name).substr(1)));
}

bool all_fit_narrow(const ColumnVector& values, const Type& type) {
  const auto fits = [&](Int128 value) { return fits_narrow(value, type); };
  if (values.is_wide()) return std::ranges::all_of(std::get<WideWords>(values.values), fits);
  return !type.counts_nanoseconds() ||
         std::ranges::all_of(values.words(), [](std::int64_t count) { return count % kNanosPerMicro == 0; });
}

class DuckStore final : public ColumnStore {
 public:
  DuckStore(const EngineOptions& options, std::int64_t needed_commit)
      : shared_(options, needed_commit, settings_for(options),
                [this, options](Connection& connection) { set_up(connection, options, shared_); }),
        memory_limit_(options.memory_limit_bytes),
        opened_at_(translated([&] {
          Connection connection = connect();
          return highest_mark_in(connection);
        })) {}

  std::unique_ptr<BulkTransaction> begin(const Watch& watch, RetryHints& hints, OverlaySource overlays) override {
    return begin_transaction(shared_, watch, hints, std::move(overlays));
  }

  [[nodiscard]] std::int64_t last_commit() const override { return shared_.database.last_commit(); }
  [[nodiscard]] LogMark opened_at() const override { return opened_at_; }
  void require_writable() const override { shared_.database.require_writable(); }

  std::int64_t new_row_ids(std::int64_t count) override { return shared_.last_row_id.fetch_add(count) + 1; }
  [[nodiscard]] std::int64_t last_row_id() const override { return shared_.last_row_id; }

  [[nodiscard]] bool has_room(StorageId table, const Layout& layout,
                              const std::vector<ColumnVectorRef>& values) const override {
    const TableFacts facts = shared_.tables.facts(table);
    for (std::size_t i = 0; i < layout.size(); ++i) {
      const auto& [field, type] = layout[i];
      if (!facts.fields.contains(field)) return false;
      if (may_be_narrow(type) && !facts.wide.contains(field) && !all_fit_narrow(*values[i], type)) return false;
    }
    return true;
  }

  [[nodiscard]] Stamp purged_through(StorageId table) const override { return shared_.tables.facts(table).purged; }

  std::vector<Record> records_of_format_1() override {
    return translated([&] {
      Connection connection = connect();
      return read_records_table(connection);
    });
  }

  void adopt(const StoredTables& tables) override {
    for (const auto& entry : tables) {
      shared_.tables.update(entry.first,
                            [&](TableFacts& facts) { facts.written = facts.removed = entry.second.highest; });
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
  }

  void leave_memory(std::size_t bytes) override {
    if (memory_limit_ == 0) return;
    const std::int64_t left = share_of(memory_limit_) - static_cast<std::int64_t>(bytes);
    translated([&] { connect().execute(fmt::format("SET memory_limit = '{}B'", left)); });
  }

  // A checkpoint that fails takes down the statements that are running, so the next one is put off.
  void checkpoint(Urgency urgency) override {
    const auto now = std::chrono::steady_clock::now();
    if (urgency != Urgency::Now && (now < next_checkpoint_.load() || !is_checkpoint_due(urgency))) return;
    shared_.database.require_writable();
    try {
      connect().execute("CHECKPOINT");
    } catch (const Failure& failure) {
      // Another transaction is writing just now.
      if (failure.type == DUCKDB_ERROR_TRANSACTION) return;
      next_checkpoint_ = now + kPauseAfterFailedCheckpoint;
      throw translate_error(failure.type, failure.what());
    }
  }

  void copy_to(const fs::path& folder, const Watch& watch,
               const std::function<void(const std::function<void()>&)>& at_instant) override {
    const std::scoped_lock one_at_a_time(copy_mutex_);
    const DataFiles files(folder);
    translated([&] {
      Connection connection = connect();
      const std::string own =
          std::get<std::string>(connection.fetch("SELECT current_database()", {Type::varchar()}).at(0).at(0));
      const auto detach = [](Connection* used) {
        duckdb_query(used->get(), "ROLLBACK", nullptr);
        duckdb_query(used->get(), "DETACH DATABASE IF EXISTS backup", nullptr);
      };
      const std::unique_ptr<Connection, decltype(detach)> attached(&connection, detach);
      const Monitor::Scope watched(shared_.monitor, connection, watch);
      connection.execute(fmt::format("ATTACH {} AS backup", print_string(files.data().string())));
      // One transaction reads one snapshot, so the copy is as a crash at that instant would have left the original.
      at_instant([&] { connection.execute("BEGIN"); });
      connection.execute(fmt::format("COPY FROM DATABASE \"{}\" TO backup; COMMIT", own));
      checkpoint_copy(connection, watch);
    });
  }

 private:
  Connection connect() { return Connection(shared_.database); }

  /// A checkpoint writes again each row group that has changed, so a larger database waits for a longer log. The bound
  /// is what a restart can replay in good time.
  [[nodiscard]] bool is_checkpoint_due(Urgency urgency) const {
    constexpr std::uintmax_t kLeast = 16U << 20U;
    constexpr std::uintmax_t kMost = 1U << 30U;
    const DataFiles& files = shared_.database.files();
    const std::uintmax_t bytes = files.log_bytes();
    return bytes > kLeast && (urgency == Urgency::Idle || bytes > std::min(files.data_bytes(), kMost));
  }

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

  SharedState shared_;
  std::int64_t memory_limit_;
  LogMark opened_at_;
  std::atomic<std::chrono::steady_clock::time_point> next_checkpoint_;
  std::mutex copy_mutex_;
};

}  // namespace

std::unique_ptr<ColumnStore> open_column_store(const EngineOptions& options, std::int64_t needed_commit) {
  return std::make_unique<DuckStore>(options, needed_commit);
}

}  // namespace firn::engine::duck
