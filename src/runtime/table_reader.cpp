#include "runtime/table_reader.h"

#include <algorithm>
#include <functional>
#include <mutex>

#include "columns/column_batch.h"
#include "runtime/operators/vector_operations.h"

namespace firn::runtime {
namespace {

void sort_by_stamp(Writes& writes) {
  const auto stamp_of = [](const WriteRef& write) { return write->stamp; };
  if (!std::ranges::is_sorted(writes, {}, stamp_of)) std::ranges::sort(writes, {}, stamp_of);
}

bool is_seen_by(const plan::Scan& scan, Stamp stamp) {
  return scan.state.value().snapshot.contains(stamp) || (scan.except && scan.except->contains(stamp));
}

RowBlock block_of(std::vector<ColumnVector> columns, std::size_t rows) {
  RowBlock block{rows};
  block.columns.reserve(columns.size());
  for (ColumnVector& column : columns) block.columns.push_back(share(std::move(column)));
  return block;
}

}  // namespace

void TableReader::add_own_write(const WriteRef& write) {
  own_writes_.push_back(write);
  own_stamps_[write->table].push_back(write->stamp);
}

void TableReader::add_own_bulk_write(StorageId table, Stamp stamp) {
  tiers_.recent.note_bulk_write(table, stamp);
  own_stamps_[table].push_back(stamp);
}

plan::Snapshot TableReader::without_own(const plan::TableState& state) const {
  const auto own = own_stamps_.find(state.storage);
  return own == own_stamps_.end() ? state.snapshot : plan::without(state.snapshot, own->second);
}

std::optional<Writes> TableReader::recent_writes(const plan::Scan& scan) {
  const auto& [table, snapshot] = scan.state.value();
  const plan::Snapshot& other = scan.except.value();
  std::optional<Writes> writes = tiers_.recent.between(table, snapshot, other);
  if (!writes) return std::nullopt;
  owners_.insert(owners_.end(), writes->begin(), writes->end());
  for (const WriteRef& write : own_writes_) {
    if (write->table == table && snapshot.contains(write->stamp) != other.contains(write->stamp))
      writes->push_back(write);
  }
  sort_by_stamp(*writes);
  return writes;
}

// The view is taken first. A merge that commits between the two steps is then the only way for them to overlap.
void TableReader::begin_view(const std::function<void()>& begin) {
  LoggedChanges::View view = tiers_.logged.view();
  begin();
  if (!view.frames.empty() && (view.merge_steps % 2 != 0 || tiers_.logged.merge_steps() != view.merge_steps)) {
    const log::Position merged = bulk_->merged_position();
    std::erase_if(view.frames, [&](const auto& frame) { return frame->position <= merged; });
  }
  unmerged_ = std::move(view.frames);
}

engine::BulkTransaction& TableReader::bulk() {
  if (!bulk_)
    begin_view([&] { bulk_ = tiers_.store.begin(watch_, hints_, std::bind_front(&TableReader::overlay_for, this)); });
  return *bulk_;
}

void TableReader::renew_bulk() {
  if (bulk_) begin_view([&] { bulk_->renew(); });
}

bool TableReader::has_unmerged(StorageId table) const {
  const auto changes_rows = [&](const Entry& entry) {
    return table_of(entry) == table && !std::holds_alternative<Purge>(entry);
  };
  const LoggedFrames frames = bulk_ ? unmerged_ : tiers_.logged.view().frames;
  return std::ranges::any_of(frames,
                             [&](const auto& frame) { return std::ranges::any_of(frame->entries, changes_rows); });
}

engine::Overlay TableReader::overlay_for(const plan::Plan& scan) {
  const auto& node = std::get<plan::Scan>(scan.node);
  const StorageId table = node.state.value().storage;
  engine::Overlay overlay;
  Writes writes = own_writes_;
  for (const auto& frame : unmerged_) {
    for (const Entry& entry : frame->entries) {
      if (table_of(entry) != table) continue;
      if (const auto* write = std::get_if<WriteRef>(&entry)) writes.push_back(*write);
      if (const auto* undo = std::get_if<Undo>(&entry))
        std::ranges::copy(undo->stamps, std::back_inserter(overlay.undone));
    }
  }
  std::ranges::sort(overlay.undone);
  // A write that is undone before its merge never reaches the column store, which then need not hear of it.
  std::vector<Stamp> never_stored;
  std::erase_if(writes, [&](const WriteRef& write) {
    const bool is_undone = write->table == table && std::ranges::binary_search(overlay.undone, write->stamp);
    if (is_undone) never_stored.push_back(write->stamp);
    return is_undone || write->table != table || !is_seen_by(node, write->stamp);
  });
  std::ranges::sort(never_stored);
  std::erase_if(overlay.undone, [&](Stamp stamp) { return std::ranges::binary_search(never_stored, stamp); });
  if (writes.empty()) return overlay;

  has_read_unmerged_ = true;
  sort_by_stamp(writes);
  overlay.rows = versions_in(writes, node, scan.columns);
  auto removed = std::make_shared<IdSet>();
  std::size_t rows = 0;
  for (const WriteRef& write : writes) {
    rows += write->removed.rows + write->added.rows;
    if (write->removed.rows > 0 && node.state.value().snapshot.contains(write->stamp))
      removed->insert(write->removed.columns[0]->words());
  }
  tiers_.logged.note_read(rows);
  if (!removed->is_empty()) overlay.removed = std::move(removed);
  return overlay;
}

RowBlock TableReader::fetch(const plan::PlanRef& plan, Capacity capacity) {
  ++fetches_;
  std::mutex mutex;
  std::vector<RowBlock> pieces;
  Capacity used;
  bulk().collect(plan, [&](std::vector<ColumnVector> columns, std::size_t rows) {
    const std::scoped_lock lock(mutex);
    const std::size_t kept_before = arena_.used_bytes();
    for (ColumnVector& column : columns) {
      used.bytes += column.bytes();
      if (auto* texts = std::get_if<Strings>(&column.values)) {
        for (StringRef& text : *texts) text = text.is_inline() ? text : arena_.keep(text);
      }
    }
    used = {used.rows + rows, used.bytes + arena_.used_bytes() - kept_before};
    if (used.rows > capacity.rows || used.bytes > capacity.bytes) throw OverCapacity();
    pieces.push_back(block_of(std::move(columns), rows));
  });
  std::vector<Type> types;
  for (const plan::Column& column : plan->columns) types.push_back(column.type);
  return concatenated(pieces, types);
}

RowBlock TableReader::fetch_in_order(const plan::PlanRef& plan, Capacity capacity) {
  const auto batch = std::make_shared<ColumnBatch>();
  bulk().stream(plan, *batch, [&](const ColumnBatch& so_far) {
    if (so_far.rows() > capacity.rows || so_far.bytes() > capacity.bytes) throw OverCapacity();
  });
  keep(batch);
  const std::size_t rows = batch->rows();
  return block_of(std::move(batch->columns), rows);
}

}  // namespace firn::runtime
