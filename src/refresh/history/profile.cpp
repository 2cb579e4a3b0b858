#include "refresh/history/profile.h"

#include <fmt/core.h>

#include <array>

#include "refresh/explain/physical_plan.h"

namespace firn::refresh {

using namespace plan;

namespace {

std::string milliseconds(std::chrono::nanoseconds time) {
  return fmt::format("{:.3f} ms", std::chrono::duration<double, std::milli>(time).count());
}

std::string operation(const Measure& measure, const delta::InputNames& names) {
  constexpr std::array kJoins{"Inner", "Left", "Full", "Semi", "Anti", "Mark", "ASOF"};
  const Plan& node = *measure.node;
  if (const auto* scan = node.as<Scan>()) {
    const char* verb = measure.means == Measure::Means::InMemory ? "Read" : "Look up";
    if (measure.means == Measure::Means::OrderedLookup) verb = "Seek in";
    return fmt::format("{} {}", scan->except ? "Read the change of" : verb, source_name(*scan, names));
  }
  if (const auto* join = node.as<Join>())
    return fmt::format("{} join", kJoins.at(static_cast<std::size_t>(join->kind)));
  if (node.as<Aggregate>() != nullptr) return "Aggregate";
  if (node.as<Window>() != nullptr) return "Window";
  if (node.as<Flatten>() != nullptr) return "Flatten";
  if (node.as<Limit>() != nullptr) return "Limit";
  return node.as<Values>() != nullptr ? "Constant rows" : "Filter";
}

}  // namespace

void LastProfile::set(Profile profile) {
  const std::scoped_lock lock(mutex_);
  profile_.swap(profile);
}

std::vector<std::string> LastProfile::text(std::size_t stages, const delta::InputNames& names) const {
  const std::scoped_lock lock(mutex_);
  if (profile_.empty()) return {"This process has not yet refreshed the table from a change."};
  std::vector<std::string> lines;
  for (const StageProfile& each : profile_) {
    lines.push_back(fmt::format("Stage {} ({}): {}", each.stage + 1, each.stage + 1 == stages ? "the table" : "hidden",
                                milliseconds(each.time)));
    std::chrono::nanoseconds rest = each.time;
    for (const Measure& measure : each.measures) {
      lines.push_back(fmt::format("  {}{}: {} {}, {}", operation(measure, names),
                                  measure.means == Measure::Means::ColumnStore ? ", in DuckDB" : "", measure.rows,
                                  measure.rows == 1 ? "row" : "rows", milliseconds(measure.time)));
      rest -= measure.time;
    }
    lines.push_back(fmt::format("  {}: {} inserted, {} updated, {} deleted, {}",
                                each.measures.empty() ? "Compute and write" : "Write", each.written.inserted,
                                each.written.updated, each.written.deleted, milliseconds(rest)));
  }
  return lines;
}

}  // namespace firn::refresh
