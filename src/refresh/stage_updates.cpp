#include "refresh/stage_updates.h"

#include <algorithm>
#include <set>

#include "refresh/reading.h"

namespace firn::refresh {

using namespace plan;
using storage::RowCounts;

namespace {

delta::InputSpan span_of_write(const TableState& before, const TableState& after, RowCounts counts, std::int64_t rows) {
  const std::int64_t updated = counts.updated - counts.hidden;
  delta::InputSpan span =
      span_between(before, after, {counts.inserted + updated, counts.deleted + updated}, counts.updated > 0);
  span.rows = rows + counts.inserted - counts.deleted;
  return span;
}

RowCounts added(RowCounts first, RowCounts second) {
  return {first.inserted + second.inserted, first.updated + second.updated, first.deleted + second.deleted};
}

/// The later depths of a recursion share one entry of its profile.
constexpr std::size_t kMostDepthsProfiled = 8;

void sum_up_last_two(Profile& profile) {
  if (profile.size() < 2 || profile.end()[-2].stage != profile.back().stage) return;
  const StageProfile last = std::move(profile.back());
  profile.pop_back();
  profile.back() = {.stage = last.stage,
                    .written = added(profile.back().written, last.written),
                    .time = profile.back().time + last.time};
}

}  // namespace

delta::Interval StageUpdates::interval() const {
  // Seeking costs about so many times as much for each changed row as computing a group again does for each of its
  // rows.
  constexpr std::int64_t kCostOfSeek = 8;
  constexpr std::int64_t kFewestOfLargeChange = 10'000;
  delta::Interval interval = inputs_;
  interval.span_of = [this](const Scan& scan) {
    return delta::is_stage(scan.table) ? spans_.at(delta::stage_index(scan.table)) : inputs_.span_of(scan);
  };
  interval.seeks = has_indexes_ && interval.optimizations.has(Optimization::Seeks);
  const auto is_far_larger = [&](const Scan& scan) { return interval.span_of(scan).rows > kCostOfSeek * causes_; };
  interval.is_large = causes_ >= kFewestOfLargeChange && std::ranges::none_of(inputs_of(stage()), is_far_larger);
  return interval;
}

RowCounts StageUpdates::update(const storage::Target& target, std::int64_t rows, const ExprRef& frozen) {
  const TableState before = statement_.state_after(target.id);
  position_ = spans_.size();
  spans_.push_back({.before = before, .after = before, .rows = rows});
  const RowCounts counts =
      stage().strategy == delta::Strategy::Recurse ? apply_by_depth(target) : apply(target, before, interval(), frozen);
  spans_.back() = span_of_write(before, statement_.state_after(target.id), counts, rows);
  return counts;
}

RowCounts StageUpdates::apply(const storage::Target& target, const TableState& stored, const delta::Interval& interval,
                              const ExprRef& frozen) {
  const auto start = std::chrono::steady_clock::now();
  const bool is_general = is_constant(frozen, false) && interval.optimizations.has(Optimization::CompileOnce);
  Changes change = is_general ? plan_.change_plans->of(position_, stage(), stored, interval)
                              : delta::stage_change(stage(), stored, interval, frozen);
  change.causes = causes_;
  if (is_empty(change.rows)) return {};
  StageProfile& profile = profile_.emplace_back(StageProfile{position_, change.rows});
  change.measures = &profile.measures;
  const RowCounts counts = profile.written = statement_.apply(target, change);
  profile.time = std::chrono::steady_clock::now() - start;
  causes_ = std::max(causes_, counts.inserted + counts.deleted + (2 * counts.updated));
  return counts;
}

RowCounts StageUpdates::apply_by_depth(const storage::Target& target) {
  const PlanRef touched = delta::changed_depths(stage(), interval());
  std::set<std::int64_t> depths;
  for (const Row& row : is_empty(touched) ? std::vector<Row>() : statement_.fetch_change(touched, causes_))
    depths.insert(as_int64(row.at(0)));
  // No write touches the rows of a later depth, so those are read as they were. An index then needs no correction.
  const TableState stored = statement_.state_after(target.id);
  const std::set<std::int64_t> touched_depths = depths;
  RowCounts total;
  for (std::size_t visited = 0; !depths.empty(); ++visited) {
    if (visited == RecursionTooDeep::kMostDepths) throw RecursionTooDeep();
    const std::int64_t depth = depths.extract(depths.begin()).value();
    delta::Interval at_depth = touched_depths.contains(depth) ? interval() : with_own_change_alone(interval());
    at_depth.depth = depth;
    const TableState before = statement_.state_after(target.id);
    const RowCounts counts = apply(target, stored, at_depth, boolean(false));
    spans_.back() = span_of_write(before, statement_.state_after(target.id), counts, spans_.back().rows);
    if (counts.inserted + counts.updated + counts.deleted > 0) depths.insert(depth + 1);
    total = added(total, counts);
    if (visited > kMostDepthsProfiled) sum_up_last_two(profile_);
  }
  return total;
}

delta::Interval StageUpdates::with_own_change_alone(delta::Interval interval) const {
  interval.before = interval.after;
  interval.span_of = [own = delta::stage_table(position_), span_of = interval.span_of](const Scan& scan) {
    const delta::InputSpan span = span_of(scan);
    return scan.table == own ? span : delta::InputSpan{.before = span.after, .after = span.after, .rows = span.rows};
  };
  return interval;
}

}  // namespace firn::refresh
