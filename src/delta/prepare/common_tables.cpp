// A common table that is read several times is stored once, as a refresh stage, so that its change is computed once
// too.
#include <algorithm>

#include "delta/clock.h"
#include "delta/prepare/passes.h"
#include "delta/relational.h"

namespace firn::delta {

using namespace plan;

namespace {

/// This limits how often inlining may repeat one operator. Later passes walk each copy separately, and common tables
/// that each read the last one twice double that every time. One that is read more often than this is stored, whatever
/// it does.
constexpr std::size_t kMostCopies = 16;

bool filters_or_projects(const PlanRef& plan) {
  return plan->as<Project>() != nullptr || plan->as<Filter>() != nullptr;
}

/// Returns the lowest of the plan's top filters and projections that must stay out of its stage, or null. One that can
/// fail would there meet rows that every reader drops. One that reads the clock would rewrite the stage as time passes.
PlanRef lowest_unstorable(const PlanRef& plan) {
  if (!filters_or_projects(plan)) return nullptr;
  if (PlanRef lower = lowest_unstorable(inputs(*plan).front())) return lower;
  const auto is_unstorable = [](const ExprRef& expr) {
    return !has_subquery(expr) && (can_fail(expr) || reads_clock(expr));
  };
  return std::ranges::any_of(expressions(*plan), is_unstorable) ? plan : nullptr;
}

PlanRef with_stored_input(const PlanRef& plan, const PlanRef& lowest) {
  return map_inputs(plan, [&](const PlanRef& input) {
    return plan == lowest ? rename(shared(input), input->columns) : with_stored_input(input, lowest);
  });
}

/// Returns whether computing the plan's change takes lookups or state of its own.
bool is_worth_storing(const PlanRef& plan) {
  if (std::ranges::any_of(expressions(*plan), has_subquery)) return true;
  if (filters_or_projects(plan) || plan->as<UnionAll>() != nullptr || plan->as<Barrier>() != nullptr)
    return std::ranges::any_of(inputs(*plan), is_worth_storing);
  // A single row of totals stays in sight of the rules for comparisons. Its copies come out as the same stage anyway.
  if (const auto* node = plan->as<Aggregate>()) return !node->keys.empty();
  return !inputs(*plan).empty() && plan->as<Shared>() == nullptr && plan->as<Recursive>() == nullptr;
}

/// Returns the nodes, each before all that it reads.
std::vector<PlanRef> readers_first(const PlanRef& plan) {
  std::vector<PlanRef> nodes;
  for_each_node(plan, [&](const PlanRef& node) { nodes.push_back(node); });
  std::ranges::reverse(nodes);
  return nodes;
}

/// Returns the plan with each use of a common table replaced. It enters a definition only if `replace` asks it to.
class Relinker {
 public:
  using Replace = std::function<PlanRef(const PlanRef& use, Relinker& self)>;
  explicit Relinker(Replace replace) : replace_(std::move(replace)) {}

  PlanRef operator()(const PlanRef& plan) {
    if (const auto found = done_.find(plan); found != done_.end()) return found->second;
    if (plan->as<Shared>() != nullptr) return done_[plan] = replace_(plan, *this);
    const PlanMap self = std::ref(*this);
    return done_[plan] =
               map_expressions(map_inputs(plan, self), [&](const ExprRef& expr) { return map_subqueries(expr, self); });
  }

 private:
  Replace replace_;
  std::map<PlanRef, PlanRef> done_;
};

/// What the readers of a common table want of it.
struct Demand {
  /// For each use, its filter's conjuncts that cannot fail, over the definition's columns.
  std::vector<Exprs> filters;
  ColumnSet columns;

  /// Returns a condition that each wanted row meets. Those on single columns can move further down than the whole.
  [[nodiscard]] ExprRef condition(const Columns& all) const {
    const auto for_any_use = [&](const ColumnSet& known) {
      Exprs alternatives;
      for (Exprs tests : filters) {
        std::erase_if(tests, [&](const ExprRef& test) { return !reads_only(test, known); });
        const ExprRef own = all_of(tests);
        if (std::ranges::none_of(alternatives, [&](const ExprRef& each) { return equal(each, own); }))
          alternatives.push_back(own);
      }
      return any_of(alternatives);
    };
    Exprs tests{for_any_use(ids_of(all))};
    if (is_constant(tests.front(), true)) return tests.front();
    for (const ColumnId column : columns_read(tests.front())) {
      const ExprRef test = for_any_use({column});
      if (!equal(test, tests.front())) tests.push_back(test);
    }
    return all_of(tests);
  }
};

/// Notes what a part of a query wants of each common table. `wanted` has the columns that the node above reads.
void note_demands(const PlanRef& plan, const ColumnSet& wanted, const Exprs& tests,
                  std::map<PlanRef, Demand>& demands) {
  if (const auto* use = plan->as<Shared>()) {
    Demand& demand = demands[use->definition];
    const Replacements inside = columns_in_branch(*plan, *use->definition);
    Exprs& own = demand.filters.emplace_back();
    for (const ExprRef& test : tests) {
      if (!can_fail(test)) own.push_back(replace_columns(test, inside));
    }
    for (const Column& column : plan->columns) {
      if (wanted.contains(column.id)) demand.columns.insert(column_of(inside.at(column.id)).id);
    }
    return;
  }
  const auto* node = plan->as<Filter>();
  for (const PlanRef& input : inputs(*plan)) {
    ColumnSet read = columns_read(*plan);
    if (node != nullptr) read.insert(wanted.begin(), wanted.end());
    const bool passes_on = node == nullptr && plan->as<Project>() == nullptr && plan->as<Aggregate>() == nullptr;
    note_demands(input, passes_on ? ids_of(input->columns) : read,
                 node != nullptr ? conjuncts(node->predicate) : Exprs{}, demands);
  }
}

}  // namespace

PlanRef inline_common_tables(const PlanRef& plan) {
  const PlanRef split = Rewriter([](const PlanRef& node) {
    const auto* use = node->as<Shared>();
    const PlanRef lowest = use != nullptr ? lowest_unstorable(use->definition) : nullptr;
    return lowest ? rename(with_stored_input(use->definition, lowest), node->columns) : node;
  })(plan);

  std::map<PlanRef, std::size_t> copies{{split, 1}};
  std::set<PlanRef> definitions;
  std::set<PlanRef> stored;
  for (const PlanRef& node : readers_first(split)) {
    std::size_t count = copies[node];
    if (definitions.contains(node) && count > 1 && (count > kMostCopies || is_worth_storing(node))) {
      stored.insert(node);
      count = 1;
    }
    const auto add = [&](const PlanRef& below) {
      copies[below] += count;
      return below;
    };
    std::ranges::for_each(inputs(*node), add);
    for (const ExprRef& expr : expressions(*node)) map_subqueries(expr, add);
    if (const auto* use = node->as<Shared>()) definitions.insert(use->definition);
  }
  return Relinker([&](const PlanRef& use, Relinker& self) {
    const PlanRef& definition = std::get<Shared>(use->node).definition;
    return stored.contains(definition) ? make(Shared{self(definition)}, use->columns)
                                       : rename(self(definition), use->columns);
  })(split);
}

PlanRef narrow_common_tables(const PlanRef& plan, const PlanMap& pass) {
  std::map<PlanRef, Demand> demands;
  std::map<PlanRef, PlanRef> narrowed;
  const auto add = [&](const PlanRef& part, const PlanRef& rows) {
    const PlanRef& result = narrowed[part] = pass(rows);
    note_demands(result, ids_of(result->columns), {}, demands);
  };
  add(plan, plan);
  for (const PlanRef& node : readers_first(plan)) {
    const auto demand = demands.find(node);
    if (demand == demands.end()) continue;
    Columns columns;
    for (const Column& column : merge({}, node->columns)) {
      if (demand->second.columns.contains(column.id)) columns.push_back(column);
    }
    add(node, keep(filter(node, demand->second.condition(node->columns)), columns));
  }
  return Relinker([&](const PlanRef& use, Relinker& self) {
    const PlanRef& definition = std::get<Shared>(use->node).definition;
    const PlanRef& rows = narrowed.at(definition);
    const PlanRef kept = shared(self(rows));
    const Replacements stored = columns_in_branch(*rows, *kept);
    // The columns that nobody reads are pruned later.
    Assignments columns;
    for (std::size_t i = 0; i < use->columns.size(); ++i) {
      const auto found = stored.find(definition->columns[i].id);
      columns.push_back({use->columns[i], found != stored.end() ? found->second : null_of(use->columns[i].type)});
    }
    return project(kept, columns);
  })(narrowed.at(plan));
}

}  // namespace firn::delta
