#pragma once

#include "engine/trino/claim.h"
#include "engine/trino/inventory.h"
#include "engine/trino/lake/load_area.h"
#include "engine/trino/row_ids.h"

namespace firn::engine::trino {

/// What the transactions on one cluster have in common.
struct SharedState {
  SharedState(Engine& embedded, Address cluster, std::string own_schema, const EngineOptions& options)
      : local(embedded),
        address(std::move(cluster)),
        schema(std::move(own_schema)),
        working_folder(options.stages / "working"),
        counters(options.counters),
        inventory(local, address, schema),
        claim(local, inventory, address),
        row_ids(inventory.last_row_id()) {}

  [[nodiscard]] LoadArea load_area(const Watch& watch) const { return {address, schema, working_folder, watch}; }

  /// The local database keeps the records, and runs what reads no table.
  Engine& local;
  Address address;
  std::string schema;
  std::filesystem::path working_folder;
  CounterSource counters;
  Inventory inventory;
  Claim claim;
  RowIds row_ids;
  /// About how many bytes of rows go in one statement. It falls if the cluster takes less than Trino's default.
  std::atomic<std::size_t> upload_bytes{800'000};
};

}  // namespace firn::engine::trino
