// Follows a table: its rows, and then its changes as they commit.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "execution/session_state.h"

namespace firn::session {

/// The net change of one or more whole commits. Its deletes come before its inserts.
struct TailBatch {
  /// Whether these are all the table's rows, as inserts, and not a change.
  bool is_snapshot = false;
  /// Where to go on after this batch.
  std::string position;
  /// The rows have the table's columns, and then those of CHANGES: the action, the update flag and the row's id.
  execution::Result result;

  [[nodiscard]] std::size_t width() const { return result.columns.size() - 3; }
};

/// A reader's place in a table. It holds no lock or transaction between calls, and a large batch waits in a file, so a
/// slow reader delays nobody. Every call checks the reader's login and grants again.
class Tail {
 public:
  /// `table` is a name as a user types it, and `position` may be empty. Throws if the table cannot be followed from
  /// there. The session must outlive this object.
  Tail(const execution::SessionState& state, std::string_view table, std::string_view position);
  Tail(const Tail&) = delete;
  Tail& operator=(const Tail&) = delete;

  /// Returns what has been committed since the last batch, or nothing if the table has not changed within `longest`.
  /// Throws, and never skips a change, if the table is gone or has other columns or policies.
  std::optional<TailBatch> next(Duration longest, const Watch& watch);
  /// Gives a batch's rows, some at a time.
  void for_each_part(const TailBatch& batch, const std::function<void(const std::vector<Row>&)>& visit) const;
  /// This is empty until the first batch, unless the tail was given one.
  [[nodiscard]] std::string position() const;

 private:
  /// Returns the table. Throws if it is not the one that the position is in, or the reader may no longer read it.
  [[nodiscard]] const catalog::Relation& checked_table(const catalog::Catalog& catalog) const;
  void check_position(const catalog::Relation& table) const;
  TailBatch read_batch(const Watch& watch);

  execution::Request request_{.paged = true};
  execution::SessionState state_;
  storage::Store& store_;
  sql::Name name_;
  // A position is these three: the table, a hash of its columns and policies, and the commit of the last version read.
  ObjectId table_{};
  std::uint32_t shape_ = 0;
  std::optional<Instant> read_;
  /// This keeps the version that was read last, if the table has no retention period to keep it.
  std::shared_ptr<const void> pin_;
};

}  // namespace firn::session
