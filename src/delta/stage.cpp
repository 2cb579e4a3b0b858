#include "delta/stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "delta/rules/partitions.h"
#include "delta/rules/percentiles.h"
#include "plan/traverse.h"

namespace firn::delta {

using namespace plan;

Columns RefreshStage::state() const {
  Columns columns = core->columns;
  for (const Percentile& each : percentiles) columns.insert(columns.end(), {each.value, each.below, each.through});
  return columns;
}

PlanRef RefreshStage::with_projections(PlanRef rows) const {
  constexpr std::size_t kLayersTogether = 16;
  const Columns given = rows->columns;
  for (std::size_t i = 0; i < projections.size(); ++i) {
    rows = extend(std::move(rows), projections[i]);
    if ((i + 1) % kLayersTogether != 0) continue;
    // In a long chain, passing on every column would make the plan quadratic in size.
    ColumnSet wanted = ids_of(merge(given, stored));
    for (std::size_t later = i + 1; later < projections.size(); ++later) {
      for (const Assignment& each : projections[later]) wanted.merge(columns_read(each.expr));
    }
    Columns live = rows->columns;
    std::erase_if(live, [&](const Column& column) { return !wanted.contains(column.id); });
    rows = keep(std::move(rows), live);
  }
  return rows;
}

bool RefreshStage::runs_user_code() const {
  return std::ranges::any_of(projections, [](const Assignments& layer) {
    return std::ranges::any_of(layer, calls_user_code, &Assignment::expr);
  });
}

PlanRef RefreshStage::run_core(const PlanRef& rows) const {
  if (strategy == Strategy::ApplyChange) return rows;
  if (strategy == Strategy::Recurse) return core;
  if (!percentiles.empty()) return groups_with_percentiles(*this, rows);
  if (strategy == Strategy::KeepTop) return winners(*this, rows);
  return map_inputs(core, [&](const PlanRef& /*input*/) { return rows; });
}

std::string to_text(const RefreshStage& stage, TextWriter::Types types) {
  constexpr std::array kNames{"ApplyChange",   "FoldGroups", "RecomputeGroups", "RecomputePartitions",
                              "ReviseWindows", "Recurse",    "KeepTop"};
  TextWriter writer(types);
  const std::string body = writer.write(stage.build());
  return fmt::format("{} by [{}]\n{}", kNames.at(static_cast<std::size_t>(stage.strategy)),
                     writer.write(stage.identity), body);
}

std::string to_text(const Stages& stages, TextWriter::Types types) {
  std::string text;
  for (std::size_t i = 0; i < stages.size(); ++i)
    text += fmt::format("stage {}: {}", raw(stage_table(i)), to_text(stages[i], types));
  return text;
}

}  // namespace firn::delta
