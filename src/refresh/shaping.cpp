#include "refresh/shaping.h"

#include "plan/build.h"
#include "plan/traverse.h"
#include "refresh/admission.h"
#include "refresh/reading.h"

namespace firn::refresh {

using namespace plan;

namespace {

/// A filter is selective if it keeps fewer than one row in so many.
constexpr std::int64_t kRowsForEachKept = 20;

bool is_selective(storage::Store& store, const PlanRef& filter, const Watch& watch) {
  PlanRef leaf = filter;
  while (leaf->as<Scan>() == nullptr) leaf = inputs(*leaf).front();
  const auto& scan = std::get<Scan>(leaf->node);
  const storage::ReadPoint read_point = store.read_point();
  const std::optional<storage::Version> version = store.ledger().version_at(scan.table, read_point.time);
  if (!version || version->rows < kRowsForEachKept) return false;
  const std::int64_t too_many = version->rows / kRowsForEachKept;
  const PlanRef rows = reading(filter, {{{scan.table, scan.behind_boundary}, *version}}, read_point.time);
  const PlanRef count = aggregate(limit(keep(rows, {}), {}, too_many), {}, {count_rows()});
  return as_int64(engine::fetch_all(store.engine(), count, watch).at(0).at(0)) < too_many;
}

/// Returns whether some key has many of the first rows.
bool has_long_groups(storage::Store& store, const Compiled& compiled, const PlanRef& keys, const Watch& watch) {
  constexpr std::int64_t kRowsOfSample = 100'000;
  constexpr std::int64_t kFewestRowsOfLongGroup = 500;
  const storage::ReadPoint read_point = store.read_point();
  Versions versions;
  for (const Input& input : compiled.inputs) {
    const std::optional<storage::Version> version = store.ledger().version_at(input.table, read_point.time);
    if (!version) return false;
    versions[input] = *version;
  }
  const PlanRef sample = limit(reading(keys, versions, read_point.time), {}, kRowsOfSample);
  const PlanRef groups = aggregate(sample, keys->columns, {count_rows()});
  const ExprRef is_long = compare(Function::GreaterEqual, ref(groups->columns.back()), integer(kFewestRowsOfLongGroup));
  try {
    return !engine::fetch_all(store.engine(), limit(filter(groups, is_long), {}, 1), watch).empty();
  } catch (const Error& error) {
    // Whether the query fails is for its first refresh to say.
    if (!error.code().is_data_exception()) throw;
    return false;
  }
}

}  // namespace

NodeRef admit_and_shape(storage::Store& store, const Graph& graph, catalog::Relation& table,
                        std::optional<ObjectId> replaces, bool strict, const Watch& watch) {
  catalog::PlanShape& shape = table.dynamic().shape;
  const bool is_embedded = store.engine().is_at(engine::kEmbedded);
  shape = {.aggregates_first = store.optimizations().has(Optimization::AggregateFirst),
           .folds_statistics = is_embedded && store.optimizations().has(Optimization::FoldStatistics),
           .recurses = is_embedded};
  NodeRef node = admit(graph, table, replaces, strict);
  for (const auto& [hash, filter] : node->plan().narrowing_filters) {
    if (store.optimizations().has(Optimization::NarrowGroups) && is_selective(store, filter, watch))
      shape.selective_filters.insert(hash);
  }
  if (!shape.selective_filters.empty()) node = admit(graph, table, replaces, strict);
  for (const auto& [hash, keys] : node->plan().groupings) {
    if (is_embedded && has_long_groups(store, node->plan(), keys, watch)) shape.long_groups.insert(hash);
  }
  return shape.long_groups.empty() ? node : admit(graph, table, replaces, strict);
}

}  // namespace firn::refresh
