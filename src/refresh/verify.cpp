#include "refresh/verify.h"

#include <fmt/core.h>

#include "delta/by_value.h"
#include "plan/traverse.h"
#include "refresh/explain/disclosure.h"
#include "refresh/frozen.h"
#include "refresh/history/journal.h"
#include "refresh/reading.h"
#include "storage/statement.h"

namespace firn::refresh {
namespace {

using Outcome = Verification::Outcome;

const char* reason_to_skip(storage::Store& store, const Node& node, const Progress& progress) {
  const Compiled& plan = node.plan();
  const catalog::Relation& table = node.table;
  if (table.is_custom_incremental()) return "it is custom incremental, and so has no query to equal";
  if (plan.plan_hash != progress.plan_hash) return "its query or an input has changed since its last refresh";
  if (table.dynamic().thaws != progress.thaws) return "its frozen region has narrowed since its last refresh";
  if (plan::is_volatile(plan.whole) || plan.never_unchanged) return "its query gives another result each time";
  if (!versions_read(store, plan, progress)) return "its inputs' history at that time has expired";
  return nullptr;
}

Verification compare(storage::Store& store, const Node& node, const ProgressRef& progress, const Watch& watch) {
  const storage::ReadPoint read_point = store.read_point();
  Verification result{Outcome::Unchecked};
  auto version = progress ? store.ledger().version_for(node.table.id, progress->data_timestamp) : std::nullopt;
  // DML on a frozen region makes versions too.
  const auto latest = store.ledger().version_at(node.table.id, Instant::max());
  if (progress && latest && !latest->data_timestamp) version = latest;
  if (!version) {
    result.reason = "it is not initialized";
    return result;
  }
  const Instant time = progress->data_timestamp;
  result.data_timestamp = time;
  result.rows = version->rows;
  if (node.error) {
    const ErrorCode code = node.error->code();
    result.reason = fmt::format("its query no longer compiles: {}",
                                code.may_quote_data() ? withheld_message(code) : node.error->what());
    return result;
  }
  if (const char* reason = reason_to_skip(store, node, *progress)) {
    result.reason = reason;
    return result;
  }

  engine::Layout all_fields;
  for (const catalog::Field& field : node.plan().fields) all_fields.push_back({field.id, field.type});
  version->constants = progress->audit;
  Versions inputs = versions_at(store, *read_point.catalog, node.plan(), time);
  for (const auto& [input, read] : versions_read(store, node.plan(), *progress).value_or(Versions{})) {
    // The input may not have been behind a boundary at the last refresh, so the version read then is used.
    if (input.behind_boundary) inputs[input] = read;
  }
  const plan::PlanRef differences =
      delta::count_differences(active_rows(node.plan(), storage::stored_rows(all_fields, *version), time),
                               active_rows(node.plan(), reading(node.plan().whole, inputs, time), time));
  store.engine().sync();
  const Row counts = engine::fetch_all(store.engine(), store.commit_times().supply(differences), watch).at(0);
  result.missing = as_int64(counts[0]);
  result.extra = as_int64(counts[1]);
  result.outcome = result.missing + result.extra == 0 ? Outcome::Equal : Outcome::Different;
  return result;
}

}  // namespace

Verification verify(storage::Store& store, const Journal& journal, const Node& node, const Watch& watch) {
  // A refresh may move on meanwhile, but clean-up must not take the versions that it leaves behind.
  const auto pin = store.ledger().pin(Instant::min());
  return compare(store, node, journal.progress(node.table.id), watch);
}

const char* name_of(Verification::Outcome outcome) {
  if (outcome == Verification::Outcome::Unchecked) return "UNCHECKED";
  return outcome == Verification::Outcome::Equal ? "EQUAL" : "DIFFERENT";
}

}  // namespace firn::refresh
