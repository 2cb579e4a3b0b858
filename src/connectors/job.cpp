#include "connectors/job.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace firn::connectors {

std::string Job::refresh_statement() const { return fmt::format("ALTER {} {} REFRESH", ascii_upper(noun), name); }

void Job::lock(storage::Transaction& transaction, ObjectId table) const {
  transaction.lock(table, storage::LockMode::Modify, std::chrono::days(1), watch);
}

void Job::report(std::optional<Instant> behind_since, std::int64_t rows, std::int64_t rejected) const {
  board.update(id, [&](tasks::JobStatus& status) {
    status.behind_since = behind_since;
    status.rows += rows;
    status.rejected += rejected;
  });
  board.note_success(id, subject());
}

void Job::report_lag(std::optional<Instant> behind_since) const {
  board.update(id, [&](tasks::JobStatus& status) { status.behind_since = behind_since; });
}

}  // namespace firn::connectors
