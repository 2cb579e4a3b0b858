#include "refresh/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "plan/traverse.h"

namespace firn::refresh {
namespace {

using Seconds = std::chrono::duration<double>;

/// A smaller saving is within the noise of a timing.
constexpr Seconds kLeastSaving{0.05};
/// Work on fewer rows is mostly fixed cost, so its time says little about work on more.
constexpr std::int64_t kFewestToScale = 100'000;
constexpr std::size_t kMostTimings = 8;
constexpr std::int64_t kRebuildsBeforeTrial = 8;

// These estimates apply until the table has timings of its own.
constexpr Seconds kBuildPerRow{50e-9};
/// A rebuild gives each row its old id, and a consumer then compares the whole table with the old one.
constexpr double kCostOfIds = 1.2;
constexpr double kCostOfConsumers = 2;
/// A refresh takes so many times longer over a changed row than a build takes over any row.
constexpr double kSlownessOfStage = 2;
constexpr double kSlownessOfJoin = 2;
constexpr double kLeastShareOfLarge = 0.05;

double guess_slowness(const delta::Stages& stages) {
  using enum delta::Strategy;
  double slowness = 0;
  for (const delta::RefreshStage& stage : stages) {
    const bool recomputes =
        stage.strategy == RecomputeGroups || stage.strategy == RecomputePartitions || stage.strategy == ReviseWindows;
    slowness += kSlownessOfStage * (recomputes ? 3 : 1);
    plan::for_each_node(stage.input, [&](const plan::PlanRef& node) {
      if (node->as<plan::Join>() != nullptr) slowness += kSlownessOfJoin;
    });
  }
  return slowness;
}

bool is_alike(std::int64_t rows, std::int64_t other) { return rows <= 2 * other && other <= 2 * rows; }

bool is_large(ChangeSize size) {
  return size.changed >= kFewestToScale &&
         static_cast<double>(size.changed) >= kLeastShareOfLarge * static_cast<double>(size.rows);
}

Seconds scaled(Timing timing, std::int64_t rows) {
  return Seconds(timing.time) * static_cast<double>(rows) / static_cast<double>(std::max<std::int64_t>(timing.rows, 1));
}

Seconds build_time(const Costs& costs, std::int64_t rows) {
  if (costs.built_from >= kFewestToScale || is_alike(rows, costs.built_from))
    return scaled({costs.build, costs.built_from}, rows);
  return Seconds(costs.build) + (kBuildPerRow * static_cast<double>(rows));
}

Seconds rebuild_time(const Costs& costs, std::int64_t rows, bool has_consumers) {
  const bool is_known = costs.rebuild.rows > 0 && is_alike(rows, costs.rebuild.rows);
  const Seconds own = is_known ? scaled(costs.rebuild, rows) : build_time(costs, rows) * kCostOfIds;
  return own + (has_consumers ? build_time(costs, rows) * (kCostOfConsumers - kCostOfIds) : Seconds());
}

/// Returns nothing if there is no reason to think the refresh slow.
std::optional<Seconds> refresh_time(const Costs& costs, const delta::Stages& stages, ChangeSize size) {
  // One slow refresh may have waited for a merge or built an index, so the quicker of the last two counts.
  std::vector<Seconds> alike;
  for (const Timing& timing : costs.refreshes) {
    if (is_alike(size.changed, timing.rows))
      alike.push_back(is_large(size) ? scaled(timing, size.changed) : timing.time);
  }
  if (alike.size() >= 2) return std::min(alike.end()[-1], alike.end()[-2]);
  if (!is_large(size)) return std::nullopt;
  const auto distance = [&](const Timing& timing) {
    return std::abs(std::log(static_cast<double>(timing.rows) / static_cast<double>(size.changed)));
  };
  const auto nearest = std::ranges::min_element(costs.refreshes, {}, distance);
  if (nearest != costs.refreshes.end() && nearest->rows >= kFewestToScale) return scaled(*nearest, size.changed);
  return build_time(costs, size.rows) / static_cast<double>(std::max<std::int64_t>(size.rows, 1)) *
         guess_slowness(stages) * static_cast<double>(size.changed);
}

}  // namespace

std::optional<std::string> reason_to_prefer_rebuild(const Costs& costs, const delta::Stages& stages, ChangeSize size,
                                                    bool has_consumers) {
  // Only a refresh can show that refreshes have become quicker, so one is tried at doubling intervals.
  const bool is_trial = costs.rebuilds_in_a_row >= kRebuildsBeforeTrial &&
                        std::has_single_bit(static_cast<std::uint64_t>(costs.rebuilds_in_a_row));
  const std::optional<Seconds> refresh = is_trial ? std::nullopt : refresh_time(costs, stages, size);
  const Seconds rebuild = rebuild_time(costs, size.rows, has_consumers);
  if (!refresh || *refresh - rebuild < kLeastSaving) return std::nullopt;
  return fmt::format("A rebuild was expected to take {:.2f} s, and a refresh from {} added and removed rows {:.2f} s.",
                     rebuild.count(), size.changed, refresh->count());
}

Costs after_build(ChangeSize size, Duration time) { return {time, size.rows}; }

Costs after_rebuild(Costs costs, ChangeSize size, Duration time) {
  costs.rebuild = {time, size.rows};
  ++costs.rebuilds_in_a_row;
  return costs;
}

Costs after_refresh(Costs costs, ChangeSize size, Duration time) {
  const bool was_slower = Seconds(time) - rebuild_time(costs, size.rows, false) >= kLeastSaving;
  costs.rebuilds_in_a_row = was_slower && costs.rebuilds_in_a_row > 0 ? costs.rebuilds_in_a_row + 1 : 0;
  if (time < kLeastSaving && !is_large(size)) {
    std::erase_if(costs.refreshes, [&](const Timing& timing) { return is_alike(size.changed, timing.rows); });
    return costs;
  }
  if (costs.refreshes.size() == kMostTimings) costs.refreshes.erase(costs.refreshes.begin());
  costs.refreshes.push_back({time, size.changed});
  return costs;
}

}  // namespace firn::refresh
