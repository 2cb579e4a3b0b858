#pragma once

#include "delta/change.h"
#include "refresh/choice.h"
#include "refresh/history/journal.h"
#include "refresh/reading.h"
#include "refresh/refresh.h"
#include "storage/statement.h"

namespace firn::refresh {

/// Refreshes a table that a query defines. In this class a stage is a refresh stage.
class Refresher final : public Refresh {
 public:
  Refresher(storage::Store& store, Journal& journal, Request request, RefreshRecord& record);

  [[nodiscard]] bool needs_warehouse() const override { return record_.action != RefreshAction::NoData; }
  [[nodiscard]] bool initializes() const override { return from_scratch_; }
  void run(const Watch& watch) override;

 private:
  void decide();
  [[nodiscard]] std::optional<std::string> reason_to_rebuild();
  [[nodiscard]] bool has_only_grown() const;
  void read_clock();
  void note_changed_inputs();
  void weigh_rebuild();
  void rebuild_because(std::string reason);

  [[nodiscard]] bool has_new_audit_values() const;
  /// Whether a refresh that found no data must still commit its audit values.
  [[nodiscard]] bool must_commit_audit_values() const;
  void take_steps(const Watch& watch);
  void commit_or_rebuild(const Watch& watch);
  void commit(const Watch& watch);
  /// Has the engine get ready for a change of each input, after the first build.
  void prepare_for_changes(const Watch& watch) const;
  void note_success(Instant committed, Duration execution);
  /// Whether the only cause of this refresh is a change to tables under secure views or functions.
  [[nodiscard]] bool only_concealed_inputs_changed() const;
  void reshape_storage(storage::Statement& statement);
  void refresh_in_full(storage::Statement& statement);
  void discard_stages(storage::Statement& statement);
  void build_stages(storage::Statement& statement);
  void update_stages(storage::Statement& statement);
  void replace_rows(storage::Statement& statement, const storage::Target& target, const plan::PlanRef& rows);
  [[nodiscard]] plan::PlanRef arranged(const plan::PlanRef& rows, std::size_t stage) const;
  void update_catalog(storage::Statement& statement);

  [[nodiscard]] storage::Target target(std::size_t stage) const;
  [[nodiscard]] storage::Target own_target(engine::Layout layout) const;
  [[nodiscard]] delta::Interval interval(std::vector<delta::InputSpan> stages) const;
  [[nodiscard]] bool has_indexes() const;

  storage::Store& store_;
  Journal& journal_;
  Request request_;
  RefreshRecord& record_;
  const catalog::Relation& table_;
  const Compiled& plan_;
  Instant time_;

  ProgressRef previous_;
  Progress progress_;
  std::shared_ptr<const void> history_pin_;
  Versions before_, after_;
  /// Whether the stages are built from nothing, as for a first refresh, whose action is still INCREMENTAL.
  bool from_scratch_ = false;
  /// Whether the table gains columns that are NULL in all its rows so far.
  bool grows_ = false;
  bool clock_moved_ = false;
  bool has_new_view_ = false;
  /// Whether a rebuild was chosen only because it is quicker, so that the stored rows have the plan's identities.
  bool by_choice_ = false;
  ChangeSize size_;
  /// The data timestamps of the steps to take first, and the rows that those have written.
  std::vector<Instant> steps_;
  storage::RowCounts stepped_;
};

/// Turns change tracking on for all that an incremental table reads.
void track_changes(catalog::Catalog& catalog, const Node& node);

}  // namespace firn::refresh
