#include "delta/cut.h"

#include <fmt/core.h>

#include <algorithm>

#include "delta/clock.h"
#include "delta/relational.h"
#include "delta/rules/groups.h"
#include "delta/rules/partitions.h"
#include "delta/rules/recursion.h"

namespace firn::delta {

using namespace plan;

namespace {

/// Returns the plan below any projections that a stage can compute as it stores its rows. An intermediate stage leaves
/// out those that can fail, since it also has rows that the rest of the query drops.
PlanRef below_projections(PlanRef plan, bool may_fail) {
  const auto stays_above = [&](const ExprRef& expr) {
    return reads_clock(expr) || calls_user_code(expr) || (!may_fail && can_fail(expr));
  };
  while (plan->as<Project>() != nullptr && std::ranges::none_of(expressions(*plan), stays_above))
    plan = inputs(*plan).front();
  return plan;
}

bool runs_user_code(const PlanRef& plan) { return std::ranges::any_of(expressions(*plan), calls_user_code); }

bool is_stateful(const PlanRef& plan) {
  return plan->as<Aggregate>() != nullptr || plan->as<Window>() != nullptr || top_of(plan).has_value();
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

std::vector<FieldId> fields_by_position(const Plan& plan) {
  std::vector<FieldId> fields;
  while (fields.size() < plan.columns.size()) fields.push_back(static_cast<FieldId>(fields.size() + 1));
  return fields;
}

class Cutter {
 public:
  explicit Cutter(const Rewrites& rewrites) : rewrites_(rewrites) {}

  Stages cut_all(const PlanRef& plan, std::vector<FieldId> fields) {
    RefreshStage last = stage_of(plan, std::move(fields));
    stages_.push_back(std::move(last));
    return std::move(stages_);
  }

 private:
  /// Returns the plan with each stateful part replaced by a scan of its stage.
  PlanRef cut(const PlanRef& plan) {
    const auto scan = [&](std::size_t stage) {
      return make(Scan{stage_table(stage), fields_by_position(*plan)}, plan->columns);
    };
    if (plan->as<Recursive>() != nullptr) return scan(add_recursion(plan));
    if (const auto* use = plan->as<Shared>()) return scan(add(use->definition));
    if (const PlanRef core = below_projections(plan, false); is_stateful(core) || runs_user_code(core))
      return scan(add(plan));
    return map_inputs(plan, [&](const PlanRef& input) { return cut(input); });
  }

  /// Returns the position of the stage that stores the plan's rows.
  std::size_t add(const PlanRef& plan) {
    if (const auto done = added_.find(plan); done != added_.end()) return done->second;
    RefreshStage stage = stage_of(plan, fields_by_position(*plan));
    const std::string text = fmt::format("{} {}", stage.visible, to_text(stage, TextWriter::Types::Shown));
    const auto [known, is_new] = known_.try_emplace(text, stages_.size());
    if (is_new) stages_.push_back(std::move(stage));
    return added_[plan] = known->second;
  }

  std::size_t add_recursion(const PlanRef& plan) {
    const auto& node = std::get<Recursive>(plan->node);
    if (const auto done = recursions_.find(node.id); done != recursions_.end()) return done->second;
    if (!rewrites_.recurses) throw NoRule("A recursive CTE has an incremental rule only on the embedded engine.");
    require_linear(node);
    const PlanRef stateless = map_inputs(plan, [&](const PlanRef& input) { return cut(input); });
    stages_.push_back(recursion_stage(*stateless, {stage_table(stages_.size()), fields_by_position(*plan)}));
    return recursions_[node.id] = stages_.size() - 1;
  }

  RefreshStage stage_of(const PlanRef& plan, std::vector<FieldId> fields) {
    PlanRef core = below_projections(plan, true);
    // A stage runs user code as it stores a row, and nothing else of its own.
    const bool runs_code = runs_user_code(core);
    if (runs_code) core = inputs(*core).front();
    const bool has_state = !runs_code && is_stateful(core);
    const std::optional<std::int64_t> top = has_state ? top_of(core) : std::nullopt;
    const PlanRef stateful = top ? inputs(*core).front() : core;
    Identifier identify;
    const Identified input = identify(cut(has_state ? inputs(*stateful).front() : core));

    RefreshStage stage{
        .input = input.plan, .identities = identify.identities(), .core = input.plan, .identity = input.identity()};
    Columns hidden = stage.identity;
    if (has_state) {
      stage.core = map_inputs(stateful, [&](const PlanRef& /*uncut*/) { return input.plan; });
      hidden = stateful->as<Window>() != nullptr ? plan_partitions(stage, top)
                                                 : plan_groups(stage, rewrites_.folds_statistics);
    }
    store_outputs(plan, core, stage);
    stage.stored = merge(stage.stored, hidden);
    stage.fields = std::move(fields);
    for (std::size_t i = 0; stage.fields.size() < stage.stored.size(); ++i) stage.fields.push_back(hidden_field(i));
    return stage;
  }

  const Rewrites& rewrites_;
  Stages stages_;
  std::map<PlanRef, std::size_t> added_;
  std::map<std::int64_t, std::size_t> recursions_;
  /// The stages by their text, so that a view that is read twice in the same way is stored once.
  std::map<std::string, std::size_t> known_;
};

}  // namespace

Stages cut_into_stages(const PlanRef& query, const std::vector<FieldId>& fields, const Rewrites& rewrites) {
  return Cutter(rewrites).cut_all(prepare(query, rewrites), fields);
}

}  // namespace firn::delta
