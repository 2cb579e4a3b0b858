#include "runtime/indexes/index.h"

#include <algorithm>
#include <functional>

#include "base/uuid.h"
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

Index::Index(IndexRun base, const engine::ColumnStore& store, Capacity capacity)
    : store_(store),
      capacity_(capacity),
      layers_(std::move(base)),
      snapshot_(layers_.base().state().snapshot),
      bytes_(layers_.heap_bytes()) {}

plan::TableState Index::state() {
  const std::scoped_lock lock(mutex_);
  return {base().state().storage, snapshot_};
}

std::optional<Index::Difference> Index::recent_difference(TableReader& reader, const plan::Snapshot& to) const {
  const StorageId table = base().state().storage;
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
  const plan::PlanRef removed = IndexShape().scan({table, snapshot_}, to);
  return Difference{versions_in(*writes, std::get<plan::Scan>(removed->node), removed->columns),
                    versions_in(*writes, node, added->columns)};
}

Index::Difference Index::stored_difference(TableReader& reader, const plan::Snapshot& to) const {
  const StorageId table = base().state().storage;
  // Whatever is purged after the column store's transaction has begun is still there for it.
  reader.bulk();
  if (store_.purged_through(table) > snapshot_.complete_through()) throw StaleIndex();
  const plan::PlanRef removed = IndexShape().scan({table, snapshot_}, to);
  return {reader.fetch(removed, capacity_), reader.fetch(shape().scan({table, to}, snapshot_), capacity_)};
}

void Index::apply(const Difference& difference, plan::Snapshot to) {
  // The index stays marked if it runs out of memory half way.
  is_stale_ = true;
  const std::vector<ColumnVectorRef>& removed = difference.removed.columns;
  layers_.remove(removed[IndexShape::kIdColumn]->words(), removed[IndexShape::kStampColumn]->words());
  layers_.add(difference.added);
  snapshot_ = std::move(to);
  is_stale_ = false;
  note_size();
}

void Index::note_size() {
  bytes_ = layers_.heap_bytes();
  later_rows_ = layers_.later_rows();
}

void Index::merge_runs(const std::filesystem::path& folder, std::size_t buffer_bytes) {
  std::unique_lock lock(mutex_);
  const std::vector<Layers::Layer> merged = layers_.begin_merge();
  if (merged.empty()) return;
  lock.unlock();
  std::optional<IndexRun> run;
  try {
    RunBuilder builder({}, shape(), folder / random_uuid(), buffer_bytes);
    for (const Layers::Layer& layer : merged)
      layer.run->read_all(layer.gone, std::bind_front(&RunBuilder::add, &builder));
    run = builder.finish();
    // The mapping keeps a removed file's contents.
    if (!run->file().empty()) std::filesystem::remove(run->file());
  } catch (const std::exception&) {
    run.reset();
  }
  lock.lock();
  layers_.finish_merge(merged, std::move(run));
  note_size();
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
  is_stale_ = is_stale_ || has_any(base().state().snapshot);
  plan::Snapshot to = plan::without(snapshot_, stamps);
  const std::optional<Difference> difference = is_stale_ ? std::nullopt : recent_difference(reader, to);
  is_stale_ = !difference;
  if (!difference) throw StaleIndex();
  apply(*difference, std::move(to));
}

std::optional<RowBlock> Index::find(TableReader& reader, const plan::Scan& scan, const WantedRows& wanted,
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
  if (const auto* words = std::get_if<WantedWords>(&wanted))
    return find_words(reader, scan, *words, correction, most_rows);
  return find_spans(reader, scan, std::get<WantedSpans>(wanted), correction, most_rows);
}

RowBlock Index::find_spans(TableReader& reader, const plan::Scan& scan, const WantedSpans& wanted,
                           const std::optional<Difference>& correction, std::size_t most_rows) {
  RecentRows added(shape());
  Walk walk{.parts = layers_.sorted(reader.owners(), reader.arena()), .most_rows = most_rows};
  for (const FieldId field : scan.fields) {
    walk.columns.push_back(shape().column_of(field));
    walk.types.push_back(shape().fields.at(field));
  }
  const std::size_t own_parts = walk.parts.size();
  IdSet removed;
  if (correction) {
    removed.insert(correction->removed.columns[IndexShape::kIdColumn]->words());
    StringArena sort_keys;
    added.insert(shape().with_sort_keys(correction->added, sort_keys), shape().words_of(correction->added));
    walk.parts.push_back(added.sorted(reader.arena()));
  }
  if (correction || scan.written_in) {
    walk.is_visible = [&, set = IdSet::Reader(removed)](std::size_t part, std::int64_t position) mutable {
      const SortedRows& rows = *walk.parts[part];
      return (part == own_parts || !set.contains(rows.word(IndexShape::kIdColumn, position))) &&
             (!scan.written_in || scan.written_in->contains(rows.word(IndexShape::kStampColumn, position)));
    };
  }
  return walk.find(wanted);
}

RowBlock Index::find_words(TableReader& reader, const plan::Scan& scan, const WantedWords& wanted,
                           const std::optional<Difference>& correction, std::size_t most_rows) {
  // The scan's columns are followed by the stamp and the row id, if they are needed to choose rows.
  WordSearch search{.most_rows = most_rows};
  std::vector<std::size_t>& columns = search.columns;
  for (const FieldId field : scan.fields) columns.push_back(shape().column_of(field));
  if (scan.written_in) columns.push_back(IndexShape::kStampColumn);
  if (correction) columns.push_back(IndexShape::kIdColumn);
  if (wanted.one_serves && !correction) search.one_per_key = shape().column_of(field_of(shape().key.equal[0]).value());
  std::vector<RowBlock> parts = layers_.find(wanted.words, search, scan.written_in, reader.owners(), reader.arena());

  if (correction) {
    IdSet removed;
    removed.insert(correction->removed.columns[IndexShape::kIdColumn]->words());
    for (RowBlock& part : parts) {
      part = where(part, part.columns.back()->words(),
                   [set = IdSet::Reader(removed)](std::int64_t id) mutable { return !set.contains(id); });
    }
    RowBlock added{correction->added.rows};
    for (const std::size_t column : columns) added.columns.push_back(correction->added.columns[column]);
    parts.push_back(where(added, shape().words_of(correction->added),
                          [&](std::int64_t word) { return std::ranges::binary_search(wanted.words, word); }));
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
