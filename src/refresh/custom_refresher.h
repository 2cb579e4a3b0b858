#pragma once

#include "refresh/custom_changes.h"
#include "refresh/reading.h"
#include "refresh/refresh.h"

namespace firn::refresh {

/// Refreshes a custom incremental table, by running the statement of its REFRESH USING. The offsets of its inputs are
/// part of the version that the statement writes, so each change is consumed exactly once. Such a table cannot be built
/// again from its inputs, so where another would reinitialize, this one fails.
class CustomRefresher final : public Refresh {
 public:
  CustomRefresher(storage::Store& store, Journal& journal, Request request, RefreshRecord& record);

  [[nodiscard]] bool needs_warehouse() const override { return record_.action != RefreshAction::NoData; }
  [[nodiscard]] bool initializes() const override { return !last_; }
  void run(const Watch& watch) override;

 private:
  void check_sources() const;
  void start_after_backfill();
  /// Finds where each table's changes start, and returns whether any has some.
  bool find_changes();
  [[nodiscard]] std::optional<storage::Version> start_of(const catalog::Relation& input) const;
  void check_tracking() const;
  [[nodiscard]] storage::Offset offset_at(ObjectId input, Instant committed) const;
  [[nodiscard]] storage::Offsets offsets() const;
  [[nodiscard]] bool backfills() const { return !last_ && table_.dynamic().backfill != ObjectId{}; }
  [[nodiscard]] const catalog::Catalog& catalog() const { return *request_.graph->catalog(); }
  [[nodiscard]] std::string input_named(ObjectId input) const;

  void commit(const Watch& watch, const Progress& progress);
  storage::RowCounts write(storage::Statement& statement, const storage::Target& target);
  /// Adds the plan of each CHANGES clause to `changes`.
  [[nodiscard]] plan::PlanRef bind_statement(std::vector<plan::PlanRef>& changes) const;
  [[nodiscard]] plan::PlanRef arranged(const plan::PlanRef& rows) const;

  storage::Store& store_;
  Journal& journal_;
  Request request_;
  RefreshRecord& record_;
  const Node& node_;
  const catalog::Relation& table_;
  const Compiled& plan_;
  Instant time_;

  std::shared_ptr<const void> history_pin_;
  /// The table's latest version, or nothing before its first refresh.
  std::optional<storage::Version> last_;
  Versions inputs_;
  /// There is a span for each table that the statement reads, through CHANGES or not.
  ChangeSpans spans_;
  /// Whether the statement runs even if no CHANGES clause gives a row.
  bool is_due_ = false;
};

}  // namespace firn::refresh
