#include "refresh/compile.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "catalog/columns.h"
#include "delta/clock.h"
#include "delta/cut.h"
#include "delta/lineage.h"
#include "delta/prepare/passes.h"
#include "delta/relational.h"
#include "delta/ties.h"
#include "plan/revision.h"
#include "plan/text.h"
#include "refresh/explain/obstacles.h"

namespace firn::refresh {

using namespace plan;

namespace {

/// Records the inputs in `compiled`, and replaces reads of their audit columns with the expressions that define them.
PlanRef link_inputs(const PlanRef& query, Compiled& compiled, const InputPlans& compiled_input) {
  std::set<Input> inputs;
  PlanRef linked = Rewriter([&](const PlanRef& node) {
    const auto* scan = node->as<Scan>();
    if (scan == nullptr) return node;
    const CompiledRef upstream = compiled_input(*inputs.insert({scan->table, scan->behind_boundary}).first);
    return !upstream || scan->behind_boundary ? node : scan_knowing(node, upstream->audit);
  })(query);
  compiled.inputs.assign(inputs.begin(), inputs.end());
  return linked;
}

void split_audit_columns(Compiled& compiled) {
  Columns stored;
  for (std::size_t i = 0; i < compiled.fields.size(); ++i) {
    const catalog::Field& field = compiled.fields[i];
    // A frozen row keeps the time at which it was last written.
    ExprRef reading =
        compiled.has_frozen_region() ? nullptr : delta::audit_expression(compiled.whole, compiled.whole->columns[i]);
    if (reading) {
      compiled.audit[field.id] = std::move(reading);
    } else {
      stored.push_back(compiled.whole->columns[i]);
      compiled.layout.push_back({field.id, field.type});
    }
  }
  compiled.stored = delta::prune_columns(compiled.whole, stored);
}

bool reads_audit_across_boundary(const PlanRef& plan, const InputPlans& compiled_input) {
  return any_node(plan, [&](const Plan& node) {
    const auto* scan = node.as<Scan>();
    const CompiledRef upstream =
        scan != nullptr && scan->behind_boundary ? compiled_input({scan->table, true}) : nullptr;
    return upstream &&
           std::ranges::any_of(scan->fields, [&](FieldId field) { return upstream->audit.contains(field); });
  });
}

/// Returns a hash of a plan without its tables' ids, which is the same in a clone, or after a table is replaced.
std::uint64_t anonymous_hash(const PlanRef& plan) {
  return stable_hash(TextWriter(TextWriter::Types::Omitted, [](ObjectId /*table*/) { return "0"; }).write(plan));
}

void cut(const bind::BoundDefinition& bound, const catalog::PlanShape& shape, Compiled& compiled) {
  const auto is_selective = [&](const PlanRef& filter) {
    const std::uint64_t hash = anonymous_hash(filter);
    compiled.narrowing_filters[hash] = filter;
    return shape.selective_filters.contains(hash);
  };
  const auto repeats_often = [&](const PlanRef& keys) {
    const std::uint64_t hash = anonymous_hash(keys);
    compiled.groupings[hash] = keys;
    return shape.long_groups.contains(hash);
  };
  try {
    if (compiled.never_unchanged)
      throw delta::NoRule("A table behind a refresh boundary has a column that reads the clock.");
    compiled.stages = delta::cut_into_stages(
        compiled.stored, compiled.stored_fields(),
        {shape.aggregates_first, shape.folds_statistics, shape.recurses, is_selective, repeats_often});
  } catch (const delta::NoRule& no_rule) {
    compiled.obstacle = firn_obstacle(bound, no_rule.what());
  }
}

/// Returns a text of all that the stored rows depend on, besides the rows of the inputs.
std::string identity_text(const bind::BoundDefinition& bound, const Compiled& compiled) {
  constexpr auto kTypes = TextWriter::Types::Shown;
  std::string text =
      compiled.stages.empty() ? TextWriter(kTypes).write(compiled.stored) : delta::to_text(compiled.stages, kTypes);
  for (const FieldId field : compiled.stored_fields()) text += fmt::format(" f{}", raw(field));
  // A view is in the plan already, so one that is made again with the same meaning changes nothing.
  for (const bind::Dependency& dependency : bound.dependencies) {
    if (std::ranges::count(compiled.inputs, dependency.id, &Input::table) > 0)
      text += fmt::format(" {}", raw(dependency.id));
  }
  for (const catalog::Field& field : compiled.fields)
    text += fmt::format(" {} {} {}", raw(field.id), field.name, to_string(field.type));
  if (const int revision = revision_of(compiled.stored); revision > 0) text += fmt::format(" revision {}", revision);
  return text;
}

/// Returns the query in the fields' types, with an id for each column even where it selects one twice.
PlanRef as_fields(const catalog::Catalog& catalog, const catalog::Relation& table, const PlanRef& query,
                  const std::vector<catalog::Field>& fields) {
  Assignments columns;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const ExprRef value = ref(query->columns[i]);
    columns.push_back(assign(value->type == fields[i].type ? value : call(Function::Cast, {value}, fields[i].type)));
  }
  return Rewriter([&](const PlanRef& node) {
    const auto* found = node->as<Scan>();
    if (found == nullptr || !is_detached(table, *catalog.get<catalog::Relation>(found->table))) return node;
    Scan scan = *found;
    scan.behind_boundary = true;
    return make(std::move(scan), node->columns);
  })(project(query, columns));
}

/// Fills in the rest of `compiled`, whose `fields`, `whole` and `frozen` must be set.
void plan_refresh(Compiled& compiled, const bind::BoundDefinition& bound, const catalog::DynamicSettings& settings,
                  const InputPlans& compiled_input) {
  split_audit_columns(compiled);
  compiled.never_unchanged = reads_audit_across_boundary(compiled.stored, compiled_input);
  compiled.reads_commit_times = any_node(compiled.stored, [](const Plan& node) {
    return node.as<Scan>() != nullptr && std::ranges::any_of(node.as<Scan>()->fields, catalog::is_commit_time);
  });
  if (settings.mode != catalog::RefreshMode::Full) cut(bound, settings.shape, compiled);
  compiled.clock_readings = delta::clock_readings(compiled.stages.empty() ? compiled.stored : empty({}));
  for (const delta::RefreshStage& stage : compiled.stages) {
    std::ranges::copy(delta::clock_readings(stage.input), std::back_inserter(compiled.clock_readings));
  }
  compiled.plan_hash = stable_hash(identity_text(bound, compiled));
}

std::vector<catalog::Field> with_origins(const bind::BoundDefinition& bound) {
  std::vector<catalog::Field> fields = bound.fields;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const delta::Lineage lineage = delta::lineage_of(bound.plan, bound.plan->columns[i]);
    std::string text = lineage.computed ? std::to_string(i) : "";
    for (const auto& [table, field] : lineage.fields) text += fmt::format(" {}.{}", raw(table), raw(field));
    fields[i].origin = fmt::format("{:x}", stable_hash(text));
  }
  return fields;
}

void check_frozen_region(const Compiled& compiled, const catalog::Relation& table) {
  if (!compiled.has_frozen_region()) return;
  for (const catalog::Field& field : compiled.fields) {
    const auto old = std::ranges::find(table.fields, field.name, &catalog::Field::name);
    if (old == table.fields.end() || old->id == field.id) continue;
    throw compilation_error(
        errc::kUnsupported,
        fmt::format("Column {} has changed from {} to {}, which its frozen rows cannot follow. Cast it in the query, "
                    "or UNSET FROZEN WHERE.",
                    catalog::display_name(field.name), to_string(old->type), to_string(field.type)));
  }
  const ColumnSet read = columns_read(compiled.frozen.condition);
  for (std::size_t i = 0; i < compiled.frozen.fields.size(); ++i) {
    if (!read.contains(compiled.frozen.fields[i].id)) continue;
    if (!delta::lineage_of(compiled.whole, compiled.whole->columns[i]).summarises) continue;
    throw compilation_error(
        errc::kUnsupported,
        fmt::format("FROZEN WHERE cannot read {}, which comes from an aggregate, a window function or a subquery.",
                    catalog::display_name(compiled.fields[i].name)));
  }
}

std::optional<Compiled::Growth> growth_of(const Compiled& compiled, const catalog::Relation& table,
                                          const bind::BoundDefinition& bound, const InputPlans& compiled_input) {
  if (compiled.stages.size() != 1 || table.fields.empty() || compiled.fields.size() <= table.fields.size())
    return std::nullopt;
  Compiled::Growth growth;
  Compiled before{.inputs = compiled.inputs, .frozen = compiled.frozen};
  Columns old_columns;
  for (std::size_t i = 0; i < compiled.fields.size(); ++i) {
    if (catalog::find_field(table.fields, compiled.fields[i].id) != nullptr) {
      before.fields.push_back(compiled.fields[i]);
      old_columns.push_back(compiled.whole->columns[i]);
      continue;
    }
    delta::Lineage lineage = delta::lineage_of(compiled.whole, compiled.whole->columns[i]);
    if (lineage.computed) return std::nullopt;
    growth.copied.merge(lineage.fields);
  }
  before.whole = keep(compiled.whole, old_columns);
  plan_refresh(before, bound, table.dynamic(), compiled_input);
  const auto hidden = [](const delta::RefreshStage& stage) { return stage.stored.size() - stage.visible; };
  if (before.stages.size() != 1 || hidden(before.stages[0]) != hidden(compiled.stages[0])) return std::nullopt;
  growth.plan_hash = before.plan_hash;
  return growth;
}

/// A custom incremental table has no refresh stages. Each refresh binds its statement to the changes of that time.
CompiledRef compile_custom(const catalog::Catalog& catalog, const catalog::Relation& table,
                           const bind::BoundDefinition& bound) {
  auto compiled = std::make_shared<Compiled>();
  compiled->fields = bound.fields;
  for (const catalog::Field& field : bound.fields) compiled->layout.push_back({field.id, field.type});
  std::set<Input> inputs;
  for (const bind::Dependency& dependency : bound.dependencies) {
    const auto& input = *catalog.get<catalog::Relation>(dependency.id);
    if (input.has_rows()) inputs.insert({input.id, dependency.behind_boundary || is_detached(table, input)});
  }
  compiled->inputs.assign(inputs.begin(), inputs.end());
  compiled->whole = compiled->stored = bound.plan;
  compiled->frozen = {{}, boolean(false)};
  compiled->plan_hash = stable_hash(table.definition().query);
  return compiled;
}

}  // namespace

std::vector<FieldId> Compiled::stored_fields() const {
  std::vector<FieldId> ids;
  for (const engine::StoredField& field : layout) ids.push_back(field.id);
  return ids;
}

CompiledRef compile(const catalog::Catalog& catalog, const catalog::Relation& table, const bind::BoundDefinition& bound,
                    const InputPlans& compiled_input) {
  if (table.is_custom_incremental()) return compile_custom(catalog, table, bound);
  auto compiled = std::make_shared<Compiled>();
  compiled->fields = catalog::succeed_fields(table, with_origins(bound));
  compiled->frozen = bind::bind_frozen_region(catalog, table, compiled->fields);
  const PlanRef query = as_fields(catalog, table, bound.plan, compiled->fields);
  compiled->whole = delta::break_ties(link_inputs(query, *compiled, compiled_input), delta::BareLimit::SameRows);
  check_frozen_region(*compiled, table);
  plan_refresh(*compiled, bound, table.dynamic(), compiled_input);
  compiled->growth = growth_of(*compiled, table, bound, compiled_input);
  return compiled;
}

bool is_detached(const catalog::Relation& table, const catalog::Relation& input) {
  return input.kind() == catalog::RelationKind::DynamicTable &&
         (!table.dynamic().is_scheduled() || !input.dynamic().is_scheduled());
}

engine::Layout stage_layout(const delta::RefreshStage& stage) {
  engine::Layout layout;
  for (std::size_t i = 0; i < stage.stored.size(); ++i) layout.push_back({stage.fields[i], stage.stored[i].type});
  return layout;
}

}  // namespace firn::refresh
