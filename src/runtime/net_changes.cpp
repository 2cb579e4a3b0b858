#include "runtime/net_changes.h"

#include <algorithm>
#include <limits>
#include <set>
#include <span>

#include "base/overloaded.h"
#include "runtime/operators/vector_operations.h"

namespace firn::runtime {
namespace {

Stamp stamp_of_write(const WriteRef& write) { return write->stamp; }

/// Returns the row id and the stamp of each version that a write removed, and that none of `writes` had added.
RowBlock stored_versions(const Write& write, std::span<const WriteRef> writes) {
  RowBlock versions{write.removed.rows, {write.removed.columns[0], write.removed.columns[1]}};
  if (write.newest_removed < writes.front()->stamp) return versions;
  const Words& born = versions.columns[1]->words();
  Rows stored;
  for (std::uint32_t row = 0; row < born.size(); ++row) {
    if (!std::ranges::binary_search(writes, born[row], {}, stamp_of_write)) stored.push_back(row);
  }
  return gather(versions, stored);
}

engine::NetChange net_change(std::span<const WriteRef> writes, Stamp purged) {
  engine::NetChange change{writes.front()->table, writes.front()->layout};
  plan::Scan live{.fields = {kRowIdField, plan::kStampField},
                  .state = plan::TableState{change.table, {std::numeric_limits<Stamp>::max()}}};
  plan::Columns columns(2, {{}, Type::counter()});
  std::vector<Type> history_types(3, Type::counter());
  for (const auto& [field, type] : change.layout) {
    live.fields.push_back(field);
    columns.push_back({{}, type});
    history_types.push_back(type);
  }
  std::vector<RowBlock> removed;
  std::vector<RowBlock> history;
  for (const WriteRef& write : writes) {
    if (write->removed.rows == 0) continue;
    removed.push_back(stored_versions(*write, writes));
    if (write->stamp <= purged) continue;
    std::vector<ColumnVectorRef>& kept = history.emplace_back(write->removed).columns;
    kept.insert(kept.begin() + 2, repeated(Int128{write->stamp}, Type::counter(), write->removed.rows));
  }
  change.removed = concatenated(removed, {Type::counter(), Type::counter()});
  change.history = concatenated(history, history_types);
  change.added = versions_in(writes, live, columns);
  return change;
}

}  // namespace

std::map<StorageId, TableEntries> by_table(const LoggedFrames& frames) {
  std::map<StorageId, TableEntries> tables;
  for (const auto& frame : frames) {
    for (const Entry& entry : frame->entries) {
      TableEntries& table = tables[table_of(entry)];
      std::visit(Overloaded{[&](const WriteRef& write) { table.writes.push_back(write); },
                            [&](const Undo& undo) { std::ranges::copy(undo.stamps, std::back_inserter(table.undone)); },
                            [&](const Purge& purge) { table.purged = std::max(table.purged, purge.through); },
                            [&](const Drop& /*drop*/) { table.is_dropped = true; }},
                 entry);
    }
  }
  for (auto& [id, table] : tables) {
    std::set<Stamp> undone(table.undone.begin(), table.undone.end());
    std::erase_if(table.writes, [&](const WriteRef& write) { return undone.erase(write->stamp) > 0; });
    table.undone.assign(undone.begin(), undone.end());
    std::ranges::sort(table.writes, {}, stamp_of_write);
  }
  return tables;
}

std::vector<engine::NetChange> net_changes(const Writes& writes, Stamp purged) {
  std::vector<engine::NetChange> changes;
  for (auto first = writes.begin(); first != writes.end();) {
    const auto end =
        std::find_if(first, writes.end(), [&](const WriteRef& write) { return write->layout != (*first)->layout; });
    changes.push_back(net_change({first, end}, purged));
    first = end;
  }
  return changes;
}

}  // namespace firn::runtime
