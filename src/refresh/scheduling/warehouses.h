#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "catalog/objects.h"
#include "refresh/scheduling/credits.h"

namespace firn::refresh {

struct WarehouseState {
  bool started = false;
  int running = 0;
  int queued = 0;
  std::optional<Instant> resumed_on;
};

/// Which warehouses are up, and how many refreshes each is running. Safe to call from any thread.
/// AUTO_SUSPEND needs no timer: a warehouse is suspended when it is found to have been idle for long enough.
class Warehouses {
 public:
  Warehouses(const Credits& credits, Instant opened) : credits_(credits), opened_(opened) {}

  /// Returns the state without `queued`, which the caller fills in because it holds the queue.
  WarehouseState state(const catalog::Warehouse& warehouse, Instant now);
  void set_started(const catalog::Warehouse& warehouse, bool started, Instant now);
  /// Wakes the warehouse. Throws if it is suspended and AUTO_RESUME is off, or a resource monitor has suspended it.
  void use(const catalog::Warehouse& warehouse, Instant now);
  /// Works like `use`, and takes a slot if one is free. Returns whether it took one.
  bool try_acquire(const catalog::Warehouse& warehouse, Instant now);
  void release(ObjectId warehouse, Instant now);

 private:
  struct Activity {
    WarehouseState state;
    Instant last_used;
  };
  Activity& current(const catalog::Warehouse& warehouse, Instant now);
  Activity& awake(const catalog::Warehouse& warehouse, Instant now);

  const Credits& credits_;
  Instant opened_;
  std::mutex mutex_;
  std::map<ObjectId, Activity> activity_;
};

}  // namespace firn::refresh
