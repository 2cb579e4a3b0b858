#include "delta/stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/join.h"
#include "delta/clock.h"
#include "delta/relational.h"
#include "delta/rules/groups.h"
#include "delta/rules/partitions.h"
#include "plan/text.h"

namespace firn::delta {

using namespace plan;

namespace {

/// The ids of hidden fields start far above those of any table's own columns.
constexpr std::int32_t kFirstHiddenField = 1000000;

std::string text_of(const RefreshStage& stage, TextWriter::Types types) {
  constexpr std::array kNames{"ApplyChange", "FoldGroups", "RecomputeGroups", "RecomputePartitions", "KeepTop"};
  TextWriter writer(types);
  const std::string body = writer.write(stage.build());
  return fmt::format("{} by [{}]\n{}", kNames.at(static_cast<std::size_t>(stage.strategy)),
                     writer.write(stage.identity), body);
}

/// Returns the plan below any projections that a stage can compute as it stores its rows. An intermediate stage leaves
/// out those that can fail, since it also has rows that the rest of the query drops.
PlanRef below_projections(PlanRef plan, bool may_fail) {
  const auto stays_above = [&](const ExprRef& expr) { return reads_clock(expr) || (!may_fail && can_fail(expr)); };
  while (plan->as<Project>() != nullptr && std::ranges::none_of(expressions(*plan), stays_above))
    plan = inputs(*plan).front();
  return plan;
}

bool is_stateful(const PlanRef& plan) {
  return plan->as<Aggregate>() != nullptr || plan->as<Window>() != nullptr || top_of(plan).has_value();
}

/// Puts the bound of a top-k in a filter of its own, right above its window.
PlanRef isolate_top(const PlanRef& plan) {
  const auto* node = plan->as<Filter>();
  if (node == nullptr || top_of(plan)) return plan;
  Exprs rest = conjuncts(node->predicate);
  for (auto conjunct = rest.begin(); conjunct != rest.end(); ++conjunct) {
    const std::optional<RankBound> bound = rank_bound(node->input, *conjunct);
    if (!bound) continue;
    if (bound->exact) rest.erase(conjunct);
    return filter(keep_top(node->input, bound->top), all_of(rest));
  }
  return plan;
}

/// Adds the projections from `plan` down to `core` to the stage, and returns the column behind each of `plan`'s.
/// A column that is only renamed is not stored twice.
Replacements fuse(const PlanRef& plan, const PlanRef& core, RefreshStage& stage) {
  Replacements sources;
  if (plan == core) {
    for (const Column& column : core->columns) sources[column.id] = ref(column);
    return sources;
  }
  const Replacements below = fuse(inputs(*plan).front(), core, stage);
  Assignments layer;
  for (const auto& [column, expr] : assignments_of(*plan)) {
    const ExprRef value = replace_columns(expr, below);
    const bool renamed = value->as<ColumnRef>() != nullptr && value->type == column.type;
    sources[column.id] =
        renamed ? value : ref(layer.emplace_back(Assignment{Column::fresh(column.type), value}).column);
  }
  if (!layer.empty()) stage.projections.push_back(std::move(layer));
  return sources;
}

void store_outputs(const PlanRef& plan, const PlanRef& core, RefreshStage& stage) {
  const Replacements sources = fuse(plan, core, stage);
  Assignments repeats;
  for (const Column& column : plan->columns) {
    const Column source = column_of(sources.at(column.id));
    const bool repeated = std::ranges::find(stage.stored, source) != stage.stored.end();
    stage.stored.push_back(repeated ? repeats.emplace_back(assign(ref(source))).column : source);
  }
  if (!repeats.empty()) stage.projections.push_back(std::move(repeats));
  stage.visible = stage.stored.size();
}

class Cutter {
 public:
  Stages cut_all(const PlanRef& plan, std::vector<FieldId> fields) {
    RefreshStage last = stage_of(plan, std::move(fields));
    stages_.push_back(std::move(last));
    return std::move(stages_);
  }

 private:
  /// Returns the plan with each stateful part replaced by a scan of its stage.
  PlanRef cut(const PlanRef& plan) {
    if (!is_stateful(below_projections(plan, false)))
      return map_inputs(plan, [&](const PlanRef& input) { return cut(input); });
    std::vector<FieldId> fields;
    while (fields.size() < plan->columns.size()) fields.push_back(static_cast<FieldId>(fields.size() + 1));
    RefreshStage stage = stage_of(plan, fields);
    const std::string text = fmt::format("{} {}", stage.visible, text_of(stage, TextWriter::Types::Shown));
    const auto [known, is_new] = known_.try_emplace(text, stages_.size());
    if (is_new) stages_.push_back(std::move(stage));
    return make(Scan{stage_table(known->second), std::move(fields)}, plan->columns);
  }

  RefreshStage stage_of(const PlanRef& plan, std::vector<FieldId> fields) {
    const PlanRef core = below_projections(plan, true);
    const std::optional<std::int64_t> top = top_of(core);
    const PlanRef stateful = top ? inputs(*core).front() : core;
    Identifier identify;
    const Identified input = identify(cut(is_stateful(core) ? inputs(*stateful).front() : core));

    RefreshStage stage{
        .input = input.plan, .identities = identify.identities(), .core = input.plan, .identity = input.identity()};
    Columns hidden = stage.identity;
    if (is_stateful(core)) {
      stage.core = map_inputs(stateful, [&](const PlanRef& /*uncut*/) { return input.plan; });
      hidden = stateful->as<Window>() != nullptr ? plan_partitions(stage, top) : plan_groups(stage);
    }
    store_outputs(plan, core, stage);
    stage.stored = merge(stage.stored, hidden);
    stage.fields = std::move(fields);
    for (std::int32_t field = kFirstHiddenField; stage.fields.size() < stage.stored.size(); ++field) {
      stage.fields.push_back(FieldId{field});
    }
    return stage;
  }

  Stages stages_;
  /// A CTE that is read twice in the same way is stored once.
  std::map<std::string, std::size_t> known_;
};

}  // namespace

PlanRef RefreshStage::with_projections(PlanRef rows) const {
  for (const Assignments& layer : projections) rows = extend(std::move(rows), layer);
  return rows;
}

PlanRef RefreshStage::run_core(const PlanRef& rows) const {
  if (strategy == Strategy::ApplyChange) return rows;
  if (strategy == Strategy::KeepTop) return winners(*this, rows);
  return map_inputs(core, [&](const PlanRef& /*input*/) { return rows; });
}

Stages cut_into_stages(const PlanRef& query, const std::vector<FieldId>& fields, const Rewrites& rewrites) {
  PlanRef plan = hoist_clock(push_predicates(decorrelate(simplify_operators(query))));
  // Columns are pruned here too, so that a call which nobody reads does not decide how its aggregate is maintained.
  plan = prune_columns(plan, query->columns);
  if (rewrites.aggregates_first) plan = aggregate_below_outer_joins(plan);
  if (rewrites.is_selective) plan = narrow_groups(plan, rewrites.is_selective);
  plan = split_distinct_aggregates(plan);
  plan = Rewriter(isolate_top)(prune_columns(plan, query->columns));
  return Cutter().cut_all(plan, fields);
}

std::string to_text(const Stages& stages, TextWriter::Types types) {
  std::string text;
  for (std::size_t i = 0; i < stages.size(); ++i)
    text += fmt::format("stage {}: {}", raw(stage_table(i)), text_of(stages[i], types));
  return text;
}

}  // namespace firn::delta
