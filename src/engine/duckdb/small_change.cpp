#include "engine/duckdb/small_change.h"

#include <algorithm>

#include "engine/memory/operators.h"
#include "plan/build.h"

namespace firn::engine::duck {

using namespace plan;
using memory::RowSet;

namespace {

/// A mirror of no more rows is read whole by a join that has no key to look up.
constexpr std::size_t kMostRowsReadWhole = 4096;

/// Up to this size, planning a computation takes DuckDB longer than doing it here.
constexpr std::int64_t kMostTinyCauses = 20'000;

bool is_row_by_row(const PlanRef& plan) { return plan->as<Filter>() != nullptr || plan->as<Project>() != nullptr; }

bool has_costly_filter(const PlanRef& plan) {
  return is_row_by_row(plan) &&
         ((plan->as<Filter>() != nullptr && !memory::can_run(*plan)) || has_costly_filter(inputs(*plan).front()));
}

bool has_join(const PlanRef& plan) {
  return plan->as<Spool>() == nullptr && (plan->as<Join>() != nullptr || std::ranges::any_of(inputs(*plan), has_join));
}

}  // namespace

SmallChange::SmallChange(Connection& connection, const Tables& tables, MirrorAccess& mirror_access,
                         Optimizations optimizations, Capacity capacity, std::int64_t causes)
    : connection_(connection),
      tables_(tables),
      mirror_access_(mirror_access),
      optimizations_(optimizations),
      capacity_(capacity),
      is_tiny_(causes <= kMostTinyCauses),
      rewrite_([this](const PlanRef& node) { return step(node); }) {}

PlanRef SmallChange::step(const PlanRef& node) {
  if (names_.contains(node)) return node;
  if (const auto* spool = node->as<Spool>()) {
    std::set<PlanRef> seen;
    find_shared(spool->input, seen);
    PlanRef held = hold(spool->input, run(spool->input));
    // This frees the rows of joins, but not a change that another spool may read.
    std::erase_if(known_, [](const auto& entry) { return has_join(entry.first); });
    return held;
  }
  const auto* scan = node->as<Scan>();
  return scan != nullptr && !print_scan(*scan, {}, tables_) ? empty(node->columns) : node;
}

void SmallChange::find_shared(const PlanRef& plan, std::set<PlanRef>& seen) {
  if (plan->as<Spool>() != nullptr) return;
  if (!seen.insert(plan).second) {
    if (is_few(plan)) shared_.insert(plan);
    return;
  }
  for (const PlanRef& input : inputs(*plan)) find_shared(input, seen);
}

PlanRef SmallChange::hold(const PlanRef& plan, RowSet rows) {
  if (rows.rows() == 0) return empty(plan->columns);
  held_bytes_ += rows.rows() * plan->columns.size() * sizeof(std::int64_t);
  if (held_bytes_ + arena_.reserved_bytes() > 2 * capacity_.bytes) throw OverCapacity();
  PlanRef held = make(Spool{plan}, plan->columns);
  names_[held] = offers_.emplace_back(Offer{rows, plan->columns}).item();
  known_[held] = std::move(rows);
  return held;
}

bool SmallChange::is_few(const PlanRef& plan) {
  if (plan->as<Spool>() != nullptr || plan->as<Values>() != nullptr) return true;
  if (const auto* scan = plan->as<Scan>()) return scan->except.has_value();
  if (const auto* join = plan->as<Join>()) {
    const bool right = is_few(join->right);
    if (right && is_few(join->left)) return true;
    return lookup_in(*plan) || (right && join->kind == JoinKind::Semi && !memory::JoinCondition(*join).keys.empty());
  }
  const std::vector<PlanRef> below = inputs(*plan);
  return !below.empty() && std::ranges::all_of(below, [&](const PlanRef& input) { return is_few(input); });
}

std::optional<Lookup> SmallChange::lookup_in(const Plan& plan) {
  const auto* join = plan.as<Join>();
  if (join == nullptr) return std::nullopt;
  for (const bool few_on_left : {false, true}) {
    std::optional<Lookup> lookup = Lookup::of(*join, few_on_left);
    if (lookup && is_few(lookup->few) && (!lookup->keys.empty() || mirror_for(*lookup) != nullptr)) return lookup;
  }
  return std::nullopt;
}

memory::Mirror* SmallChange::mirror_for(const Lookup& lookup) {
  if (!optimizations_.has(Optimization::Mirrors)) return nullptr;
  memory::Mirror* mirror = mirror_access_.mirror_of(*lookup.scan, lookup.key_fields(), capacity_);
  return mirror != nullptr && (!lookup.keys.empty() || mirror->rows() <= kMostRowsReadWhole) ? mirror : nullptr;
}

// Whole groups or partitions of a table may be many rows, which DuckDB sums up better where it reads them.
bool SmallChange::rereads(const PlanRef& plan) {
  if (plan->as<Spool>() != nullptr) return false;
  const auto* join = plan->as<Join>();
  if (join == nullptr) return std::ranges::any_of(inputs(*plan), [&](const PlanRef& input) { return rereads(input); });
  if (join->kind != JoinKind::Semi || is_few(join->left)) return false;
  const std::optional<Lookup> lookup = lookup_in(*plan);
  return !lookup || mirror_for(*lookup) == nullptr;
}

bool SmallChange::runs_here(const PlanRef& plan) {
  if (known_.contains(plan) || shared_.contains(plan)) return true;
  if (!memory::can_run(*plan)) return false;
  const std::vector<PlanRef> below = inputs(*plan);
  const bool are_few = std::ranges::all_of(below, [&](const PlanRef& input) { return is_few(input); });
  if (plan->as<Join>() != nullptr) return are_few || lookup_in(*plan);
  if (!are_few) return false;
  if (below.empty() || std::ranges::any_of(below, [&](const PlanRef& input) { return runs_here(input); }))
    return is_row_by_row(plan) || plan->as<UnionAll>() != nullptr || !rereads(plan);
  // DuckDB has the rows, and works on many of them faster as it reads them.
  if (plan->as<Filter>() != nullptr || plan->as<UnionAll>() != nullptr) return false;
  const auto computes = [](const ExprRef& expr) { return expr->as<Call>() != nullptr; };
  return is_tiny_ &&
         (plan->as<Project>() != nullptr ? std::ranges::any_of(expressions(*plan), computes) : !rereads(plan));
}

RowSet SmallChange::run(const PlanRef& plan) {
  if (const auto found = known_.find(plan); found != known_.end()) return found->second;
  try {
    if (shared_.erase(plan); runs_here(plan)) return known_[plan] = run_here(plan);
  } catch (const memory::Declined&) {
    return known_[plan] = fetch(delegated(plan));
  }
  return known_[plan] = fetch(delegated(plan));
}

RowSet SmallChange::run_here(const PlanRef& plan) {
  const std::optional<Lookup> lookup = lookup_in(*plan);
  std::vector<RowSet> below;
  for (const PlanRef& input : inputs(*plan))
    below.push_back(lookup && input == lookup->table ? look_up(*lookup) : run(input));
  return memory::run_node(*plan, below, most_rows(*plan));
}

std::size_t SmallChange::most_rows(const Plan& plan) const {
  return std::min(capacity_.rows, capacity_.bytes / (sizeof(std::int64_t) * (plan.columns.size() + 1)));
}

RowSet SmallChange::fetch(const PlanRef& plan) {
  if (is_empty(plan)) return RowSet::stack({}, plan->columns);
  return collect(connection_, print_plan(plan, tables_, names_), plan->columns, capacity_, arena_);
}

RowSet SmallChange::look_up(const Lookup& lookup) {
  const WantedKeys wanted(lookup, run(lookup.few));
  if (const PlanRef rows = from_mirror(lookup, wanted)) return run(lookup.table_over(rows));
  const PlanRef rows = from_table(lookup, wanted);
  // DuckDB would try a costly filter on every row before it looked at the keys.
  if (has_costly_filter(lookup.table)) return run(lookup.table_over(hold(rows, fetch(rows))));
  return fetch(lookup.table_over(rows));
}

PlanRef SmallChange::from_mirror(const Lookup& lookup, const WantedKeys& wanted) {
  memory::Mirror* mirror = wanted.is_empty() ? nullptr : mirror_for(lookup);
  if (mirror == nullptr) return nullptr;
  const RowSet keys = wanted.distinct();
  const memory::Rows rows = mirror->find(lookup.key_fields(), keys.keys(wanted.columns()), keys.rows());
  const Plan& scan = *lookup.scan;
  if (rows.size() > most_rows(scan)) return nullptr;
  return hold(lookup.scan, mirror->read(rows, std::get<Scan>(scan.node).fields, scan.columns));
}

PlanRef SmallChange::from_table(const Lookup& lookup, const WantedKeys& wanted) {
  if (wanted.is_empty()) return empty(lookup.scan->columns);
  const WantedKeys::Bounds bounds =
      optimizations_.has(Optimization::KeyRanges) ? wanted.bounds() : WantedKeys::Bounds{boolean(true)};
  PlanRef rows = filter(lookup.scan, bounds.condition);
  if (bounds.tight) return rows;
  return join(JoinKind::Semi, rows, hold(empty(wanted.columns()), wanted.distinct()), wanted.match());
}

PlanRef SmallChange::delegated(const PlanRef& plan, bool is_summed_up) {
  if (plan->as<Spool>() != nullptr || plan->as<Shared>() != nullptr) return plan;
  is_summed_up =
      is_summed_up || plan->as<Aggregate>() != nullptr || plan->as<Window>() != nullptr || plan->as<Limit>() != nullptr;
  const std::optional<Lookup> lookup = lookup_in(*plan);
  PlanRef found = lookup ? narrowed(*lookup) : nullptr;
  return map_inputs(plan, [&](const PlanRef& input) {
    if (lookup && input == lookup->table) return found;
    if (input->as<Spool>() != nullptr) return input;
    const bool is_better_here = known_.contains(input) || shared_.contains(input) ||
                                (has_join(input) && runs_here(input) && !(is_summed_up && rereads(input)));
    return is_better_here ? hold(input, run(input)) : delegated(input, is_summed_up);
  });
}

PlanRef SmallChange::narrowed(const Lookup& lookup) {
  try {
    const WantedKeys wanted(lookup, run(lookup.few));
    const PlanRef rows = from_mirror(lookup, wanted);
    return lookup.table_over(rows ? rows : from_table(lookup, wanted));
  } catch (const memory::Declined&) {
    return lookup.table;
  }
}

}  // namespace firn::engine::duck
