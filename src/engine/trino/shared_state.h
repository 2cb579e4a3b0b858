#pragma once

#include "engine/trino/claim.h"
#include "engine/trino/inventory.h"
#include "engine/trino/row_ids.h"

namespace firn::engine::trino {

/// What the transactions on one cluster have in common.
struct SharedState {
  SharedState(std::unique_ptr<Engine> embedded, Address cluster, const std::string& schema, CounterSource source)
      : local(std::move(embedded)),
        address(std::move(cluster)),
        counters(std::move(source)),
        inventory(*local, address, schema),
        claim(*local, inventory, address),
        row_ids(inventory.last_row_id()) {}

  /// The local database keeps the records, and runs what reads no table.
  std::unique_ptr<Engine> local;
  Address address;
  CounterSource counters;
  Inventory inventory;
  Claim claim;
  RowIds row_ids;
  /// About how many bytes of rows go in one statement. It falls if the cluster takes less than Trino's default.
  std::atomic<std::size_t> upload_bytes{800'000};
};

}  // namespace firn::engine::trino
