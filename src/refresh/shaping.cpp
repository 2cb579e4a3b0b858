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

}  // namespace

NodeRef admit_and_shape(storage::Store& store, const Graph& graph, catalog::Relation& table,
                        std::optional<ObjectId> replaces, bool strict, const Watch& watch) {
  catalog::PlanShape& shape = table.dynamic().shape;
  shape = {.aggregates_first = store.optimizations().has(Optimization::AggregateFirst)};
  NodeRef node = admit(graph, table, replaces, strict);
  if (!store.optimizations().has(Optimization::NarrowGroups)) return node;
  for (const auto& [hash, filter] : node->plan().narrowing_filters) {
    if (is_selective(store, filter, watch)) shape.selective_filters.insert(hash);
  }
  return shape.selective_filters.empty() ? node : admit(graph, table, replaces, strict);
}

}  // namespace firn::refresh
