#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "runtime/indexes/indexes.h"

namespace firn::runtime {

/// Applies logged changes to the column store in bulk, and replaces old frames of the log by a checkpoint. A thread of
/// its own does so when writers pause, or when much is waiting. It is safe to call from any thread.
class Merger {
 public:
  Merger(const Tiers& tiers, log::Log& log, Indexes& indexes, Budgets budgets);
  /// Merges what is left, unless that fails. The log then has it for the next opening.
  ~Merger();
  Merger(const Merger&) = delete;
  Merger& operator=(const Merger&) = delete;

  /// Nothing is merged until this is called.
  void start();
  /// Merges all that is logged now.
  void merge() { merge(false); }
  /// Merges, and makes a checkpoint of both the log and the column store.
  void checkpoint();
  /// A writer calls this before it logs more. If the merge has fallen behind, the writer waits for it, and gets its
  /// error.
  void make_room();
  /// Returns whether the last merge in the background failed.
  [[nodiscard]] bool is_failing() const { return is_failing_; }
  void copy_to(const std::filesystem::path& folder, const Watch& watch);

 private:
  void merge(bool wants_checkpoint);
  void merge_locked(bool wants_checkpoint);
  void apply(const LoggedChanges::Cut& cut);
  [[nodiscard]] bool is_due() const;
  void share_memory();
  void run(const std::stop_token& stop);

  Tiers tiers_;
  log::Log& log_;
  Indexes& indexes_;
  Budgets budgets_;
  /// This is held for the whole of a merge.
  std::mutex mutex_;
  std::size_t left_memory_ = 0;
  std::atomic<bool> is_failing_{false};
  std::mutex wake_mutex_;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

}  // namespace firn::runtime
