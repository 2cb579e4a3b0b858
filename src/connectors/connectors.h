// Keeps a thread running for each source and sink of the catalog.
#pragma once

#include <condition_variable>
#include <set>
#include <thread>

#include "connectors/job.h"
#include "connectors/postgres/slots.h"
#include "connectors/source_tables.h"

namespace firn::connectors {

/// Safe to call from any thread.
class Connectors {
 public:
  /// While a Claim lives, its connector's thread does not run, so a statement can do the connector's work itself.
  /// Afterwards the thread starts again, with whatever the catalog then says, even if it had stopped for good.
  class Claim {
   public:
    Claim(Connectors& connectors, ObjectId connector, const std::stop_token& stop);
    ~Claim();
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

   private:
    Connectors& connectors_;
    ObjectId connector_;
  };

  /// A memory limit of zero means none. Nothing runs, and no host is contacted, before `start`.
  Connectors(storage::Store& store, tasks::JobBoard& board, std::int64_t memory_limit_bytes);
  ~Connectors() { stop(); }
  Connectors(const Connectors&) = delete;
  Connectors& operator=(const Connectors&) = delete;

  void start();
  void stop();

  /// Returns the means for a statement to do the work of a connector that it has claimed.
  template <class Kind>
  [[nodiscard]] Job job_for(const catalog::Catalog& catalog, const Kind& connector, const Watch& watch) {
    return {store_,
            board_,
            states_,
            slots_,
            buffer_bytes_,
            connector.id,
            sql::noun_of(Kind::kKind),
            catalog.qualified_name(connector),
            watch};
  }
  [[nodiscard]] const States& states() const { return states_; }
  [[nodiscard]] postgres::Slots& slots() { return slots_; }

 private:
  /// Starts and ends threads until they match the catalog.
  void reconcile();
  template <class Kind>
  void start_each(const catalog::Catalog& catalog);
  /// Puts on the board what is known of a connector that is not running.
  void report_at_rest(const catalog::Catalog& catalog, ObjectId connector);
  void suspend_if_restored();
  void supervise(const std::stop_token& stop);

  storage::Store& store_;
  tasks::JobBoard& board_;
  std::size_t buffer_bytes_;
  States states_{store_};
  postgres::Slots slots_{store_};
  std::mutex mutex_;
  std::condition_variable_any released_;
  bool is_started_ = false;
  std::set<ObjectId> claimed_;
  std::map<ObjectId, std::jthread> threads_;
  std::jthread supervisor_;
};

/// Copies a source's data, and commits it together with the source and its tables. If the source has tables already,
/// this is ALTER SOURCE ... REFRESH.
void start_source(const Job& job, catalog::Source source, const Creation& creation);

}  // namespace firn::connectors
