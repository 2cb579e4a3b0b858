// The health of the background jobs, and how far their lag holds the dynamic tables back.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "introspection/health/health.h"
#include "refresh/graph.h"

namespace firn::introspection {

/// One look at every job, for one reader. It must not outlive its arguments.
class JobSurvey {
 public:
  JobSurvey(const execution::Services& services, const refresh::Graph& graph, const bind::Names& names, Instant now);

  /// Makes a table's lag include that of the sources and pipes under it, through views and other dynamic tables.
  void add_source_lag(TableHealth& table) const;
  /// Returns the jobs that the reader may monitor: all, or only those that fill or read one of `tables`.
  [[nodiscard]] std::vector<JobHealth> health(const std::set<ObjectId>* tables) const;

 private:
  struct Job {
    const catalog::Object* object = nullptr;
    JobHealth health;
    /// The tables that the job fills or, for a sink, reads.
    std::vector<ObjectId> tables;
  };
  struct Delay {
    Duration lag{};
    std::size_t job = 0;
  };

  /// Adds a task or an alert, whose state comes from its history, which outlasts the process.
  void add_scheduled(const catalog::Object& object, sql::ObjectKind kind, bool started, bool stopped_by_errors,
                     std::optional<Instant> suspended_on);
  void add_task(const catalog::Task& task);
  /// Adds a pipe, a source or a sink, whose state is what it has reported.
  Job& add_mover(const catalog::Object& object, sql::ObjectKind kind, bool suspended);
  void add_pipe(const catalog::Pipe& pipe);
  /// Adds a webhook if its last attempt failed.
  void add_webhook(const catalog::Integration& integration);
  void note_delay(ObjectId table, Delay delay);

  const execution::Services& services_;
  const bind::Names& names_;
  Instant now_;
  std::vector<Job> jobs_;
  /// The longest delay under each table that has one.
  std::map<ObjectId, Delay> delays_;
};

}  // namespace firn::introspection
