#pragma once

// The in-memory index of committed table versions, and the types that describe reads and writes of them.

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "catalog/catalog.h"
#include "storage/version_pages.h"

namespace firn::storage {

/// A ReadPoint is the whole store at one instant. While any copy of it lives, clean-up keeps every version from that
/// instant on.
struct ReadPoint {
  Instant time;
  catalog::CatalogRef catalog;
  std::shared_ptr<const void> pin;
};

/// The uncommitted changes that a transaction has made to one table.
struct PendingChange {
  ObjectId owner{};
  bool temporary = false;
  StorageId storage{};
  /// Whether `storage` is new, and holds nothing but this transaction's rows.
  bool replaced = false;
  std::vector<Stamp> stamps;
  std::vector<std::string> statements;
  /// These count rows from the last replacement of the table, if there was one.
  std::int64_t added = 0;
  std::int64_t removed = 0;
  std::int64_t updated = 0;
  std::int64_t hidden = 0;
  std::optional<Instant> data_timestamp;
  Constants constants;
  std::optional<Offsets> offsets;  ///< If this is empty, the table keeps its offsets.
  /// Whether the rows are a clone's, and have the commit times of their source in a field.
  bool has_commit_times = false;
};
using PendingChanges = std::map<ObjectId, PendingChange>;

/// The versions that the commits of one group make, in order, and the stamps that they close.
struct Unpublished {
  std::vector<Version> versions;
  std::vector<std::pair<ObjectId, Stamp>> stamps;
};

/// For each table, the commit time of the oldest version that some reader will come back to.
using Holds = std::map<ObjectId, Instant>;

/// The versions and rows that nobody can read any more, and that clean-up may free.
struct Garbage {
  std::vector<Version> versions;
  std::vector<PageId> pages;
  std::set<StorageId> tables;
  /// For each physical table, the row versions that were removed by stamps up to this one are dead.
  std::map<StorageId, Stamp> dead_rows;
};

/// The committed state, in memory: the catalog, each table's versions, and the stamps that are still open.
/// Safe to call from any thread. It writes nothing, so a reader never waits for a commit.
class Ledger {
 public:
  explicit Ledger(engine::Engine& engine) : pages_(engine) {}

  /// Sets the state that was read from disk. `last_stamp` must be at least as high as any stamp in use.
  void restore(catalog::CatalogRef catalog, Instant last_commit, const std::vector<Version>& versions,
               Stamp last_stamp);

  [[nodiscard]] catalog::CatalogRef catalog() const;
  /// Returns a read point at the last commit, and fills `versions` with each table in `own` as its transaction sees it.
  ReadPoint read_point(const PendingChanges& own, std::map<ObjectId, Version>& versions);
  /// Returns a read point at `time`, or nothing if the catalog has changed since `time`, or clean-up has passed it. The
  /// caller makes sure that no later commit can be timed at or before it.
  std::optional<ReadPoint> read_point_at(Instant time);

  /// Stops clean-up from freeing the versions from `time` on that still exist, for as long as the result lives.
  std::shared_ptr<const void> pin(Instant time);

  /// Returns the last version committed at or before `time`.
  [[nodiscard]] std::optional<Version> version_at(ObjectId table, Instant time) const;
  /// Returns the version that a dynamic table had for a data timestamp, whenever it was committed.
  [[nodiscard]] std::optional<Version> version_for(ObjectId table, Instant data_timestamp) const;

  /// Returns the first version committed after `time`.
  [[nodiscard]] std::optional<Version> version_after(ObjectId table, Instant time) const;
  /// Returns the last version in each physical table that `table` used between `from` and `to`, oldest first.
  [[nodiscard]] std::vector<Version> last_version_per_storage(ObjectId table, Instant from, Instant to) const;
  /// Returns when a statement's writes were committed, if a version that it made is still kept.
  [[nodiscard]] std::optional<Instant> commit_of(std::string_view query_id) const;
  [[nodiscard]] Instant last_commit() const;
  /// Changes the constants of a table's last version, as of `time`.
  void amend(ObjectId table, Constants constants, Instant time);
  /// Returns whether a stream reads the table, directly or through a view.
  [[nodiscard]] bool has_stream(ObjectId table) const;

  /// Returns a new stamp, which every version of `table` excludes until it is published.
  Stamp open_stamp(ObjectId table);
  /// Closes a stamp under which no rows remain written or removed.
  void abandon_stamp(ObjectId table, Stamp stamp);
  /// Returns the state that committing `change` now would give.
  [[nodiscard]] plan::TableState state_after(ObjectId table, const PendingChange& change) const;
  /// Adds the version that `change` makes on top of the group's earlier commits, and returns it.
  const Version& add_version(Unpublished& group, ObjectId table, const PendingChange& change, Instant time) const;
  /// `time` is that of the group's last commit.
  void publish(Instant time, Unpublished group, catalog::CatalogRef catalog);

  /// Returns the earliest instant that any read point still needs. No read point can be made before it afterwards.
  Instant advance_horizon(Instant now);
  /// Forgets and returns the versions that `horizon`, retention periods, streams and `holds` no longer need.
  Garbage collect(Instant horizon, Instant now, Holds holds);
  /// Returns the stretches of older versions that should each become a page.
  [[nodiscard]] std::vector<std::vector<Version>> stretches_to_page() const;
  /// Lets go of a stretch's inner versions, once their page is stored.
  void note_page(const std::vector<Version>& stretch);
  /// Returns the physical tables that are kept only for Time Travel and UNDROP.
  [[nodiscard]] std::set<StorageId> retired_tables() const;

 private:
  struct History {
    std::deque<Version> versions;
    std::set<Stamp> open;
    std::optional<Instant> found_dropped;
  };
  ReadPoint pinned(Instant time);
  [[nodiscard]] Version compose(ObjectId table, const PendingChange& change, const Unpublished& earlier = {}) const;
  [[nodiscard]] const std::deque<Version>& versions_of(ObjectId table) const;
  /// Returns the versions that follow this one in a page, if any.
  [[nodiscard]] std::shared_ptr<const std::vector<Version>> paged_after(const Version& version) const;
  [[nodiscard]] bool is_gone(const Version& latest, Instant now) const;
  void add_streams(Holds& holds) const;

  mutable std::mutex mutex_;
  catalog::CatalogRef catalog_ = std::make_shared<catalog::Catalog>();
  Instant last_commit_;
  /// No read point can be made for an earlier instant.
  Instant earliest_read_point_;
  Stamp last_stamp_ = 0;
  std::map<ObjectId, History> tables_;
  mutable VersionPages pages_;
  std::set<PageId> page_ids_;
  std::multiset<Instant> pins_;
};

}  // namespace firn::storage
