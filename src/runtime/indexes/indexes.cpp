#include "runtime/indexes/indexes.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "base/thread_priority.h"
#include "base/uuid.h"

namespace firn::runtime {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Stopwatch = std::chrono::steady_clock;

/// A record of this kind has the name of an index's file as its key.
constexpr const char* kIndexRecord = "index";
constexpr auto kLongestUnused = 48h;
constexpr auto kPauseAfterFailure = 1min;
/// An index with fewer rows outside its base is never built again for their sake.
constexpr std::size_t kFewestToRebuild = 200'000;

void remove_file(const fs::path& path) {
  std::error_code removed_at_next_opening;
  fs::remove(path, removed_at_next_opening);
}

}  // namespace

Indexes::Indexes(const Tiers& tiers, const fs::path& directory, Budgets budgets)
    : tiers_(tiers),
      folder_(directory.empty() ? fs::temp_directory_path() : directory / "indexes"),
      keeps_files_(!directory.empty()),
      budgets_(budgets),
      builder_([this](const std::stop_token& stop) { run_builds(stop); }) {}

Stamp Indexes::open(const std::map<StorageId, Stamp>& purged) {
  Stamp highest = 0;
  if (!keeps_files_) return highest;
  const std::scoped_lock lock(mutex_);
  std::set<fs::path> kept;
  log::Records removals;
  for (const log::Record& record : tiers_.logged.records(kIndexRecord)) {
    try {
      IndexRun base = IndexRun::open(folder_ / record.key);
      const auto table = purged.find(base.state().storage);
      if (table == purged.end() || table->second > base.state().snapshot.complete_through()) throw StaleIndex();
      kept.insert(base.file());
      highest = std::max(highest, base.state().snapshot.highest);
      Slot& slot = slots_[{table->first, base.shape().name}];
      slot = {std::make_shared<Index>(std::move(base), tiers_.store, budgets_.capacity()), Stopwatch::now()};
    } catch (const std::exception&) {
      // It is built again when it is next missed.
      removals.push_back({kIndexRecord, record.key});
    }
  }
  if (!removals.empty()) tiers_.logged.defer(std::move(removals));
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, no_folder)) {
    if (!kept.contains(entry.path())) remove_file(entry.path());
  }
  return highest;
}

void Indexes::close() {
  builder_ = {};
  const std::scoped_lock lock(mutex_);
  slots_.clear();
}

std::vector<Indexes::IndexRef> Indexes::indexes_of(StorageId table) const {
  const std::scoped_lock lock(mutex_);
  std::vector<IndexRef> found;
  for (auto slot = slots_.lower_bound({table, {}}); slot != slots_.end() && slot->first.first == table; ++slot) {
    if (slot->second.index) found.push_back(slot->second.index);
  }
  return found;
}

void Indexes::replace(Slot& slot, IndexRef index) {
  log::Records records;
  if (slot.index && !slot.index->base().file().empty()) {
    records.push_back({kIndexRecord, slot.index->base().file().filename()});
    remove_file(slot.index->base().file());
  }
  const bool outlasts = keeps_files_ && index && !index->shape().key.is_computed();
  if (outlasts && !index->base().file().empty()) records.push_back({kIndexRecord, index->base().file().filename(), ""});
  if (keeps_files_ && !records.empty()) tiers_.logged.defer(std::move(records));
  // The mapping keeps a removed file's contents.
  if (index && !outlasts) remove_file(index->base().file());
  slot.index = std::move(index);
  slot.used = Stopwatch::now();
  slot.misses = 0;
}

void Indexes::discard(const IndexRef& index) {
  const std::scoped_lock lock(mutex_);
  const auto slot = slots_.find({index->base().state().storage, index->shape().name});
  if (slot != slots_.end() && slot->second.index == index) replace(slot->second, nullptr);
}

bool Indexes::has(StorageId table, const IndexShape& shape) const {
  const std::scoped_lock lock(mutex_);
  const auto slot = slots_.find({table, shape.name});
  return slot != slots_.end() && slot->second.index && slot->second.index->shape().covers(shape);
}

std::optional<RowBlock> Indexes::find(TableReader& reader, const plan::Scan& scan, const IndexShape& shape,
                                      const WantedRows& wanted, std::size_t most_rows) {
  std::unique_lock lock(mutex_);
  const auto slot = slots_.find({scan.state.value().storage, shape.name});
  if (slot == slots_.end() || !slot->second.index || !slot->second.index->shape().covers(shape)) return std::nullopt;
  const IndexRef index = slot->second.index;
  slot->second.used = Stopwatch::now();
  lock.unlock();
  try {
    return index->find(reader, scan, wanted, most_rows);
  } catch (const Declined&) {
    discard(index);
  } catch (const StaleIndex&) {
    discard(index);
  } catch (const DamagedIndex&) {
    discard(index);
  }
  return std::nullopt;
}

Indexes::IndexRef Indexes::scan_into_index(TableReader& reader, const Wanted& wanted) const {
  engine::BulkTransaction& bulk = reader.bulk();
  if (tiers_.store.purged_through(wanted.state.storage) > wanted.state.snapshot.complete_through()) throw StaleIndex();
  RunBuilder builder(wanted.state, wanted.shape, folder_ / (random_uuid() + ".index"), budgets_.sorting());
  std::atomic<bool> is_declined{false};
  bulk.collect(wanted.shape.scan(wanted.state), [&](std::vector<ColumnVector> columns, std::size_t rows) {
    try {
      if (!is_declined) builder.add(std::move(columns), rows);
    } catch (const Declined&) {
      is_declined = true;  // To throw here would end the reader's transaction.
    }
  });
  if (is_declined) return nullptr;
  return std::make_shared<Index>(builder.finish(), tiers_.store, budgets_.capacity());
}

void Indexes::build(TableReader& reader, const plan::TableState& state, IndexShape shape) {
  std::unique_lock lock(mutex_);
  const Key key{state.storage, shape.name};
  if (Stopwatch::now() < slots_[key].refused_until) return;
  if (const IndexRef& old = slots_[key].index) shape.add(old->shape());
  lock.unlock();
  IndexRef index = scan_into_index(reader, {{state.storage, reader.without_own(state)}, std::move(shape)});
  lock.lock();
  if (!index) slots_[key].refused_until = Stopwatch::now() + kPauseAfterFailure;
  replace(slots_[key], std::move(index));
}

void Indexes::request(Slot& slot, Wanted wanted) {
  if (Stopwatch::now() < slot.refused_until) return;
  if (building_ && building_->state.storage == wanted.state.storage && building_->shape.name == wanted.shape.name) {
    if (building_->shape.covers(wanted.shape)) return;
    wanted.shape.add(building_->shape);
  }
  if (slot.index) wanted.shape.add(slot.index->shape());
  if (slot.wanted) {
    wanted.shape.add(slot.wanted->shape);
  } else {
    queue_.emplace_back(wanted.state.storage, wanted.shape.name);
  }
  slot.wanted = std::move(wanted);
  changed_.notify_all();
}

void Indexes::note_miss(const plan::TableState& state, const IndexShape& shape, int patience) {
  const std::scoped_lock lock(mutex_);
  Slot& slot = slots_[{state.storage, shape.name}];
  // An index that has the fields was missed only because the reader is far behind it.
  if (slot.index && slot.index->shape().covers(shape)) return;
  if (++slot.misses >= patience) request(slot, {state, shape});
}

void Indexes::anticipate(const plan::TableState& state, const IndexShape& shape) {
  const std::scoped_lock lock(mutex_);
  const auto [slot, is_new] = slots_.try_emplace({state.storage, shape.name});
  if (is_new) request(slot->second, {state, shape});
}

void Indexes::note_unselective(StorageId table, const IndexShape& shape) {
  const std::scoped_lock lock(mutex_);
  slots_[{table, shape.name}].unselective_until = Stopwatch::now() + kPauseAfterFailure;
}

bool Indexes::is_unselective(StorageId table, const IndexShape& shape) const {
  const std::scoped_lock lock(mutex_);
  const auto slot = slots_.find({table, shape.name});
  return slot != slots_.end() && Stopwatch::now() < slot->second.unselective_until;
}

void Indexes::await_builds(const Watch& watch, Time deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, watch.stop, deadline, [&] { return queue_.empty() && !building_; });
  if (watch.stop.stop_requested()) throw cancelled_error();
}

void Indexes::run_builds(const std::stop_token& stop) {
  lower_thread_priority();
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
    const Key key = std::move(queue_.front());
    queue_.pop_front();
    const Wanted wanted = building_.emplace(std::exchange(slots_[key].wanted, std::nullopt).value());
    std::stop_source cancel = stop_build_ = {};
    lock.unlock();
    IndexRef index;
    bool has_failed = false;
    try {
      const std::stop_callback on_closing(stop, [&] { cancel.request_stop(); });
      TableReader reader(tiers_, {cancel.get_token()});
      index = scan_into_index(reader, wanted);
      has_failed = !index;
    } catch (const std::exception& failure) {
      // A request that is stale has only waited too long. The next miss brings a later snapshot.
      has_failed = dynamic_cast<const StaleIndex*>(&failure) == nullptr;
    }
    lock.lock();
    if (cancel.stop_requested()) {
      if (index) remove_file(index->base().file());
    } else if (index) {
      replace(slots_[key], std::move(index));
    } else if (has_failed) {
      slots_[key].refused_until = Stopwatch::now() + kPauseAfterFailure;
    }
    building_.reset();
    changed_.notify_all();
  }
}

void Indexes::advance_through(StorageId table, Stamp stamp) {
  for (const IndexRef& index : indexes_of(table)) {
    try {
      TableReader reader(tiers_, {});
      index->advance(reader, {stamp});
    } catch (const std::exception&) {
      discard(index);
    }
  }
}

void Indexes::undo(const Undo& undo) {
  {
    const std::scoped_lock lock(mutex_);
    const auto is_read = [&](Stamp stamp) { return building_->state.snapshot.contains(stamp); };
    if (building_ && building_->state.storage == undo.table && std::ranges::any_of(undo.stamps, is_read))
      stop_build_.request_stop();
    for (const Key& key : queue_) {
      plan::Snapshot& snapshot = slots_[key].wanted.value().state.snapshot;
      if (key.first == undo.table) snapshot = plan::without(snapshot, undo.stamps);
    }
  }
  for (const IndexRef& index : indexes_of(undo.table)) {
    try {
      TableReader reader(tiers_, {});
      index->undo(reader, undo.stamps);
    } catch (const std::exception&) {
      discard(index);
    }
  }
}

void Indexes::forget(StorageId table) {
  const std::scoped_lock lock(mutex_);
  if (building_ && building_->state.storage == table) stop_build_.request_stop();
  std::erase_if(queue_, [&](const Key& key) { return key.first == table; });
  for (auto slot = slots_.lower_bound({table, {}}); slot != slots_.end() && slot->first.first == table;) {
    replace(slot->second, nullptr);
    slot = slots_.erase(slot);
  }
  changed_.notify_all();
}

std::size_t Indexes::bytes() const {
  const std::scoped_lock lock(mutex_);
  std::size_t total = 0;
  for (const auto& [key, slot] : slots_) total += slot.index ? slot.index->bytes() : 0;
  return total;
}

void Indexes::merge_runs() {
  std::vector<IndexRef> grown;
  std::unique_lock lock(mutex_);
  for (const auto& [key, slot] : slots_) {
    if (slot.index && slot.index->later_rows() > 0) grown.push_back(slot.index);
  }
  lock.unlock();
  for (const IndexRef& index : grown) index->merge_runs(folder_, budgets_.sorting());
}

void Indexes::maintain() {
  merge_runs();
  std::size_t total = bytes();
  const bool is_tight = total > budgets_.indexes() / 2;
  std::vector<IndexRef> grown;
  std::unique_lock lock(mutex_);
  const Time unused_since = Stopwatch::now() - kLongestUnused;
  std::vector<Slot*> held;
  for (auto& [key, slot] : slots_) {
    if (slot.index && slot.used < unused_since) replace(slot, nullptr);
    if (!slot.index) continue;
    if (total > budgets_.indexes()) held.push_back(&slot);
    const std::size_t recent = slot.index->later_rows();
    const bool has_grown = recent > kFewestToRebuild && recent > slot.index->base().rows() / 2;
    if (!slot.wanted && (has_grown || (is_tight && recent > 0 && slot.index->bytes() > total / 4)))
      grown.push_back(slot.index);
  }
  std::ranges::sort(held, {}, &Slot::used);
  for (auto slot = held.begin(); slot != held.end() && total > budgets_.indexes(); ++slot) {
    total -= std::min(total, (*slot)->index->bytes());
    replace(**slot, nullptr);
  }
  lock.unlock();
  for (const IndexRef& index : grown) {
    const plan::TableState state = index->state();
    const std::scoped_lock again(mutex_);
    const auto slot = slots_.find({state.storage, index->shape().name});
    if (slot != slots_.end() && slot->second.index == index) request(slot->second, {state, index->shape()});
  }
}

}  // namespace firn::runtime
