// The cluster's lake, as Firn shares it with other programs.
#pragma once

#include "engine/lake.h"
#include "engine/trino/client.h"
#include "engine/trino/shared_state.h"

namespace firn::engine::trino {

/// The views of dynamic tables are in views.cpp, and the tables that other programs write in snapshots.cpp.
class TrinoLake final : public Lake {
 public:
  explicit TrinoLake(SharedState& shared) : shared_(shared) {}

  [[nodiscard]] Exposure expose(const plan::TableState& state) const override;
  FileTotals files_of(StorageId table, const Watch& watch) override;
  [[nodiscard]] bool reads_buckets_of(const std::string& endpoint) const override;

  [[nodiscard]] std::string view_name(const PublicName& name) const override;
  void publish(const PublicName& name, const plan::PlanRef& rows, const std::vector<std::string>& columns,
               const Watch& watch) override;
  void withdraw(const PublicName& name, const Watch& watch) override;

  std::int64_t current_snapshot(const plan::LakeTable& table, const Watch& watch) override;
  SnapshotFacts facts_of(const plan::LakeSnapshot& snapshot, const Watch& watch) override;
  std::optional<SnapshotChange> change_between(const plan::LakeTable& table, std::int64_t from, std::int64_t to,
                                               const Watch& watch) override;

 private:
  [[nodiscard]] Client client(const Watch& watch) const { return {shared_.address, "firn_lake", {watch.stop}}; }
  [[nodiscard]] std::string view_schema(const PublicName& name) const;

  SharedState& shared_;
};

/// Returns what follows FROM, to read a snapshot or some of its files.
Sql print_snapshot(const Address& address, const plan::LakeSnapshot& snapshot);

}  // namespace firn::engine::trino
