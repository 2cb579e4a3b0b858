#include "delta/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/join.h"
#include "delta/clock.h"
#include "delta/rules/groups.h"
#include "delta/rules/lookup.h"

namespace firn::delta {

using namespace plan;

namespace {

constexpr const char* kApplies = "applies the change";
constexpr const char* kScans = "; finding the rows scans a whole input";
constexpr const char* kEverything = "recomputes everything";

bool can_change(const PlanRef& plan) {
  return any_node(plan, [](const Plan& node) {
    return node.as<Scan>() != nullptr || std::ranges::any_of(expressions(node), reads_clock);
  });
}

/// Returns a dummy row that stands for a change, to see how its matches would be looked up.
PlanRef stand_in(const Columns& columns) {
  Exprs row;
  for (const Column& column : columns) row.push_back(null_of(column.type));
  return values({row}, columns);
}

/// Returns whether a join finds rows of a table in an index.
bool is_keyed_scan(const Join& node) {
  const auto is_key = [&](const ExprRef& conjunct) {
    return as_equality(conjunct, ids_of(node.left->columns), ids_of(node.right->columns)).has_value();
  };
  return node.kind == JoinKind::Semi && is_one_scan(node.left) &&
         (node.seek || std::ranges::any_of(conjuncts(node.on), is_key));
}

bool has_extremes(const Aggregate& node) { return std::ranges::any_of(node.calls, is_extreme); }

std::string filter_rule(const ExprRef& predicate) {
  if (!reads_clock(predicate)) return kApplies;
  const bool ranged = crossing_ranges(predicate, {}, {}) != nullptr;
  return fmt::format(
      "{}; {}", kApplies,
      ranged ? "reads the rows that the clock has crossed" : "rereads its whole input when its clock value moves");
}

class Explainer {
 public:
  Explainer(const Stages& stages, const InputNames& names) : stages_(stages), inputs_(names) {}

  std::vector<Step> run() {
    for (const RefreshStage& stage : stages_) {
      ++stage_;
      for (const PlanRef& part : {stage.input, stage.build()})
        for_each_node(part, [&](const PlanRef& node) { name_columns(*node); });
      const bool stateful = stage.strategy != Strategy::ApplyChange;
      if (stage.runs_user_code())
        steps_.push_back({stage_, 0, "Project", "runs user code on the new rows, and stores its results"});
      if (stateful) add_core(stage);
      add_tree(stage.input, stateful || stage.runs_user_code() ? 1 : 0);
    }
    return std::move(steps_);
  }

 private:
  void name_columns(const Plan& node) {
    if (const auto* scan = node.as<Scan>()) {
      for (std::size_t i = 0; i < scan->fields.size(); ++i) {
        if (scan->fields[i] == kRowIdField) continue;
        names_[node.columns[i].id] = is_stage(scan->table) ? name_of(ref(stages_[stage_index(scan->table)].stored[i]))
                                                           : inputs_.field(scan->table, scan->fields[i]);
      }
    } else if (node.as<Project>() != nullptr) {
      for (const auto& [column, expr] : assignments_of(node)) names_[column.id] = name_of(expr);
    } else if (const auto* branches = node.as<UnionAll>()) {
      for (std::size_t i = 0; i < node.columns.size(); ++i)
        names_[node.columns[i].id] = name_of(ref(branches->inputs[0]->columns[i]));
    }
  }

  /// Returns the user's own words where the plan has them, else the columns that a value comes from.
  std::string name_of(const ExprRef& expr) {
    if (const auto* column = expr->as<ColumnRef>()) {
      const auto found = names_.find(column->id);
      return found != names_.end() ? found->second : "a computed value";
    }
    if (expr->origin) return expr->origin->text;
    const ColumnSet read = columns_read(expr);
    const std::string source = read.size() == 1 ? name_of(ref({*read.begin(), expr->type})) : "a computed value";
    return source.starts_with("a ") || expr->call_of(Function::Cast) != nullptr ? source : "a value from " + source;
  }

  std::string by(const Columns& keys) {
    return keys.empty() ? "" : " by " + join_text(keys, ", ", [&](const Column& key) { return name_of(ref(key)); });
  }

  void add(std::size_t depth, std::string operation, std::string on_change) {
    steps_.push_back({stage_, depth, std::move(operation), std::move(on_change)});
  }

  [[nodiscard]] std::string groups_rule(const RefreshStage& stage, const Aggregate& node) const {
    const bool total = node.keys.empty();
    const bool has_percentiles = !stage.percentiles.empty();
    if (stage.strategy == Strategy::RecomputeGroups || (has_percentiles && !can_count_rows(stage.input)))
      return (total ? kEverything : "recomputes the touched groups") + std::string(finding(stage, node.keys));
    std::string rule = fmt::format("{} to stored counts and totals", kApplies);
    if (has_percentiles) rule += "; moves a percentile along an ordered index";
    return has_extremes(node) ? rule + finding_again(stage, node.keys, "an extreme", true) : rule;
  }

  [[nodiscard]] std::string finding_again(const RefreshStage& stage, const Columns& keys, std::string_view what,
                                          bool is_counted) const {
    if (is_counted && can_count_rows(stage.input)) return fmt::format("; seeks the next when {} leaves", what);
    return fmt::format("; rereads {} when {} leaves{}", keys.empty() ? "its whole input" : "a group", what,
                       finding(stage, keys));
  }

  void add_core(const RefreshStage& stage) {
    if (stage.strategy == Strategy::Recurse)
      return add(0, "Recursion", fmt::format("{} to one depth after another", kApplies));
    if (const auto* node = stage.core->as<Aggregate>())
      return add(0, "Aggregate" + by(node->keys), groups_rule(stage, *node));
    const auto& node = std::get<Window>(stage.core->node);
    const Columns& partition = node.partition;
    if (stage.strategy == Strategy::ReviseWindows)
      return add(0, "Window" + by(partition), "recomputes the rows that the change can reach, from an ordered index");
    if (stage.strategy == Strategy::RecomputePartitions) {
      return add(
          0, "Window" + by(partition),
          partition.empty() ? kEverything : fmt::format("recomputes the touched groups{}", finding(stage, partition)));
    }
    const bool is_counted = node.calls.front().call.function != AggregateFunction::DenseRank || stage.top == 1;
    add(0, fmt::format("Top {}{}", stage.top, by(partition)),
        fmt::format("{} to the stored winners{}", kApplies, finding_again(stage, partition, "a winner", is_counted)));
  }

  /// Returns whether the plan has few rows whatever the tables hold.
  [[nodiscard]] bool is_small(const PlanRef& plan) const {
    return !any_node(plan, [&](const Plan& node) {
      const auto* scan = node.as<Scan>();
      if (scan == nullptr || !is_stage(scan->table)) return scan != nullptr;
      const RefreshStage& source = stages_[stage_index(scan->table)];
      const auto* total = source.core->as<Aggregate>();
      if (source.strategy == Strategy::KeepTop) return !std::get<Window>(source.core->node).partition.empty();
      return total == nullptr || !total->keys.empty();
    });
  }

  /// Returns whether a lookup reads some large input from end to end.
  [[nodiscard]] bool scans_all(const PlanRef& lookup) const {
    bool found = false;
    std::set<PlanRef> seen;
    std::vector<PlanRef> next{lookup};
    while (!found && !next.empty()) {
      const PlanRef plan = std::move(next.back());
      next.pop_back();
      if (!seen.insert(plan).second) continue;
      const auto* node = plan->as<Join>();
      found = plan->as<Scan>() != nullptr && !is_small(plan);
      std::ranges::copy(node != nullptr && is_keyed_scan(*node) ? std::vector{node->right} : inputs(*plan),
                        std::back_inserter(next));
    }
    return found;
  }

  [[nodiscard]] const char* finding(const RefreshStage& stage, const Columns& keys) const {
    return !keys.empty() && scans_all(look_up(stage.input, Lookup::by_columns(stand_in(keys), keys))) ? kScans : "";
  }

  void add_join(const Join& node, std::size_t depth) {
    constexpr std::array kKinds{"Inner", "Left", "Full", "Semi", "Anti", "Mark", "ASOF"};
    std::vector<std::string> keys;
    for (const ExprRef& conjunct : conjuncts(node.on)) {
      if (const auto key = as_equality(conjunct, ids_of(node.left->columns), ids_of(node.right->columns))) {
        keys.push_back(fmt::format("{} = {}", name_of(key->first), name_of(key->second)));
      }
    }
    const std::string operation = fmt::format("{} join", kKinds.at(static_cast<std::size_t>(node.kind)));
    const bool has_range = Lookup::by_condition(node.left, stand_in(node.right->columns), node.on).seek.has_value();
    if (!keys.empty() || has_range) {
      const auto scans = [&](const PlanRef& side, const PlanRef& other) {
        return can_change(other) &&
               scans_all(look_up(side, Lookup::by_condition(side, stand_in(other->columns), node.on)));
      };
      const bool slow = scans(node.left, node.right) || scans(node.right, node.left);
      const bool crosses = has_range && node.kind >= JoinKind::Semi && node.kind <= JoinKind::Mark &&
                           SimpleMatch::of(node.on, node.left->columns, node.right->columns);
      const char* means = has_range ? "looking up its matches by range" : "looking up its matches by key";
      return add(
          depth, operation + " on " + (keys.empty() ? "a range" : join_text(keys, ", ")),
          fmt::format("{}, {}{}", kApplies, crosses ? "reading the rows between the old bound and the new" : means,
                      slow ? kScans : ""));
    }
    const bool left = can_change(node.right) && !is_small(node.left);
    const bool right = can_change(node.left) && !is_small(node.right);
    std::string rule = kApplies;
    if (left && right) {
      rule += "; rereads the whole of one input when the other changes";
    } else if (left || right) {
      rule += fmt::format("; rereads its whole {} input when the other changes", left ? "first" : "second");
    }
    add(depth, operation + " without a key", rule);
  }

  void add_tree(const PlanRef& plan, std::size_t depth) {
    const std::size_t before = steps_.size();
    if (const auto* scan = plan->as<Scan>()) {
      add(depth,
          "Scan " + (is_stage(scan->table) ? fmt::format("stage {}", stage_index(scan->table) + 1)
                                           : inputs_.table(scan->table)),
          "reads the change");
    } else if (const auto* filter = plan->as<Filter>()) {
      add(depth, "Filter", filter_rule(filter->predicate));
    } else if (const auto* join = plan->as<Join>()) {
      add_join(*join, depth);
    } else if (plan->as<Project>() != nullptr) {
      if (std::ranges::any_of(expressions(*plan), reads_clock)) {
        add(depth, "Project", fmt::format("{}; rereads its whole input when its clock value moves", kApplies));
      } else if (depth == 0) {
        add(depth, "Project", kApplies);
      }
    } else if (plan->as<Barrier>() != nullptr) {
      add(depth, "Security barrier", kApplies);
    } else if (inputs(*plan).empty()) {
      add(depth, "Constant rows", "never changes");
    } else {
      add(depth, plan->as<Flatten>() != nullptr ? "Flatten" : "Union all", kApplies);
    }
    const std::size_t below = depth + steps_.size() - before;
    for (const PlanRef& input : inputs(*plan)) add_tree(input, below);
  }

  const Stages& stages_;
  const InputNames& inputs_;
  std::map<ColumnId, std::string> names_;
  std::size_t stage_ = 0;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> explain(const Stages& stages, const InputNames& names) { return Explainer(stages, names).run(); }

}  // namespace firn::delta
