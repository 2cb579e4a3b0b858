#include "engine/duckdb/mirrors.h"

#include <fmt/core.h>

#include "engine/duckdb/exchange.h"
#include "engine/duckdb/printer.h"
#include "plan/build.h"

namespace firn::engine::duck {
namespace {

using namespace std::chrono_literals;
using Stopwatch = std::chrono::steady_clock;

/// A mirror gets only a share of the budget, so that one large table does not keep out all others.
constexpr std::size_t kSharesOfBudget = 3;
/// Without a key, a mirror is read whole.
constexpr std::size_t kMostRowsWithoutKey = 4096;
constexpr std::size_t kBytesOfIndexEntry = 14;
/// A large build waits for refreshes to pause, if they do.
constexpr auto kPause = 30ms;
constexpr auto kLongestDelay = 1s;
constexpr auto kLongUnused = 10min;

std::size_t bytes_of_row(const MirrorShape& shape) {
  std::size_t bytes = (shape.keys.size() + 1) * kBytesOfIndexEntry;
  for (const auto& [field, type] : shape.fields) bytes += holds_text(type) ? 32 : 8;
  return bytes;
}

}  // namespace

void MirrorShape::add(const MirrorShape& more) {
  for (const auto& [field, type] : more.fields) fields[field] = type;
  fields[kRowIdField] = Type::counter();
  keys.insert(more.keys.begin(), more.keys.end());
}

plan::PlanRef MirrorShape::scan(const plan::TableState& state, std::optional<plan::Snapshot> except) const {
  plan::Scan node{.state = state, .except = std::move(except)};
  plan::Columns columns;
  for (const auto& [field, type] : fields) {
    node.fields.push_back(field);
    columns.push_back(plan::Column::fresh(type));
  }
  return plan::make(std::move(node), std::move(columns));
}

Mirrors::Mirrors(Database& database, const Tables& tables, Monitor& monitor, MemoryShares shares)
    : database_(database),
      tables_(tables),
      monitor_(monitor),
      shares_(shares),
      budget_(static_cast<std::size_t>(shares.mirrors())),
      builder_([this](const std::stop_token& stop) { build_all(stop); }) {}

std::unique_ptr<Mirrored> Mirrors::acquire(StorageId table) {
  const std::scoped_lock lock(mutex_);
  last_request_ = Stopwatch::now();
  const auto found = entries_.find(table);
  if (found == entries_.end() || !found->second.copy) return nullptr;
  found->second.in_use = true;
  found->second.used = last_request_;
  return std::move(found->second.copy);
}

void Mirrors::release(StorageId table, std::unique_ptr<Mirrored> copy) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(table);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.in_use = false;
  if (entry.copy || (copy && copy->shape != entry.built)) return;
  set_bytes(entry, copy ? copy->mirror.bytes() : 0);
  if (total_bytes_ > budget_) set_bytes(entry, 0);
  if (entry.bytes == 0) return;
  // The old mirror serves until the new one is ready.
  if (copy->mirror.needs_rebuild() && build_requests_.try_emplace(table, copy->snapshot).second)
    build_requested_.notify_one();
  entry.copy = std::move(copy);
}

void Mirrors::request_build(const plan::TableState& state, const MirrorShape& shape) {
  const std::scoped_lock lock(mutex_);
  last_request_ = Stopwatch::now();
  Entry& entry = entries_[state.storage];
  MirrorShape wanted = entry.shape;
  wanted.add(shape);
  if (wanted == entry.built && (entry.copy || entry.in_use)) return;
  if (last_request_ < entry.refused_until && wanted.size() >= entry.refused_size) return;
  entry.shape = std::move(wanted);
  build_requests_[state.storage] = state.snapshot;
  build_requested_.notify_one();
}

void Mirrors::forget(StorageId table) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = entries_.find(table); found != entries_.end()) set_bytes(found->second, 0);
  entries_.erase(table);
  build_requests_.erase(table);
}

void Mirrors::set_bytes(Entry& entry, std::size_t bytes) {
  total_bytes_ = total_bytes_ - std::exchange(entry.bytes, bytes) + bytes;
  if (share() != taken_from_engine_) build_requested_.notify_one();
}

/// Returns how much memory DuckDB must leave to the mirrors, in coarse steps.
std::size_t Mirrors::share() const {
  const std::size_t step = std::max<std::size_t>(budget_ / 16, 1);
  return shares_.limit == 0 ? 0 : std::min(total_bytes_, budget_) / step * step;
}

void Mirrors::build_all(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_request = [&] { return !build_requests_.empty() || share() != taken_from_engine_; };
  while (build_requested_.wait(lock, stop, has_request) && !stop.stop_requested()) {
    requested_since_ = Stopwatch::now();
    while (!build_requests_.empty() && !stop.stop_requested()) {
      const plan::TableState state{build_requests_.begin()->first, build_requests_.begin()->second};
      const MirrorShape shape = entries_[state.storage].shape;
      lock.unlock();
      std::unique_ptr<Mirrored> copy = build(state, shape, stop);
      lock.lock();
      if (build_requests_.contains(state.storage)) install(state.storage, shape, std::move(copy));
    }
    if (const std::size_t taken = share(); taken != std::exchange(taken_from_engine_, taken)) {
      lock.unlock();
      limit_engine(taken);
      lock.lock();
    }
  }
}

void Mirrors::install(StorageId table, const MirrorShape& shape, std::unique_ptr<Mirrored> copy) {
  Entry& entry = entries_[table];
  // The request stays if more fields or keys were asked for during the build.
  if (!copy || entry.shape == shape) build_requests_.erase(table);
  if (copy) {
    entry.built = shape;
  } else if (entry.built != shape) {
    // One reader that wants too much must not cost the others their mirror.
    entry.shape = entry.built;
    return;
  }
  set_bytes(entry, copy ? copy->mirror.bytes() : 0);
  entry.used = Stopwatch::now();
  entry.copy = std::move(copy);
}

std::unique_ptr<Mirrored> Mirrors::build(const plan::TableState& state, const MirrorShape& shape,
                                         const std::stop_token& stop) {
  try {
    Connection connection(database_);
    const Monitor::Scope watched(monitor_, connection, {stop});
    connection.execute("BEGIN");
    if (tables_.facts(state.storage).purged > state.snapshot.complete_through()) return nullptr;
    const auto rows = static_cast<std::size_t>(connection.number("SELECT count(*) FROM " + live_table(state.storage)));
    const bool has_key = std::ranges::any_of(shape.keys, [](const memory::KeyFields& key) { return !key.empty(); });
    const std::size_t most_bytes = budget_ / kSharesOfBudget;
    const std::size_t bytes = rows * bytes_of_row(shape);
    if (bytes > most_bytes || (!has_key && rows > kMostRowsWithoutKey) || !make_room(state.storage, bytes))
      throw OverCapacity();
    if (rows > kMostRowsWithoutKey) await_pause(stop);
    const plan::PlanRef scan = shape.scan(state);
    StringArena arena;
    const memory::RowSet row_set = collect(connection, print_plan(scan, tables_, {}), scan->columns,
                                           {most_bytes / bytes_of_row(shape), most_bytes}, arena);
    auto copy = std::make_unique<Mirrored>(Mirrored{shape, state.snapshot, {shape.fields, shape.keys, row_set.rows()}});
    copy->mirror.insert({row_set, scan->columns, std::get<plan::Scan>(scan->node).fields});
    return copy;
  } catch (const std::exception&) {
    // The table is too large, or was dropped meanwhile. Refreshes do without its mirror.
    const std::scoped_lock lock(mutex_);
    if (const auto found = entries_.find(state.storage); found != entries_.end()) {
      found->second.refused_until = Stopwatch::now() + kLongUnused;
      found->second.refused_size = shape.size();
    }
    return nullptr;
  }
}

void Mirrors::await_pause(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const Time last = requested_since_ + kLongestDelay;
  while (!stop.stop_requested() && Stopwatch::now() < std::min(last, last_request_ + kPause))
    build_requested_.wait_until(lock, stop, std::min(last, last_request_ + kPause), [] { return false; });
}

bool Mirrors::make_room(StorageId table, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto fits = [&] {
    const auto own = entries_.find(table);
    return total_bytes_ - (own == entries_.end() ? 0 : own->second.bytes) + bytes <= budget_;
  };
  if (fits()) return true;
  for (auto& [id, entry] : entries_) {
    if (!entry.copy || build_requests_.contains(id) || Stopwatch::now() < entry.used + kLongUnused) continue;
    set_bytes(entry, 0);
    entry = {};
  }
  return fits();
}

void Mirrors::limit_engine(std::size_t taken) {
  try {
    Connection(database_).execute(
        fmt::format("SET memory_limit = '{}B'", shares_.engine() - static_cast<std::int64_t>(taken)));
  } catch (const std::exception&) {
    // Running statements hold more than the new limit just now. The next change of size tries again.
    return;
  }
}

}  // namespace firn::engine::duck
