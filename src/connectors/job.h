// What the code of one source or sink works with.
#pragma once

#include "base/error.h"
#include "connectors/login.h"
#include "connectors/state.h"
#include "storage/transaction.h"
#include "tasks/job_board.h"

namespace firn::connectors {

namespace postgres {
class Slots;
}

/// A failure that another attempt cannot mend. Its message gives the remedy.
struct Stopped : Error {
  explicit Stopped(const std::string& message) : Error(errc::kConnectorStopped, message) {}
};

using Stopwatch = std::chrono::steady_clock;

/// One connector's work, on its own thread or on that of a statement.
struct Job {
  storage::Store& store;
  tasks::JobBoard& board;
  States& states;
  postgres::Slots& slots;
  /// About how many bytes of rows the job may hold in memory.
  std::size_t buffer_bytes = 0;
  ObjectId id{};
  /// The connector as SQL and messages name it: `Source` or `Sink`, and its qualified name.
  std::string noun, name;
  Watch watch;

  /// Returns the connector as the catalog has it now. Throws if it was dropped.
  template <class Kind>
  [[nodiscard]] Kind latest() const {
    const catalog::CatalogRef catalog = store.catalog();
    const auto* connector = catalog->get<Kind>(id);
    if (connector == nullptr) throw cancelled_error();
    return *connector;
  }
  [[nodiscard]] std::string subject() const { return noun + ' ' + name; }
  /// Returns the statement that starts the connector afresh, for a remedy to name.
  [[nodiscard]] std::string refresh_statement() const;
  /// Locks one of the connector's tables, and waits as long as it takes.
  void lock(storage::Transaction& transaction, ObjectId table) const;
  /// Says that the job works, and since when it has had data to move. That is empty if it has none.
  void report(std::optional<Instant> behind_since, std::int64_t rows = 0, std::int64_t rejected = 0) const;
  /// Says only the latter.
  void report_lag(std::optional<Instant> behind_since) const;
};

}  // namespace firn::connectors
