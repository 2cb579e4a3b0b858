#include "runtime/indexes/index.h"

#include <algorithm>

#include "plan/build.h"

namespace firn::runtime {
namespace {

/// Returns the rows for which `test` is true.
template <class Test>
RowBlock where(RowBlock block, const Words& values, Test test) {
  Rows kept(values.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < values.size(); ++row) {
    kept[count] = row;
    count += test(values[row]) ? 1 : 0;
  }
  kept.resize(count);
  return count == block.rows ? std::move(block) : gather(block, kept);
}

}  // namespace

Index::Index(IndexBase base, const engine::ColumnStore& store, Capacity capacity)
    : base_(std::move(base)),
      store_(store),
      capacity_(capacity),
      snapshot_(base_.state().snapshot),
      recent_(shape().types()),
      bytes_(base_.heap_bytes()) {}

plan::TableState Index::state() {
  const std::scoped_lock lock(mutex_);
  return {base_.state().storage, snapshot_};
}

std::optional<Index::Difference> Index::recent_difference(TableReader& reader, const plan::Snapshot& to) const {
  const StorageId table = base_.state().storage;
  const plan::PlanRef added = shape().scan({table, to}, snapshot_);
  const auto& node = std::get<plan::Scan>(added->node);
  const std::optional<Writes> writes = reader.recent_writes(node);
  if (!writes) return std::nullopt;
  // A write knows nothing of a dropped field, whose old values a reader of an earlier snapshot may want.
  const auto has_all_fields = [&](const WriteRef& write) {
    return std::ranges::all_of(node.fields, [&](FieldId field) {
      return field <= kRowIdField || std::ranges::count(write->layout, field, &engine::StoredField::id) > 0;
    });
  };
  if (!std::ranges::all_of(*writes, has_all_fields)) throw StaleIndex();
  const plan::Scan removed{.fields = {kRowIdField}, .state = plan::TableState{table, snapshot_}, .except = to};
  return Difference{versions_in(*writes, removed, {{{}, Type::counter()}}).columns.front(),
                    versions_in(*writes, node, added->columns)};
}

Index::Difference Index::stored_difference(TableReader& reader, const plan::Snapshot& to) const {
  const StorageId table = base_.state().storage;
  // Whatever is purged after the column store's transaction has begun is still there for it.
  reader.bulk();
  if (store_.purged_through(table) > snapshot_.complete_through()) throw StaleIndex();
  const plan::PlanRef removed = IndexShape().scan({table, snapshot_}, to);
  return {reader.fetch(removed, capacity_).columns[IndexShape::kIdColumn],
          reader.fetch(shape().scan({table, to}, snapshot_), capacity_)};
}

void Index::apply(const Difference& difference, plan::Snapshot to) {
  // The index stays marked if it runs out of memory half way.
  is_stale_ = true;
  if (base_.rows() > 0) gone_.insert(difference.removed->words());
  recent_.remove(difference.removed->words());
  if (difference.added.rows > 0) recent_.insert(difference.added, shape().words_of(difference.added));
  snapshot_ = std::move(to);
  is_stale_ = false;
  bytes_ = base_.heap_bytes() + gone_.bytes() + recent_.bytes();
  recent_rows_ = recent_.rows();
}

void Index::move_forward(TableReader& reader, const plan::Snapshot& snapshot) {
  if (is_stale_) throw StaleIndex();
  if (plan::includes(snapshot_, snapshot)) return;
  plan::Snapshot to = plan::united(snapshot_, snapshot);
  try {
    const std::optional<Difference> recent = recent_difference(reader, to);
    const Difference difference = recent ? *recent : stored_difference(reader, to);
    apply(difference, std::move(to));
  } catch (const OverCapacity&) {
    is_stale_ = true;
    throw;
  }
}

void Index::advance(TableReader& reader, const plan::Snapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  move_forward(reader, snapshot);
}

void Index::undo(TableReader& reader, const std::vector<Stamp>& stamps) {
  const auto has_any = [&](const plan::Snapshot& snapshot) {
    return std::ranges::any_of(stamps, [&](Stamp stamp) { return snapshot.contains(stamp); });
  };
  const std::scoped_lock lock(mutex_);
  if (!has_any(snapshot_)) return;
  // The base's file would outlast the correction.
  is_stale_ = is_stale_ || has_any(base_.state().snapshot);
  plan::Snapshot to = plan::without(snapshot_, stamps);
  const std::optional<Difference> difference = is_stale_ ? std::nullopt : recent_difference(reader, to);
  is_stale_ = !difference;
  if (!difference) throw StaleIndex();
  apply(*difference, std::move(to));
}

std::optional<RowBlock> Index::find(TableReader& reader, const plan::Scan& scan, const Words& words,
                                    std::size_t most_rows) {
  const plan::TableState& state = scan.state.value();
  const std::scoped_lock lock(mutex_);
  // The reader's own writes may yet fail, and nobody else can read them.
  move_forward(reader, reader.without_own(state));
  std::optional<Difference> correction;
  if (!plan::includes(state.snapshot, snapshot_) || !plan::includes(snapshot_, state.snapshot)) {
    correction = recent_difference(reader, state.snapshot);
    if (!correction) return std::nullopt;
  }

  // The scan's columns are followed by the stamp and the row id, if they are needed to choose rows.
  std::vector<std::size_t> columns;
  for (const FieldId field : scan.fields) columns.push_back(shape().column_of(field));
  if (scan.written_in) columns.push_back(IndexShape::kStampColumn);
  if (correction) columns.push_back(IndexShape::kIdColumn);
  std::vector<RowBlock> parts;
  base_.find(words, gone_, columns, most_rows, parts);
  reader.keep(base_.owner());
  parts.push_back(recent_.find(words, columns, reader.arena()));
  std::erase_if(parts, [](const RowBlock& part) { return part.rows == 0; });

  if (correction) {
    IdSet removed;
    removed.insert(correction->removed->words());
    for (RowBlock& part : parts) {
      part = where(part, part.columns.back()->words(),
                   [set = IdSet::Reader(removed)](std::int64_t id) mutable { return !set.contains(id); });
    }
    RowBlock added{correction->added.rows};
    for (const std::size_t column : columns) added.columns.push_back(correction->added.columns[column]);
    parts.push_back(where(added, shape().words_of(correction->added),
                          [&](std::int64_t word) { return std::ranges::binary_search(words, word); }));
  }
  for (RowBlock& part : parts) {
    const ColumnVectorRef stamps = scan.written_in ? part.columns[scan.fields.size()] : nullptr;
    part.columns.resize(scan.fields.size());
    if (stamps) part = where(part, stamps->words(), [&](Stamp stamp) { return scan.written_in->contains(stamp); });
  }
  std::vector<Type> types;
  for (const FieldId field : scan.fields) types.push_back(shape().fields.at(field));
  return concatenated(parts, types);
}

}  // namespace firn::runtime
