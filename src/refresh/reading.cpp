#include "refresh/reading.h"

#include <fmt/core.h>

#include <algorithm>

#include "delta/clock.h"
#include "plan/build.h"
#include "storage/statement.h"

namespace firn::refresh {

using namespace plan;

Versions versions_at(storage::Store& store, const catalog::Catalog& catalog, const Compiled& compiled, Instant time) {
  Versions versions;
  for (const Input& input : compiled.inputs) {
    const auto version = input.behind_boundary ? store.ledger().version_at(input.table, time)
                                               : store.ledger().version_for(input.table, time);
    if (!version) {
      throw Error(errc::kNotInitialized,
                  fmt::format("The input '{}' is not initialized, or has no data for that time.",
                              catalog.qualified_name(*catalog.get<catalog::Relation>(input.table))));
    }
    versions[input] = *version;
  }
  return versions;
}

std::shared_ptr<const void> pin_positions(storage::Store& store, const Progress& progress) {
  Instant oldest = progress.data_timestamp;
  for (const Position& position : progress.positions) oldest = std::min(oldest, position.committed);
  return store.ledger().pin(oldest);
}

std::optional<Versions> versions_read(storage::Store& store, const Compiled& compiled, const Progress& progress) {
  if (progress.positions.size() != compiled.inputs.size()) return std::nullopt;
  Versions versions;
  for (std::size_t i = 0; i < compiled.inputs.size(); ++i) {
    const auto version = store.ledger().version_at(compiled.inputs[i].table, progress.positions[i].committed);
    if (!version || version->committed != progress.positions[i].committed) return std::nullopt;
    versions[compiled.inputs[i]] = *version;
  }
  return versions;
}

bool has_read_all(storage::Store& store, const Compiled& compiled, const Progress& progress) {
  const auto is_latest = [&](const Position& read) {
    return !store.ledger().version_after(read.table, read.committed);
  };
  return progress.plan_hash == compiled.plan_hash &&
         std::ranges::equal(progress.positions, compiled.inputs, {}, &Position::table, &Input::table) &&
         std::ranges::all_of(progress.positions, is_latest);
}

PlanRef reading(const PlanRef& plan, const Versions& versions, Instant time) {
  return Rewriter([&](const PlanRef& node) {
    const auto* scan = node->as<Scan>();
    return scan == nullptr ? node : storage::scan_of(node, versions.at({scan->table, scan->behind_boundary}));
  })(delta::at_time(plan, time));
}

Exprs evaluate(storage::Store& store, Exprs exprs) {
  if (std::ranges::all_of(exprs, [](const ExprRef& expr) { return expr->as<Literal>() != nullptr; })) return exprs;
  Assignments assignments;
  for (const ExprRef& expr : exprs) assignments.push_back(assign(expr));
  const Row row = engine::fetch_all(store.engine(), project(single_row(), assignments)).at(0);
  for (std::size_t i = 0; i < exprs.size(); ++i) exprs[i] = literal(row[i], exprs[i]->type);
  return exprs;
}

std::pair<std::int64_t, std::int64_t> visible_change(const storage::Version& then, const storage::Version& now) {
  const std::int64_t hidden = now.hidden - then.hidden;
  return {now.added - then.added - hidden, now.removed - then.removed - hidden};
}

delta::InputSpan span_between(const TableState& before, const TableState& after,
                              std::pair<std::int64_t, std::int64_t> visible, bool any_updates) {
  // An update to hidden columns cancels only if both its halves are read.
  const bool updates = any_updates && visible.first + visible.second > 0;
  return {before, after, visible.first > 0 || updates, visible.second > 0 || updates, updates};
}

delta::InputSpan span_between(const storage::Version& then, const storage::Version& now) {
  delta::InputSpan span = span_between(then.state, now.state, visible_change(then, now), now.updated > then.updated);
  span.rows = now.rows;
  return span;
}

bool holds(storage::Store& store, const ExprRef& condition) {
  return is_constant(evaluate(store, {condition}).front(), true);
}

}  // namespace firn::refresh
