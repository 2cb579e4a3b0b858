#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "execution/account_parameters.h"
#include "refresh/dynamic_tables.h"
#include "storage/store.h"

namespace firn::session {

inline constexpr const char* kDefaultDatabase = "FIRN";
inline constexpr const char* kDefaultSchema = "PUBLIC";
inline constexpr const char* kDefaultWarehouse = "COMPUTE_WH";
inline constexpr const char* kDefaultRole = "ACCOUNTADMIN";
inline constexpr const char* kDefaultUser = "FIRN";
/// Whom tasks run as. It keeps the role that it starts with.
inline constexpr const char* kTaskUser = "SYSTEM";

/// The local folder that stands for each cloud URL. Its path is canonical.
using MappedUrls = std::map<std::string, std::filesystem::path>;

struct InstanceOptions {
  /// Created on first use. Empty keeps nothing.
  std::filesystem::path directory;
  /// Null is the system's.
  std::shared_ptr<Clock> clock;
  /// Refuse what Snowflake would refuse.
  bool strict = false;
  /// Whether refreshes and tasks start by themselves as a real clock runs.
  bool schedule = true;
  /// The only files outside the directory that a plan may read.
  std::vector<std::filesystem::path> readable_files;
  /// Zero leaves it to the engine.
  std::int64_t memory_limit_bytes = 0;
  MappedUrls mapped_urls;
  Optimizations optimizations;
  /// As engine::EngineOptions::address.
  std::string engine;
  /// Hears of each refresh that ends, on its thread. May be empty.
  std::function<void(const refresh::RefreshRecord&)> on_refresh;
};

class Meter;
class QueryLog;

/// A running Firn: one data directory and its scheduler. Safe to call from any thread. It must outlive its sessions.
class Instance {
 public:
  /// A new directory gets the default database, schema and warehouse. Throws as storage::Store does.
  explicit Instance(InstanceOptions options);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  [[nodiscard]] storage::Store& store() { return store_; }
  [[nodiscard]] refresh::DynamicTables& dynamic_tables() { return dynamic_tables_; }
  [[nodiscard]] Account& account() { return account_; }
  [[nodiscard]] Meter& meter() { return *meter_; }
  [[nodiscard]] QueryLog& query_log() { return *query_log_; }
  [[nodiscard]] bool strict() const { return strict_; }
  [[nodiscard]] const MappedUrls& mapped_urls() const { return mapped_urls_; }
  [[nodiscard]] std::int64_t memory_limit_bytes() const { return memory_limit_bytes_; }
  /// Lets refreshes and tasks start by themselves, if they do not already.
  void start_scheduler();
  SessionId new_session_id() { return SessionId{++last_session_}; }

 private:
  bool strict_;
  MappedUrls mapped_urls_;
  std::int64_t memory_limit_bytes_;
  std::once_flag scheduling_;
  storage::Store store_;
  Account account_{store_};
  /// From the real time in microseconds, since the query log outlasts the process.
  std::atomic<std::int64_t> last_session_{SystemClock().now().time_since_epoch().count()};
  std::unique_ptr<Meter> meter_;
  std::unique_ptr<QueryLog> query_log_;
  refresh::DynamicTables dynamic_tables_;
};

}  // namespace firn::session
