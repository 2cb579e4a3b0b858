#include "refresh/choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "plan/traverse.h"

namespace firn::refresh {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::int64_t kFewestRows = 100'000;
/// A smaller change is never worth a rebuild, and says little about the cost of a larger one.
constexpr double kLeastShare = 0.05;
constexpr Seconds kLeastSaving{0.05};
/// These are a rebuild's costs relative to a first build. Each row is given its old id, and a consumer then compares
/// the whole table with the old one.
constexpr double kCostOfIds = 1.2;
constexpr double kCostOfConsumers = 2;
// These estimates apply until the table has timings of its own.
constexpr Seconds kBuildPerRow{100e-9};
constexpr double kSlownessOfStage = 3;
constexpr double kSlownessOfJoin = 2.5;

double guess_slowness(const delta::Stages& stages) {
  double slowness = 0;
  for (const delta::RefreshStage& stage : stages) {
    const bool recomputes =
        stage.strategy == delta::Strategy::RecomputeGroups || stage.strategy == delta::Strategy::RecomputePartitions;
    slowness += kSlownessOfStage * (recomputes ? 3 : 1);
    plan::for_each_node(stage.input, [&](const plan::PlanRef& node) {
      if (node->as<plan::Join>() != nullptr) slowness += kSlownessOfJoin;
    });
  }
  return slowness;
}

Seconds build_per_row(const Costs& costs) {
  // A build from few rows is all fixed cost.
  return costs.built_from >= kFewestRows ? Seconds(costs.build) / static_cast<double>(costs.built_from) : kBuildPerRow;
}

bool is_large(ChangeSize size) {
  return size.changed >= kFewestRows &&
         static_cast<double>(size.changed) >= kLeastShare * static_cast<double>(size.rows);
}

}  // namespace

std::optional<std::string> reason_to_prefer_rebuild(const Costs& costs, const delta::Stages& stages, ChangeSize size,
                                                    bool has_consumers) {
  if (!is_large(size)) return std::nullopt;
  const double slowness = costs.slowness > 0 ? static_cast<double>(costs.slowness) / 100 : guess_slowness(stages);
  const Seconds refresh = build_per_row(costs) * slowness * static_cast<double>(size.changed);
  const Seconds rebuild =
      build_per_row(costs) * static_cast<double>(size.rows) * (has_consumers ? kCostOfConsumers : kCostOfIds);
  if (refresh - rebuild < kLeastSaving) return std::nullopt;
  return fmt::format("A rebuild was expected to take {:.2f} s, and a refresh from {} added and removed rows {:.2f} s.",
                     rebuild.count(), size.changed, refresh.count());
}

Costs after_build(Costs costs, ChangeSize size, Duration time) { return {time, size.rows, costs.slowness}; }

Costs after_refresh(Costs costs, ChangeSize size, Duration time) {
  if (!is_large(size)) return costs;
  const auto measured =
      static_cast<std::int64_t>(100 * (Seconds(time) / static_cast<double>(size.changed) / build_per_row(costs)));
  costs.slowness = std::max<std::int64_t>(1, costs.slowness > 0 ? (costs.slowness + measured) / 2 : measured);
  return costs;
}

}  // namespace firn::refresh
