#include "engine/duckdb/scans.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "engine/duckdb/scalar/scalar.h"

namespace firn::engine::duck {
namespace {

using plan::Snapshot;
using Conditions = std::vector<std::string>;

std::string within(std::string_view stamp, const Snapshot& snapshot) {
  std::string bound = fmt::format("{} <= {}", stamp, snapshot.highest);
  if (snapshot.excluded.empty()) return bound;
  return fmt::format("{} AND {} NOT IN {}", bound, stamp, print_stamps(snapshot.excluded));
}

/// The condition starts with a plain bound, since only that prunes a scan.
std::string outside(std::string_view stamp, const Snapshot& snapshot) {
  const std::string bound = fmt::format("{} > {}", stamp, snapshot.complete_through());
  return snapshot.excluded.empty() ? bound : fmt::format("{} AND NOT ({})", bound, within(stamp, snapshot));
}

std::string select(const std::string& list, const std::string& table, const Conditions& conditions) {
  return fmt::format("SELECT {} FROM {}{}{}", list, table, conditions.empty() ? "" : " WHERE ",
                     join_text(conditions, " AND "));
}

std::string field_list(const plan::Scan& scan, const plan::Columns& columns, const TableFacts& facts, bool of_history) {
  std::string list = columns.empty() ? "1" : "";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const FieldId field = scan.fields[i];
    const bool present =
        field == plan::kRemovalField ? of_history : field <= kRowIdField || facts.fields.contains(field);
    list += fmt::format("{}{} {}", i == 0 ? "" : ",",
                        present ? field_name(field) : print_expression(plan::null_of(columns[i].type), {}),
                        print_column(columns[i].id));
  }
  return list;
}

/// Returns a SELECT for each of the two tables that may have some of the scan's row versions.
std::vector<std::string> stored_parts(const plan::Scan& scan, const plan::Columns& columns, TableFacts facts,
                                      const Overlay& overlay) {
  const std::string list = field_list(scan, columns, facts, false);
  const std::string history_list = field_list(scan, columns, facts, true);
  const StorageId table = scan.state.value().storage;
  const Snapshot snapshot = plan::without(scan.state.value().snapshot, overlay.undone);
  const auto except = scan.except ? std::optional(plan::without(*scan.except, overlay.undone)) : std::nullopt;
  for (const Stamp stamp : overlay.undone) {
    facts.written = std::max(facts.written, stamp);
    facts.removed = std::max(facts.removed, stamp);
  }

  Conditions live;
  if (facts.written > snapshot.complete_through()) live.push_back(within("born", snapshot));
  if (scan.written_in) live.push_back(within("born", *scan.written_in));
  if (scan.with_removed) {
    if (except) live.push_back(outside("born", *except));
    return {select(list, live_table(table), live), select(history_list, dead_table(table), live)};
  }
  Conditions dead = live;
  dead.push_back(outside("died", snapshot));
  bool reads_live = true;
  if (except) {
    reads_live = std::min(snapshot.highest, facts.written) > except->complete_through();
    live.push_back(outside("born", *except));
    const std::string gone = within("died", *except);
    dead.push_back(reads_live ? fmt::format("({} OR {})", live.back(), gone) : gone);
  }
  if (overlay.removed) {
    live.push_back(print_absence("id", *overlay.removed));
    // A version that an undone write removed is still in the history table, although it was the row's last.
    if (!overlay.undone.empty())
      dead.push_back(fmt::format("(died NOT IN {} OR {})", print_stamps(overlay.undone), live.back()));
  }

  std::vector<std::string> parts;
  if (reads_live) parts.push_back(select(list, live_table(table), live));
  if (facts.removed > snapshot.complete_through()) parts.push_back(select(history_list, dead_table(table), dead));
  return parts;
}

}  // namespace

std::optional<std::string> Scans::print(const plan::PlanRef& scan) {
  const auto& node = std::get<plan::Scan>(scan->node);
  if (!node.state) throw internal_error("A scan reached the engine without a snapshot.");
  const TableFacts facts = tables_.facts(node.state->storage);
  auto laid = overlays_.find(scan);
  if (laid == overlays_.end()) {
    const Overlay overlay = source_ ? source_(*scan) : Overlay{};
    laid = overlays_.emplace(scan, Laid{overlay, {overlay.rows, scan->columns}}).first;
  }
  const auto& [overlay, offer] = laid->second;
  std::vector<std::string> parts = stored_parts(node, scan->columns, facts, overlay);
  if (overlay.rows.rows > 0) parts.push_back("SELECT * FROM " + offer.item());
  if (parts.empty()) return std::nullopt;
  return join_text(parts, " UNION ALL ");
}

}  // namespace firn::engine::duck
