#pragma once

#include <functional>
#include <memory>

#include "base/watch.h"
#include "catalog/access.h"
#include "refresh/explain/plan_level.h"
#include "refresh/explain/prediction.h"
#include "refresh/history/history.h"
#include "refresh/scheduling/scheduled_tasks.h"
#include "refresh/scheduling/warehouses.h"
#include "refresh/verify.h"
#include "storage/statement.h"
#include "storage/store.h"

namespace firn::refresh {

class Graph;
struct Progress;

struct ServiceOptions {
  /// Whether to refuse what Snowflake would refuse.
  bool strict = false;
  /// If set, this is called as each refresh ends, on the refresh's thread.
  std::function<void(const RefreshRecord&)> on_refresh;
  /// This is called after a manual clock has moved, which is when housekeeping is due.
  std::function<void()> on_clock_moved;
  /// If set, this is given a sentence when a trigger of a resource monitor is reached.
  Credits::Notify on_notice;
};

struct ManualRefresh {
  /// There is a record for each table named, in order.
  std::vector<RefreshRecord> records;
  /// How many tables took part, upstream ones included. It is zero if none had new data.
  int refreshed_count = 0;
};

/// Keeps a store's dynamic tables fresh, and knows their past. Safe to call from any thread.
/// It follows the catalog by itself, so a dynamic table is dropped or renamed like any other object.
class DynamicTables {
 public:
  /// `tasks` must outlive this object.
  DynamicTables(storage::Store& store, ScheduledTasks& tasks, ServiceOptions options);
  ~DynamicTables();

  /// From now on refreshes and tasks start by themselves, if the clock is a real one.
  void start_scheduler();
  [[nodiscard]] bool has_scheduler() const;
  /// Stores the history that is so far only in memory, such as refreshes that found no data.
  void store_history();
  /// Returns the versions that refreshes have yet to read. Call `store_history` first, since those follow from it.
  [[nodiscard]] storage::Holds holds() const;
  /// Cancels the running refreshes and tasks. After that only `store_history`, `has_scheduler`, `holds` and `credits`
  /// may be called.
  void stop();

  /// Checks the query, lag and warehouse; resolves the mode; initializes the table if its settings say so; and adds it
  /// in place of `replaces`. `table` comes with a new id and without fields. A failure leaves the catalog as it was.
  catalog::Relation create(catalog::Relation table, std::optional<ObjectId> replaces, const Watch& watch);
  /// Runs CREATE OR ALTER: gives an existing table the query and settings of `table`, which has its id and its fields.
  void redefine(catalog::Relation table, Duration lock_timeout, const Watch& watch);
  /// Adds the progress of a clone, which is written to this target, to the statement's commit. The clone's first
  /// refresh reinitializes it, unless it is custom incremental and so goes on from its offsets.
  void note_clone(storage::Statement& statement, const storage::Target& clone);
  /// Checks a clone's lag and warehouses, against those of its source.
  void check_clone(ObjectId source, const catalog::DynamicSettings& settings) const;
  /// Returns the table's data timestamp. Throws unless its stored rows fit its definition, as DML on frozen rows needs.
  [[nodiscard]] Instant require_current(const catalog::Relation& table) const;
  /// Changes properties, and checks a new lag, warehouse or frozen region.
  void alter(ObjectId table, const std::function<void(catalog::Relation&)>& change, const Watch& watch);
  void suspend(ObjectId table);
  void resume(ObjectId table);
  /// Refreshes the tables and all upstream of them at one new timestamp. Throws if a named one fails,
  /// with as much of the cause as `caller` may see.
  ManualRefresh refresh(const std::vector<ObjectId>& tables, const catalog::Access& caller, const Watch& watch);
  /// Moves a manual clock, running each refresh that falls due at its own instant. Throws under a real clock.
  void advance_clock(Duration duration, const Watch& watch);
  /// Lets `duration` pass: it sleeps under a real clock, and moves a manual one.
  void wait(Duration duration, const Watch& watch);
  /// Compares the table with its query at its data timestamp.
  Verification verify(ObjectId table, const Watch& watch);

  /// Returns lines of text that say how the table is refreshed.
  [[nodiscard]] std::vector<std::string> explain(ObjectId table, const catalog::Access& reader, PlanLevel level) const;
  /// Explains a table that has not been created. It throws what `create` would, short of running the query.
  [[nodiscard]] std::vector<std::string> explain(catalog::Relation table, const catalog::Access& reader,
                                                 PlanLevel level) const;

  // These say what a table's next refresh would do after `create`, `redefine`, `alter` or any other edit of the
  // catalog. They throw what that change would, short of running a query, and apply nothing.
  [[nodiscard]] Prediction predict_create(catalog::Relation table, std::optional<ObjectId> replaces,
                                          const Watch& watch) const;
  [[nodiscard]] Prediction predict_redefine(catalog::Relation table, const catalog::Access& reader,
                                            const Watch& watch) const;
  [[nodiscard]] Prediction predict_alter(ObjectId table, const std::function<void(catalog::Relation&)>& change,
                                         const catalog::Access& reader) const;
  [[nodiscard]] Prediction predict(ObjectId table, const storage::CatalogEdit& edit,
                                   const catalog::Access& reader) const;

  /// Returns the refreshes newest first, including those that are waiting or running.
  [[nodiscard]] std::vector<RefreshRecord> refresh_history(const HistoryFilter& filter) const;
  /// Returns the graph's records oldest first, including those that are no longer valid.
  [[nodiscard]] std::vector<GraphRecord> graph_history() const;
  [[nodiscard]] TableStatus status(ObjectId table) const;
  /// Returns where the last successful refresh left the table, or null if there has been none.
  [[nodiscard]] std::shared_ptr<const Progress> progress(ObjectId table) const;
  /// Returns the actual lag from `since` until now, or nothing if the table had no data in that time.
  [[nodiscard]] std::optional<LagFigures> lag(ObjectId table, Instant since) const;
  [[nodiscard]] RefreshTotals totals(ObjectId table, Instant since) const;
  /// Whether the table reflects every commit up to `time`. It also does if no commit since its last refresh affects it.
  [[nodiscard]] bool reflects(ObjectId table, Instant time) const;
  /// Estimates the bytes in the table's hidden refresh stages.
  [[nodiscard]] std::int64_t hidden_bytes(ObjectId table) const;
  [[nodiscard]] std::shared_ptr<const Graph> graph() const;
  /// Returns the table, and all that a refresh of it refreshes.
  [[nodiscard]] std::vector<ObjectId> with_upstream(ObjectId table) const;
  /// Returns the table, and every dynamic table linked to it in either direction.
  [[nodiscard]] std::vector<ObjectId> connected(ObjectId table) const;

  [[nodiscard]] Credits& credits() const;
  [[nodiscard]] WarehouseState warehouse_state(const catalog::Warehouse& warehouse) const;
  /// Runs ALTER WAREHOUSE ... SUSPEND or RESUME. Refreshes that are running finish.
  void set_warehouse_started(ObjectId warehouse, bool started);
  /// Counts a user's statement as use, which wakes the warehouse. Throws if it is suspended and AUTO_RESUME is off.
  void use_warehouse(const catalog::Warehouse& warehouse);

 private:
  /// Refreshes a table that is about to get another frozen region, so that the commits made until now are counted.
  void catch_up_before_freezing(const catalog::Relation& next, const Watch& watch);

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace firn::refresh
