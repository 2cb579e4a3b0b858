#include "refresh/change_plans.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "delta/clock.h"
#include "plan/traverse.h"

namespace firn::refresh {

using namespace plan;

namespace {

/// A stage with many inputs can change in very many ways, of which few recur.
constexpr std::size_t kMostPlansOfStage = 32;

std::size_t position_among(const std::vector<Scan>& inputs, const Scan& scan) {
  const auto is_same = [&](const Scan& known) {
    return known.table == scan.table && known.behind_boundary == scan.behind_boundary;
  };
  return static_cast<std::size_t>(std::ranges::find_if(inputs, is_same) - inputs.begin());
}

bool stage_reads_clock(const delta::RefreshStage& stage) {
  return any_node(stage.build(),
                  [](const Plan& node) { return std::ranges::any_of(expressions(node), delta::reads_clock); });
}

}  // namespace

std::vector<Scan> inputs_of(const delta::RefreshStage& stage) {
  std::vector<Scan> inputs;
  for_each_node(stage.input, [&](const PlanRef& node) {
    const auto* scan = node->as<Scan>();
    if (scan != nullptr && position_among(inputs, *scan) == inputs.size()) inputs.push_back(*scan);
  });
  return inputs;
}

Changes ChangePlans::of(std::size_t position, const delta::RefreshStage& stage, const TableState& stored,
                        const delta::Interval& interval) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = stages_.try_emplace(position);
  Stage& known = entry->second;
  if (is_new) known = {inputs_of(stage), stage_reads_clock(stage)};
  if (known.reads_clock) return delta::stage_change(stage, stored, interval);

  std::vector<TableState> states{stored};
  std::vector<delta::InputSpan> spans;
  std::string key = fmt::format("{} {}", interval.is_large, interval.depth.value_or(-1));
  for (const Scan& input : known.inputs) {
    delta::InputSpan& span = spans.emplace_back(interval.span_of(input));
    const bool is_replaced = span.before.storage != span.after.storage;
    key += static_cast<char>((span.has_inserts ? 1 : 0) | (span.has_deletes ? 2 : 0) | (span.has_updates ? 4 : 0) |
                             (is_replaced ? 8 : 0));
    // The order of joins is chosen again when a table has grown severalfold.
    key += static_cast<char>(std::bit_width(static_cast<std::uint64_t>(span.rows)) / 3);
    const std::size_t first = states.size();
    states.push_back(std::exchange(span.before, placeholder(first, first)));
    states.push_back(std::exchange(span.after, placeholder(first + 1, is_replaced ? first + 1 : first)));
  }
  auto plan = known.plans.find(key);
  if (plan == known.plans.end()) {
    delta::Interval general = interval;
    general.span_of = [&](const Scan& scan) { return spans.at(position_among(known.inputs, scan)); };
    if (known.plans.size() == kMostPlansOfStage) known.plans.clear();
    plan = known.plans.emplace(key, delta::stage_change(stage, placeholder(0, 0), general)).first;
    plan->second.compiled = std::make_shared<std::any>();
  }
  Changes changes = plan->second;
  changes.states = std::move(states);
  return changes;
}

}  // namespace firn::refresh
