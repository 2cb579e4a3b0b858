// Applies the changes that PostgreSQL sends to a source's tables, so that each of its transactions shows whole.
#pragma once

#include "connectors/postgres/replication.h"
#include "connectors/postgres/table_reader.h"
#include "connectors/row_changes.h"

namespace firn::connectors::postgres {

/// Gathers changes until `commit`. If it is destroyed first, they are all rolled back.
class Applier {
 public:
  Applier(const Job& job, const catalog::Source& source);

  /// Returns false if the layout has a column that the source does not know.
  [[nodiscard]] bool set_layout(const Layout& layout);
  /// `bytes` is the size of the change's message.
  void add(const Change& change, std::size_t bytes);
  void add(const Truncate& truncate);

  /// Returns how many changes there have been since the last commit.
  [[nodiscard]] std::int64_t pending() const { return pending_; }
  /// Whether some of them have had to be written already, for want of memory.
  [[nodiscard]] bool has_written() const { return transaction_.has_value(); }
  /// Commits the changes together with the source's state.
  void commit(const State& state);

 private:
  struct Table {
    ObjectId id{};
    TableReader reader;
    RowChanges changes{{}};
  };

  static Row read(const Table& table, const Tuple& tuple);
  storage::Transaction& locked();
  void write(storage::Statement& statement) const;
  /// Writes the gathered changes without committing them.
  void spill();
  void clear();

  const Job& job_;
  /// These are by their id in PostgreSQL. A publication may have other tables too.
  std::map<std::uint32_t, Table> tables_;
  std::optional<storage::Transaction> transaction_;
  std::int64_t pending_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace firn::connectors::postgres
