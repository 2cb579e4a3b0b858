#include "runtime/executor.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "plan/build.h"
#include "plan/traverse.h"
#include "runtime/operators/morsels.h"

namespace firn::runtime {

using namespace plan;

namespace {

/// Whether a join has no rows if this side has none.
bool needs_rows(JoinKind kind, bool is_left) {
  return is_left ? kind != JoinKind::Full : kind == JoinKind::Inner || kind == JoinKind::Semi;
}

}  // namespace

Executor::Executor(const Program& program, Setting setting, TableReader& reader, Indexes& indexes, Workspace& workspace)
    : program_(program),
      setting_(std::move(setting)),
      reader_(reader),
      workspace_(workspace),
      finder_(setting_, reader, indexes, workspace),
      results_(program.operators().size()),
      fetches_(reader.fetches()) {}

RowSet Executor::run() {
  RowSet rows = rows_of(program_.root());
  if (setting_.purpose != Purpose::Refresh) return rows;
  for (const Operator& op : program_.operators()) {
    if (op.lookup && !results_[op.number].has_looked_up) finder_.note_unreached(*op.lookup, scan_of(*op.lookup->scan));
  }
  return rows;
}

Scan Executor::scan_of(const Plan& scan) const { return with_states(std::get<Scan>(scan.node), setting_.states); }

std::size_t Executor::most_rows(const Plan& plan) const {
  return std::min(setting_.capacity.rows, setting_.capacity.bytes / (sizeof(std::int64_t) * (plan.columns.size() + 1)));
}

RowSet Executor::rows_of(const Operator& op) {
  Result& result = results_[op.number];
  const auto bytes = [&] { return result.rows.value().rows() * op.plan->columns.size() * sizeof(std::int64_t); };
  if (!result.rows) {
    if (reader_.watch().stop.stop_requested()) throw cancelled_error();
    RowSet rows = produce(op);
    // The time of an operator that only arranges columns goes to the next.
    if (op.plan->as<Project>() == nullptr && op.plan->as<Spool>() == nullptr && op.plan->as<UnionAll>() == nullptr)
      measure(*op.plan, Measure::Means::InMemory, rows.rows());
    if (op.readers <= 1) return rows;
    result.rows = std::move(rows);
    held_bytes_ += bytes();
    if (held_bytes_ + workspace_.arena.reserved_bytes() > 2 * setting_.capacity.bytes) throw OverCapacity();
  }
  if (++result.reads < op.readers) return *result.rows;
  held_bytes_ -= bytes();
  return *std::exchange(result.rows, std::nullopt);
}

void Executor::measure(const Plan& node, Measure::Means means, std::size_t rows) {
  const bool has_fetched = std::exchange(fetches_, reader_.fetches()) != reader_.fetches();
  if (setting_.measures == nullptr || (rows == 0 && means == Measure::Means::InMemory && !has_fetched)) return;
  const auto now = std::chrono::steady_clock::now();
  setting_.measures->push_back(
      {&node, has_fetched ? Measure::Means::ColumnStore : means, rows, now - std::exchange(measured_, now)});
}

bool Executor::reads_large_table(const Operator& op) const {
  return std::ranges::any_of(op.read_whole, [&](const Operator* source) {
    return !source->whole || !setting_.optimizations.has(Optimization::Indexes) ||
           !finder_.is_small(scan_of(*source->plan).state.value().storage);
  });
}

bool Executor::reads_stored_change(const Operator& op) {
  return std::ranges::any_of(op.changes, [&](const Operator* scan) {
    const auto [known, is_new] = writes_.try_emplace(scan);
    if (is_new) known->second = reader_.recent_writes(scan_of(*scan->plan));
    return !known->second;
  });
}

RowSet Executor::produce(const Operator& op) {
  if (op.condition) return join(op);
  // The column store filters and sums up rows sooner than it hands them over.
  const bool sums_stored = op.plan->as<Aggregate>() != nullptr && !op.is_opaque && reads_stored_change(*op.inputs[0]);
  const bool is_union = op.plan->as<UnionAll>() != nullptr && !op.is_opaque;
  if (sums_stored || reads_stored_change(op) || (!is_union && reads_large_table(op))) return fetch(delegated(op));
  if (op.plan->as<Scan>() != nullptr) return read(op);
  if (!op.pipeline.empty()) return run_pipeline(op.pipeline);
  std::vector<RowSet> inputs;
  inputs.reserve(op.inputs.size());
  for (const Operator* input : op.inputs) inputs.push_back(rows_of(*input));
  return compute(op, inputs);
}

RowSet Executor::compute(const Operator& op, const std::vector<RowSet>& inputs) {
  const auto* aggregate = op.plan->as<Aggregate>();
  const bool has_no_input =
      !inputs.empty() && std::ranges::all_of(inputs, [](const RowSet& rows) { return rows.rows() == 0; });
  if (has_no_input && (aggregate == nullptr || !aggregate->keys.empty())) return op.no_rows;
  try {
    if (!op.can_compute) throw Declined();
    return op.condition ? run_join(*op.plan, *op.condition, inputs[0], inputs[1], most_rows(*op.plan), workspace_)
                        : run_node(*op.plan, inputs, most_rows(*op.plan), workspace_);
  } catch (const Declined&) {
    if (setting_.purpose == Purpose::Statement) throw;
  }
  auto rows = inputs.begin();
  return fetch(map_inputs(op.plan, [&](const PlanRef& input) {
    return reader_.bulk().offer((rows++)->block(input->columns), input->columns);
  }));
}

RowSet Executor::run_pipeline(const std::vector<const Operator*>& pipeline) {
  RowSet rows = rows_of(*pipeline.front()->inputs[0]);
  std::vector<const Plan*> nodes;
  for (const Operator* op : pipeline) nodes.push_back(op->plan.get());
  try {
    if (std::optional<RowSet> groups = aggregate_by_morsels(nodes, rows, workspace_)) return *std::move(groups);
  } catch (const Declined&) {  // NOLINT(bugprone-empty-catch): the operator that declines is found below.
  }
  for (const Operator* op : pipeline) rows = compute(*op, {rows});
  return rows;
}

RowSet Executor::join(const Operator& op) {
  const JoinKind kind = std::get<Join>(op.plan->node).kind;
  std::vector<RowSet> inputs(2);
  std::vector<bool> is_known(2, false);
  // A side with few rows comes first, since if it has none the other may not be needed.
  for (const std::size_t side : {0U, 1U}) {
    if (!op.inputs[side]->is_few) continue;
    inputs[side] = rows_of(*op.inputs[side]);
    is_known[side] = true;
    if (inputs[side].rows() == 0 && needs_rows(kind, side == 0)) return op.no_rows;
  }
  if (reads_large_table(op)) {
    std::size_t side = 0;
    return fetch(map_inputs(op.plan, [&](const PlanRef& input) {
      const std::size_t own = side++;
      return is_known[own] ? reader_.bulk().offer(inputs[own].block(input->columns), input->columns)
                           : delegated(*op.inputs[own]);
    }));
  }
  for (const std::size_t side : {0U, 1U}) {
    if (!is_known[side]) inputs[side] = op.lookup ? look_up(op, inputs[1 - side]) : rows_of(*op.inputs[side]);
  }
  if (inputs[1].rows() == 0 && kind == JoinKind::Anti) return inputs[0];
  if (inputs[0].rows() == 0 ? needs_rows(kind, true) : inputs[1].rows() == 0 && needs_rows(kind, false))
    return op.no_rows;
  return compute(op, inputs);
}

RowSet Executor::read(const Operator& scan) {
  const Scan node = scan_of(*scan.plan);
  const Columns& columns = scan.plan->columns;
  if (node.except) return {versions_in(writes_.at(&scan).value(), node, columns), columns};
  const std::optional<RowBlock> rows =
      finder_.from_index(node, scan.whole.value(), WantedWords{Words(1, 0)}, most_rows(*scan.plan));
  return rows ? RowSet(*rows, columns) : fetch(scan.plan);
}

RowSet Executor::look_up(const Operator& join, const RowSet& few) {
  const Lookup& lookup = join.lookup.value();
  const Operator& table = *join.inputs[lookup.few_on_left ? 1 : 0];
  std::optional<WantedKeys> wanted;
  try {
    wanted.emplace(lookup, few, workspace_);
  } catch (const Declined&) {
    return fetch(table.plan);
  }
  if (wanted->is_empty()) return table.no_rows;
  results_[join.number].has_looked_up = true;
  const Scan scan = scan_of(*lookup.scan);
  const RowBlock found = finder_.find(lookup, scan, *wanted, most_rows(*lookup.scan));
  RowSet rows = run_over(table, {found, lookup.scan->columns});
  const bool is_ordered = lookup.ordered && finder_.has_index(scan, lookup.ordered->index);
  if (!is_ordered) finder_.note_filtered(lookup, scan, found.rows, rows.rows());
  measure(*lookup.scan, is_ordered ? Measure::Means::OrderedLookup : Measure::Means::Lookup, found.rows);
  return rows;
}

RowSet Executor::run_over(const Operator& op, const RowSet& scanned) {
  return op.inputs.empty() ? scanned : compute(op, {run_over(*op.inputs[0], scanned)});
}

PlanRef Executor::delegated(const Operator& op) {
  if (op.inputs.empty()) return op.plan;
  auto next = op.inputs.begin();
  return map_inputs(op.plan, [&](const PlanRef& input) {
    const Operator& below = **next++;
    if (!below.is_few || reads_stored_change(below)) return delegated(below);
    return reader_.bulk().offer(rows_of(below).block(input->columns), input->columns);
  });
}

RowSet Executor::fetch(const PlanRef& plan) {
  if (setting_.purpose == Purpose::Statement) throw Declined();
  if (is_empty(plan)) return RowSet::stack({}, plan->columns);
  return {reader_.fetch(with_states(plan, setting_.states), setting_.capacity), plan->columns};
}

}  // namespace firn::runtime
