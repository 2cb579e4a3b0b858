#include "runtime/indexes/layers.h"

#include <algorithm>
#include <span>
#include <utility>

namespace firn::runtime {
namespace {

/// So many rows are packed sooner than they are hashed, and then take a fifth of the room.
constexpr std::size_t kFewestRowsOfRun = 32'768;
constexpr std::size_t kFewestLayersToMerge = 4;

Words ids_written_between(const Words& ids, const Words& stamps, Stamp oldest, Stamp newest) {
  Words chosen(ids.size());
  std::size_t count = 0;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    chosen[count] = ids[row];
    count += stamps[row] >= oldest && stamps[row] <= newest ? 1 : 0;
  }
  chosen.resize(count);
  return chosen;
}

}  // namespace

Layers::Layers(IndexRun base) : recent_(base.shape()) {
  const Stamp newest = base.state().snapshot.highest;
  base_ = layers_.emplace_back(Layer{std::make_shared<IndexRun>(std::move(base)), 0, newest}).run;
}

std::size_t Layers::later_rows() const {
  std::size_t rows = recent_.rows();
  for (const Layer& layer : std::span(layers_).subspan(1)) rows += layer.run->rows();
  return rows;
}

std::size_t Layers::heap_bytes() const {
  std::size_t bytes = recent_.bytes();
  for (const Layer& layer : layers_) bytes += layer.run->heap_bytes() + layer.gone.bytes();
  return bytes;
}

// A row has one version at a time, so an id may be listed beside any run that is there when the row is removed.
void Layers::remove(const Words& ids, const Words& stamps) {
  if (ids.empty()) return;
  for (Layer& layer : layers_) {
    if (layer.run->rows() > 0) layer.gone.insert(ids_written_between(ids, stamps, layer.oldest, layer.newest));
  }
  if (gone_meanwhile_) gone_meanwhile_->insert(ids);
  recent_.remove(ids);
}

void Layers::add_run(const RowBlock& rows) {
  const auto [oldest, newest] = std::ranges::minmax(rows.columns[IndexShape::kStampColumn]->words());
  layers_.push_back({std::make_shared<IndexRun>(IndexRun::pack({}, base_->shape(), rows)), oldest, newest});
}

void Layers::add(const RowBlock& scanned) {
  StringArena sort_keys;
  const RowBlock rows = base_->shape().with_sort_keys(base_->shape().admitted(scanned), sort_keys);
  if (rows.rows >= kFewestRowsOfRun) return add_run(rows);
  if (rows.rows > 0) recent_.insert(rows, base_->shape().words_of(rows));
  if (recent_.rows() < 4 * kFewestRowsOfRun) return;
  add_run(recent_.all());
  recent_ = RecentRows(base_->shape());
}

std::vector<RowBlock> Layers::find(const Words& words, const WordSearch& search,
                                   const std::optional<plan::Snapshot>& written_in,
                                   std::vector<std::shared_ptr<const void>>& owners, StringArena& arena) {
  std::vector<RowBlock> parts;
  for (const Layer& layer : layers_) {
    if (written_in && layer.oldest > written_in->highest) continue;
    WordSearch own = search;
    // A key's first row might be one that the reader then drops.
    if (written_in && layer.newest > written_in->complete_through()) own.one_per_key.reset();
    layer.run->find(words, layer.gone, own, parts);
    owners.push_back(layer.run->owner());
  }
  parts.push_back(recent_.find(words, search.columns, arena));
  std::erase_if(parts, [](const RowBlock& part) { return part.rows == 0; });
  return parts;
}

SortedParts Layers::sorted(std::vector<std::shared_ptr<const void>>& owners, StringArena& arena) {
  SortedParts parts;
  for (const Layer& layer : layers_) {
    layer.run->add_sorted_rows(layer.gone, parts);
    owners.push_back(layer.run->owner());
  }
  parts.push_back(recent_.sorted(arena));
  return parts;
}

// A layer joins the merge unless it is over twice as large as all after it, so a row is merged a logarithmic number of
// times.
std::vector<Layers::Layer> Layers::begin_merge() {
  auto first = layers_.end();
  for (std::size_t rows = 0; first - 1 != layers_.begin() && (rows == 0 || first[-1].run->rows() <= 2 * rows);)
    rows += (--first)->run->rows();
  if (gone_meanwhile_ || std::cmp_less(layers_.end() - first, kFewestLayersToMerge)) return {};
  gone_meanwhile_.emplace();
  return {first, layers_.end()};
}

void Layers::finish_merge(const std::vector<Layer>& merged, std::optional<IndexRun> run) {
  IdSet gone = std::exchange(gone_meanwhile_, std::nullopt).value();
  if (!run) return;
  const auto first = std::ranges::find(layers_, merged.front().run, &Layer::run);
  first->run = std::make_shared<IndexRun>(*std::move(run));
  first->gone = std::move(gone);
  for (const Layer& layer : merged) {
    first->oldest = std::min(first->oldest, layer.oldest);
    first->newest = std::max(first->newest, layer.newest);
  }
  layers_.erase(first + 1, first + std::ssize(merged));
}

}  // namespace firn::runtime
