#include "refresh/scheduling/warehouses.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace firn::refresh {

Warehouses::Activity& Warehouses::current(const catalog::Warehouse& warehouse, Instant now) {
  const Activity initial{{.started = !warehouse.suspended, .resumed_on = warehouse.created_on},
                         std::max(opened_, warehouse.created_on)};
  Activity& activity = activity_.try_emplace(warehouse.id, initial).first->second;
  const std::chrono::seconds idle_limit(warehouse.auto_suspend_seconds);
  if (activity.state.running == 0 && idle_limit.count() > 0 && now - activity.last_used >= idle_limit)
    activity.state.started = false;
  return activity;
}

Warehouses::Activity& Warehouses::awake(const catalog::Warehouse& warehouse, Instant now) {
  credits_.require(warehouse);
  Activity& activity = current(warehouse, now);
  if (!activity.state.started && !warehouse.auto_resume) {
    throw Error(
        errc::kNoWarehouse,
        fmt::format(
            "Warehouse '{0}' is suspended and its AUTO_RESUME is off. Start it with ALTER WAREHOUSE {0} RESUME.",
            warehouse.name));
  }
  if (!activity.state.started) activity.state.resumed_on = now;
  activity.state.started = true;
  activity.last_used = now;
  return activity;
}

WarehouseState Warehouses::state(const catalog::Warehouse& warehouse, Instant now) {
  const std::scoped_lock lock(mutex_);
  WarehouseState state = current(warehouse, now).state;
  state.started = state.started && !credits_.suspended_by(warehouse);
  return state;
}

void Warehouses::set_started(const catalog::Warehouse& warehouse, bool started, Instant now) {
  if (started) credits_.require(warehouse);
  const std::scoped_lock lock(mutex_);
  Activity& activity = current(warehouse, now);
  if (started && !activity.state.started) activity.state.resumed_on = now;
  activity.state.started = started;
  activity.last_used = now;
}

void Warehouses::use(const catalog::Warehouse& warehouse, Instant now) {
  const std::scoped_lock lock(mutex_);
  awake(warehouse, now);
}

bool Warehouses::try_acquire(const catalog::Warehouse& warehouse, Instant now) {
  const std::scoped_lock lock(mutex_);
  int& running = awake(warehouse, now).state.running;
  if (running >= warehouse.max_concurrency) return false;
  ++running;
  return true;
}

void Warehouses::release(ObjectId warehouse, Instant now) {
  const std::scoped_lock lock(mutex_);
  Activity& activity = activity_.at(warehouse);
  --activity.state.running;
  activity.last_used = now;
}

}  // namespace firn::refresh
