#pragma once

#include <functional>
#include <map>
#include <optional>

#include "runtime/budgets.h"
#include "runtime/logged_changes.h"

namespace firn::runtime {

/// The three places where a table's rows may be.
struct Tiers {
  RecentChanges& recent;
  LoggedChanges& logged;
  engine::ColumnStore& store;
};

/// Reads tables for one transaction: changes from memory if they are there, and all else from the column store, with
/// the unmerged changes laid over it. The long strings of the rows that it returns last as long as it does.
class TableReader {
 public:
  TableReader(const Tiers& tiers, Watch watch, engine::RetryHints hints = {})
      : tiers_(tiers), watch_(std::move(watch)), hints_(std::move(hints)) {}
  TableReader(const TableReader&) = delete;
  TableReader& operator=(const TableReader&) = delete;

  [[nodiscard]] const Watch& watch() const { return watch_; }
  engine::RetryHints& hints() { return hints_; }
  StringArena& arena() { return arena_; }
  [[nodiscard]] std::int64_t rows_in(StorageId table) const { return tiers_.recent.rows(table); }
  [[nodiscard]] bool is_hot(StorageId table) const { return tiers_.recent.is_hot(table); }
  std::vector<std::shared_ptr<const void>>& owners() { return owners_; }
  /// Keeps an object for as long as the reader lives.
  void keep(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

  /// The transaction reads its own writes, which nobody else has yet.
  void add_own_write(const WriteRef& write);
  void add_own_bulk_write(StorageId table, Stamp stamp);
  [[nodiscard]] const Writes& own_writes() const { return own_writes_; }
  /// Returns the snapshot without the stamps of the transaction's own writes.
  [[nodiscard]] plan::Snapshot without_own(const plan::TableState& state) const;

  /// Returns the writes that make the change which a scan with `except` reads, or nothing unless all are in memory.
  std::optional<Writes> recent_writes(const plan::Scan& scan);

  /// Begins the column store's transaction at its first use.
  engine::BulkTransaction& bulk();
  [[nodiscard]] bool has_bulk() const { return bulk_ != nullptr; }
  void end_bulk() { bulk_.reset(); }
  /// Makes the column store's transaction see what has been merged since it began.
  void renew_bulk();
  /// Returns whether the column store's transaction lacks any logged change to the table's rows.
  [[nodiscard]] bool has_unmerged(StorageId table) const;

  /// Returns whether a scan of the column store has had unmerged rows laid over it.
  [[nodiscard]] bool has_read_unmerged() const { return has_read_unmerged_; }

  /// Returns how often `fetch` has been called.
  [[nodiscard]] std::size_t fetches() const { return fetches_; }
  /// Returns a query's rows in any order. Throws OverCapacity, after which the column store's transaction cannot go on.
  RowBlock fetch(const plan::PlanRef& plan, Capacity capacity);
  /// Does as `fetch`, and keeps the rows in order.
  RowBlock fetch_in_order(const plan::PlanRef& plan, Capacity capacity);

 private:
  void begin_view(const std::function<void()>& begin);
  engine::Overlay overlay_for(const plan::Plan& scan);

  Tiers tiers_;
  Watch watch_;
  engine::RetryHints hints_;
  StringArena arena_;
  std::vector<std::shared_ptr<const void>> owners_;
  Writes own_writes_;
  std::map<StorageId, std::vector<Stamp>> own_stamps_;
  /// The frames that `bulk_` does not see merged.
  LoggedFrames unmerged_;
  bool has_read_unmerged_ = false;
  std::size_t fetches_ = 0;
  std::unique_ptr<engine::BulkTransaction> bulk_;
};

}  // namespace firn::runtime
