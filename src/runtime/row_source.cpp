#include "runtime/row_source.h"

#include <algorithm>
#include <functional>

#include "plan/build.h"
#include "plan/fed_rows.h"
#include "plan/traverse.h"
#include "runtime/speculation.h"

namespace firn::runtime {

using namespace plan;

namespace {

using ProgramRef = std::shared_ptr<const Program>;

/// A statement's lookup that finds more rows is given up early, and the column store runs the statement.
constexpr std::size_t kMostRowsOfStatement = 16'384;
constexpr std::size_t kRowsForAnyChange = std::size_t{1} << 19U;
constexpr std::size_t kRowsForEachCause = 16;
/// More rows of DML are written straight to the column store, since a refresh gains little from having them in memory.
constexpr std::size_t kMostRowsLogged = 1'000'000;

ProgramRef program_of(const Changes& changes) {
  if (!changes.compiled) return std::make_shared<const Program>(changes.rows);
  if (!changes.compiled->has_value()) *changes.compiled = std::make_shared<const Program>(changes.rows);
  return std::any_cast<ProgramRef>(*changes.compiled);
}

}  // namespace

bool RowSource::is_on() const { return parts_.optimizations.has(Optimization::InMemory) && !reader_.hints().many_rows; }

RowSet RowSource::or_retry(const std::function<RowSet()>& compute) {
  try {
    return compute();
  } catch (const OverCapacity&) {
    reader_.hints().many_rows = true;
    throw engine::Retry(reader_.hints());
  }
}

std::optional<RowSet> RowSource::by_lookups(const PlanRef& plan, bool is_query) {
  const auto is_cold = [&](const Plan& node) {
    const auto* scan = node.as<Scan>();
    return scan != nullptr && (scan->except || scan->with_removed || !reader_.is_hot(scan->state.value().storage));
  };
  const bool reads_hot_tables = is_query && !any_node(plan, is_cold);
  const auto is_unfit = [&](const Plan& node) {
    const auto* scan = node.as<Scan>();
    if (scan == nullptr) return (node.as<FileScan>() != nullptr && !batch_of(node)) || node.as<Spool>() != nullptr;
    return is_bulk_pinned_ ||
           (is_query && !reads_hot_tables && reader_.rows_in(scan->state.value().storage) <= kMostRowsOfSmallTable);
  };
  if (any_node(plan, is_unfit)) return std::nullopt;
  const auto program = std::make_shared<const Program>(with_lookups(plan));
  const bool reads_whole = reads_hot_tables && !program->root().read_whole.empty() &&
                           std::ranges::all_of(program->operators(), &Operator::can_compute);
  if (!reads_whole && !program->is_self_contained()) return std::nullopt;
  reader_.keep(program);
  const Capacity capacity{kMostRowsOfStatement, parts_.budgets.capacity().bytes};
  const auto run = [&](Workspace& workspace) {
    return Executor(*program, {Purpose::Statement, capacity, parts_.optimizations}, reader_, parts_.indexes, workspace)
        .run();
  };
  try {
    if (any_node(plan, draws_numbers)) {
      // A run that is declined half way would leave a gap in the sequence, so one that draws nothing comes first.
      Workspace trial{StringArena(capacity.bytes), [](const engine::CounterDraw& draw) { return draw.start; }};
      run(trial);
    }
    return run(workspace_);
  } catch (const Declined&) {
    return std::nullopt;
  } catch (const OverCapacity&) {
    if (!is_bulk_pinned_) reader_.end_bulk();
    return std::nullopt;
  }
}

std::optional<RowSet> RowSource::by_speculation(const PlanRef& plan, bool keeps_order) {
  const Capacity most = parts_.budgets.capacity();
  const Capacity capacity{std::min(most.rows, kMostRowsLogged), most.bytes / 2};
  if (is_bulk_pinned_ || !is_worth_trying(plan, capacity.rows, std::bind_front(&TableReader::rows_in, &reader_)))
    return std::nullopt;
  try {
    return RowSet(keeps_order ? reader_.fetch_in_order(plan, capacity) : reader_.fetch(plan, capacity), plan->columns);
  } catch (const OverCapacity&) {
    reader_.end_bulk();
    return std::nullopt;
  }
}

std::optional<RowSet> RowSource::of_query(const PlanRef& plan) {
  if (std::optional<RowSet> rows = is_on() ? by_lookups(plan, true) : std::nullopt) return rows;
  if (any_node(plan, [](const Plan& node) { return node.as<Spool>() != nullptr; })) pin_bulk();
  return std::nullopt;
}

std::optional<RowSet> RowSource::of_insert(const PlanRef& rows) {
  if (!is_on()) return std::nullopt;
  std::optional<RowSet> found = by_lookups(rows, false);
  return found ? found : by_speculation(rows, true);
}

std::optional<RowSet> RowSource::of_update(PlanRef& rows) {
  if (!is_on()) return std::nullopt;
  if (std::optional<RowSet> found = by_lookups(rows, false)) return found;
  const Capacity capacity = parts_.budgets.capacity();
  const std::size_t most_rows = std::min(capacity.rows, kMostRowsLogged);
  if (!is_bulk_pinned_ && is_worth_trying(rows, most_rows, std::bind_front(&TableReader::rows_in, &reader_)))
    return by_speculation(rows, false);
  pin_bulk();
  rows = spool(rows);
  const auto count = static_cast<std::size_t>(reader_.bulk().fill(rows));
  if (count > most_rows || count * rows->columns.size() * sizeof(StringRef) > capacity.bytes) return std::nullopt;
  return or_retry([&] { return RowSet(reader_.fetch(rows, capacity), rows->columns); });
}

std::optional<RowSet> RowSource::of_refresh(const Changes& changes) {
  const auto causes = static_cast<std::size_t>(changes.causes.value());
  const Capacity most = parts_.budgets.capacity();
  if (!is_on() || causes > most.rows / 2) return std::nullopt;
  const ProgramRef program = program_of(changes);
  reader_.keep(program);
  const Capacity capacity{std::min(most.rows, std::max(kRowsForAnyChange, kRowsForEachCause * causes)), most.bytes};
  return or_retry([&] {
    return Executor(*program, {Purpose::Refresh, capacity, parts_.optimizations, changes.states, changes.measures},
                    reader_, parts_.indexes, workspace_)
        .run();
  });
}

}  // namespace firn::runtime
