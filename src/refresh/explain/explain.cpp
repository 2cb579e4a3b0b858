#include "refresh/explain/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "delta/explain.h"
#include "refresh/explain/disclosure.h"
#include "refresh/explain/obstacles.h"
#include "refresh/explain/physical_plan.h"
#include "refresh/graph.h"

namespace firn::refresh {
namespace {

using catalog::RefreshMode;

std::string mode_line(const Node& node) {
  const catalog::DynamicSettings& settings = node.table.dynamic();
  if (settings.mode == RefreshMode::Full) {
    return fmt::format("Refresh mode: FULL, which recomputes everything. {}",
                       settings.mode_reason.empty() ? "REFRESH_MODE = FULL asks for it." : settings.mode_reason);
  }
  if (settings.is_custom) return "Refresh mode: CUSTOM_INCREMENTAL, which runs the statement of REFRESH USING.";
  const char* mode = settings.mode == RefreshMode::Adaptive ? "ADAPTIVE" : "INCREMENTAL";
  const std::optional<Error>& obstacle = node.plan().obstacle;
  return fmt::format("Refresh mode: {}{}", mode,
                     obstacle ? fmt::format(", which now fails. {}", obstacle->what()) : "");
}

std::string snowflake_line(const Node& node, const catalog::Catalog& catalog) {
  if (const auto refusal = snowflake_refusal(node.bound, catalog)) {
    return fmt::format("Snowflake would refuse this table. {}", refusal->what());
  }
  if (const auto obstacle = snowflake_obstacle(node.bound, catalog, node.table.dynamic().configured_mode)) {
    return fmt::format("Snowflake would not refresh this query incrementally. {}", obstacle->what());
  }
  return "Snowflake can refresh this query incrementally.";
}

std::vector<std::string> custom_lines(const Node& node, const catalog::Catalog& catalog) {
  std::vector<std::string> lines{mode_line(node)};
  for (const bind::Dependency& input : node.bound.dependencies) {
    const char* changes = node.bound.append_only.contains(input.id) ? "the rows inserted" : "the changes";
    lines.push_back(fmt::format("  {}: reads {}", catalog.qualified_name(*catalog.get<catalog::Relation>(input.id)),
                                node.bound.consumed.contains(input.id)
                                    ? fmt::format("{} since the last refresh", changes)
                                    : "the rows at the data timestamp"));
  }
  return lines;
}

std::string field_name(const std::vector<catalog::Field>& fields, FieldId id) {
  if (catalog::is_commit_time(id)) return catalog::kCommitTimeColumn;
  return catalog::display_name(std::ranges::find(fields, id, &catalog::Field::id)->name);
}

}  // namespace

std::vector<std::string> explain(const Node& node, const catalog::Catalog& catalog, const catalog::Access& access,
                                 PlanLevel level) {
  if (node.error && node.error->code().may_quote_data() && !access.may_act_for(node.table.owner))
    throw Error(node.error->code(), withheld_message(node.error->code()));
  const Compiled& plan = node.plan();
  if (!may_see_plan(access, catalog, node)) {
    return {mode_line(node), "The plan uses a secure view or function, so only that object's owner is shown it."};
  }
  if (node.table.is_custom_incremental()) return custom_lines(node, catalog);
  const auto input = [&](ObjectId table) -> const catalog::Relation& { return *catalog.get<catalog::Relation>(table); };
  const delta::InputNames names{[&](ObjectId table) { return catalog.qualified_name(input(table)); },
                                [&](ObjectId table, FieldId field) { return field_name(input(table).fields, field); }};
  std::vector<std::string> lines{mode_line(node)};
  if (level == PlanLevel::Measured) {
    if (!plan.stages.empty())
      std::ranges::move(plan.last_profile->text(plan.stages.size(), names), std::back_inserter(lines));
    return lines;
  }
  if (level == PlanLevel::Physical) {
    std::ranges::move(physical_plan(plan.stages, names), std::back_inserter(lines));
    return lines;
  }
  for (const delta::Step& step : delta::explain(plan.stages, names)) {
    if (step.depth == 0) {
      lines.push_back(
          fmt::format("Stage {} ({})", step.stage, step.stage == plan.stages.size() ? "the table" : "hidden"));
    }
    lines.push_back(fmt::format("{}{}: {}", std::string(2 * (step.depth + 1), ' '), step.operation, step.on_change));
  }
  for (const auto& [field, expr] : plan.audit) {
    lines.push_back(
        fmt::format("Column {}: computed on read, from the data timestamp", field_name(plan.fields, field)));
  }
  if (plan.has_frozen_region()) {
    const bool ranks = !plan.stages.empty() && plan.stages.back().strategy == delta::Strategy::KeepTop;
    lines.push_back(fmt::format(
        "Frozen where {}: those rows are left alone{}", node.table.dynamic().frozen_where,
        ranks ? ", so the last stage recomputes each touched partition, or without one its whole input" : ""));
  }
  lines.push_back(snowflake_line(node, catalog));
  return lines;
}

}  // namespace firn::refresh
