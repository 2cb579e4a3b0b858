#include "runtime/row_finder.h"

#include <functional>
#include <utility>

#include "plan/build.h"

namespace firn::runtime {

using namespace plan;

namespace {

/// An index that carries every column doubles a table, so a statement's key must prove to be in regular use.
constexpr int kMissesOfStatement = 3;
/// A lookup that finds more than one in so many of a table's rows is as well served by a scan. A refresh must fetch the
/// rows of that scan, which a statement need not.
constexpr std::int64_t kLeastSelectivityOfStatement = 8;
constexpr std::int64_t kLeastSelectivityOfRefresh = 4;
/// A partial index serves one filter only, so it is built only if a lookup would be spared so many rows.
constexpr std::size_t kFewestRowsToSpare = 2000;

}  // namespace

std::optional<RowBlock> RowFinder::from_index(const Scan& scan, const IndexShape& shape, const WantedRows& wanted,
                                              std::size_t most) {
  if (!setting_.optimizations.has(Optimization::Indexes)) return std::nullopt;
  std::optional<RowBlock> rows = indexes_.find(reader_, scan, shape, wanted, most);
  const TableState& state = scan.state.value();
  if (rows || !is_small(state.storage) || indexes_.has(state.storage, shape)) return rows;
  if (setting_.purpose != Purpose::Refresh && !reader_.is_hot(state.storage)) return rows;
  indexes_.build(reader_, state, shape);
  return indexes_.find(reader_, scan, shape, wanted, most);
}

RowBlock RowFinder::find(const Lookup& lookup, const Scan& scan, const WantedKeys& wanted, std::size_t most) {
  return lookup.ordered && setting_.optimizations.has(Optimization::Seeks) ? by_order(lookup, scan, wanted, most)
                                                                           : by_keys(lookup, scan, wanted, most);
}

RowBlock RowFinder::by_keys(const Lookup& lookup, const Scan& scan, const WantedKeys& wanted, std::size_t most) {
  std::optional<RowBlock> rows = from_index(scan, unordered_index(lookup, scan), wanted.words(), most);
  return rows ? *std::move(rows) : from_store(lookup, scan, wanted);
}

// An ordered index costs more to build and to read than an unordered one, which other refreshes are likelier to share.
// So the matches are read whole until they prove to be many.
RowBlock RowFinder::by_order(const Lookup& lookup, const Scan& scan, const WantedKeys& wanted, std::size_t most) {
  const IndexShape& ordered = lookup.ordered.value().index;
  const StorageId table = scan.state.value().storage;
  const bool tries_whole = setting_.optimizations.has(Optimization::WholeGroups) && !indexes_.has(table, ordered);
  bool are_many = lookup.keys.empty() && !is_small(table);
  const WantedWords words = tries_whole ? wanted.words() : WantedWords();
  const std::size_t few = (kMostRowsOfShortGroup * words.words.size()) + kRowsReadAnyway;
  try {
    if (tries_whole && !are_many) {
      if (std::optional<RowBlock> rows = from_index(scan, unordered_index(lookup, scan), words, std::min(few, most)))
        return *std::move(rows);
    }
  } catch (const OverCapacity&) {
    if (!indexes_.has(table, unordered_index(lookup, scan))) throw;
    are_many = true;
  }
  if (tries_whole && !are_many) {
    try {
      RowBlock rows = from_store(lookup, scan, wanted);
      if (rows.rows > few) ask_for(ordered, scan);
      return rows;
    } catch (const OverCapacity&) {
      ask_for(ordered, scan);
      throw;
    }
  }
  try {
    if (std::optional<RowBlock> rows = from_index(scan, ordered, wanted.spans(workspace_), most))
      return *std::move(rows);
    ask_for(ordered, scan);
  } catch (const Declined&) {  // NOLINT(bugprone-empty-catch): a bound does not fit the index, so all matches are read.
  }
  return by_keys(lookup, scan, wanted, most);
}

void RowFinder::note_filtered(const Lookup& lookup, const Scan& scan, std::size_t found, std::size_t passed) {
  const bool is_selective = found >= passed + kFewestRowsToSpare && passed * kLeastSelectivityOfRefresh < found;
  if (lookup.partial && is_selective && setting_.purpose == Purpose::Refresh &&
      setting_.optimizations.has(Optimization::PartialIndexes))
    ask_for(*lookup.partial, scan);
}

void RowFinder::note_unreached(const Lookup& lookup, const Scan& scan) {
  const TableState& state = scan.state.value();
  if (lookup.keys.empty() || !setting_.optimizations.has(Optimization::Indexes) || is_small(state.storage)) return;
  if (lookup.ordered && has_index(scan, lookup.ordered->index)) return;
  indexes_.anticipate({state.storage, reader_.without_own(state)}, lookup.index);
}

void RowFinder::ask_for(const IndexShape& shape, const Scan& scan) {
  if (!setting_.optimizations.has(Optimization::Indexes)) return;
  const TableState& state = scan.state.value();
  indexes_.note_miss({state.storage, reader_.without_own(state)}, shape,
                     setting_.purpose == Purpose::Statement ? kMissesOfStatement : 1);
}

RowBlock RowFinder::from_store(const Lookup& lookup, const Scan& scan, const WantedKeys& wanted) {
  const TableState& state = scan.state.value();
  const bool is_statement = setting_.purpose == Purpose::Statement;
  if (is_statement && indexes_.is_unselective(state.storage, lookup.index)) throw Declined();
  const auto offer = std::bind_front(&engine::BulkTransaction::offer, &reader_.bulk());
  const PlanRef plan =
      wanted.in_store(make(scan, lookup.scan->columns), setting_.optimizations.has(Optimization::KeyRanges), offer);
  RowBlock rows;
  try {
    rows = reader_.fetch(plan, setting_.capacity);
  } catch (const OverCapacity&) {
    if (is_statement) indexes_.note_unselective(state.storage, lookup.index);
    throw;
  }
  const std::int64_t selectivity = is_statement ? kLeastSelectivityOfStatement : kLeastSelectivityOfRefresh;
  const bool is_selective =
      is_small(state.storage) || std::cmp_less(rows.rows * selectivity, reader_.rows_in(state.storage));
  if (!is_selective) {
    if (is_statement) indexes_.note_unselective(state.storage, lookup.index);
  } else {
    ask_for(lookup.index, scan);
  }
  return rows;
}

}  // namespace firn::runtime
