#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "connectors/connectors.h"
#include "execution/account_parameters.h"
#include "execution/activity.h"
#include "ingest/bucket_directories.h"
#include "ingest/pipes.h"
#include "introspection/built_in_objects.h"
#include "refresh/dynamic_tables.h"
#include "session/background_jobs.h"
#include "session/dispatcher.h"
#include "session/housekeeper.h"
#include "session/publisher.h"
#include "storage/store.h"
#include "tasks/job_board.h"

namespace firn::session {

struct InstanceOptions {
  /// The data directory, which is created on first use. If it is empty, nothing is kept.
  std::filesystem::path directory;
  /// If this is null, the system's clock is used.
  std::shared_ptr<Clock> clock;
  /// Whether to refuse what Snowflake would refuse.
  bool strict = false;
  /// Whether refreshes and tasks start by themselves as a real clock runs.
  bool schedule = true;
  /// The only files outside the directory that a plan may read.
  std::vector<std::filesystem::path> readable_files;
  /// If this is zero, the engine chooses the limit.
  std::int64_t memory_limit_bytes = 0;
  execution::MappedUrls mapped_urls;
  Optimizations optimizations;
  /// The engine's address, as engine::EngineOptions::address takes it.
  std::string engine;
  /// If set, this is called as each refresh ends, on the refresh's thread.
  std::function<void(const refresh::RefreshRecord&)> on_refresh;
  /// If set, this is given a sentence when a resource monitor's trigger is reached, or a job fails or recovers.
  std::function<void(std::string_view)> on_notice;
};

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
  [[nodiscard]] introspection::UsageLogs& usage() { return usage_; }
  [[nodiscard]] const execution::Services& services() const { return services_; }
  [[nodiscard]] bool strict() const { return services_.strict; }
  [[nodiscard]] const execution::MappedUrls& mapped_urls() const { return services_.mapped_urls; }
  [[nodiscard]] std::int64_t memory_limit_bytes() const { return services_.memory_limit_bytes; }

  /// Stores the histories and logs that are so far only in memory.
  void flush() { housekeeper_.flush(); }
  /// Brings the views of the dynamic tables in the lake up to date, if there is one.
  void publish(const Watch& watch) {
    if (publisher_) publisher_->publish(watch);
  }
  /// Lets refreshes and tasks start by themselves, if they do not already.
  void start_scheduler();
  SessionId new_session_id() { return SessionId{++last_session_}; }

 private:
  std::once_flag scheduling_;
  storage::Store store_;
  execution::AccountParameters account_parameters_{store_};
  /// Session ids start from the real time in microseconds, so that they stay unique in a query log that outlasts the
  /// process.
  std::atomic<std::int64_t> last_session_{SystemClock().now().time_since_epoch().count()};
  introspection::UsageLogs usage_{store_};
  introspection::BuiltInObjects built_ins_{usage_};
  Dispatcher dispatcher_{usage_};
  execution::Activity activity_;
  tasks::JobBoard jobs_;
  tasks::Tasks tasks_;
  ingest::Pipes pipes_;
  ingest::BucketDirectories directories_{services_};
  BackgroundJobs background_{{&directories_, &tasks_, &pipes_}};
  refresh::DynamicTables dynamic_tables_;
  connectors::Connectors connectors_;
  execution::Services services_;
  /// This is null unless the tables lie in a lake.
  std::unique_ptr<Publisher> publisher_;
  Housekeeper housekeeper_{services_, usage_, publisher_.get()};
};

}  // namespace firn::session
