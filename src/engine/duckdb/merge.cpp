#include "engine/duckdb/merge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/join.h"
#include "columns/key_ranges.h"
#include "engine/duckdb/exchange.h"

namespace firn::engine::duck {
namespace {

constexpr std::size_t kRowsOfGroup = 122'880;

/// Offers a block whose first `counters` columns are a row id and stamps, and whose others are fields.
Offer offer_of(const RowBlock& rows, std::size_t counters, const Layout& layout = {}) {
  Offer offer{rows};
  for (std::size_t i = 0; i < counters; ++i) offer.columns.push_back(plan::Column::fresh(Type::counter()));
  for (const StoredField& field : layout) offer.columns.push_back(plan::Column::fresh(field.type));
  return offer;
}

std::string field_names(const Layout& layout) {
  return join_text(layout, "", [](const StoredField& field) { return ',' + field_name(field.id); });
}

Stamp highest_in(const RowBlock& rows, std::size_t column) {
  return rows.rows == 0 ? 0 : std::ranges::max(rows.columns[column]->words());
}

/// `unwritten` has the table's fields that the writes know nothing of, such as dropped ones. An older reader may still
/// want their values.
std::string print_history(const NetChange& change, const Offer& history, const std::set<FieldId>& unwritten) {
  const auto listed = [&](std::string_view prefix) {
    return join_text(unwritten, "", [&](FieldId field) { return fmt::format(",{}{}", prefix, field_name(field)); });
  };
  std::string sql = fmt::format("INSERT INTO {} (id,born,died{}{}) SELECT h.*{} FROM {} h", dead_table(change.table),
                                field_names(change.layout), listed(""), listed("t."), history.item());
  if (unwritten.empty()) return sql;
  return fmt::format("{} LEFT JOIN {} t ON t.id={} AND t.born={}", sql, live_table(change.table),
                     print_column(history.columns[0].id), print_column(history.columns[1].id));
}

std::string print_range(const KeyRanges::Range& range) {
  return range.first == range.last ? fmt::format("id={}", range.first)
                                   : fmt::format("id BETWEEN {} AND {}", range.first, range.last);
}

/// `set` has the removed rows' ids, and must outlive the statement.
std::string print_deletion(StorageId table, const RowBlock& removed, const IdSet& set,
                           const Optimizations& optimizations) {
  constexpr std::size_t kLongestList = 8;
  const Words& ids = removed.columns[0]->words();
  std::vector<std::string> conditions;
  bool exact = false;
  if (optimizations.has(Optimization::KeyRanges)) {
    const KeyRanges ranges(ids);
    exact = ranges.span() == ids.size();
    if (!exact && ids.size() <= kLongestList) {
      exact = true;
      conditions.push_back(fmt::format("id IN ({})", fmt::join(ids, ",")));
    } else {
      conditions.push_back('(' + join_text(ranges.ranges, " OR ", print_range) + ')');
    }
    // A row keeps its id through updates, so in a table that has many, only the stamps are in order.
    const auto [oldest, newest] = std::ranges::minmax(removed.columns[1]->words());
    conditions.push_back(fmt::format("born BETWEEN {} AND {}", oldest, newest));
  }
  if (!exact) conditions.push_back("NOT " + print_absence("id", set));
  return fmt::format("DELETE FROM {} WHERE {}", live_table(table), join_text(conditions, " AND "));
}

}  // namespace

void require_removed(std::int64_t removed, std::int64_t named) {
  if (removed != named) throw internal_error("A change removes a row twice, or one that is not there.");
}

void merge_change(Connection& connection, Tables& tables, const NetChange& change, const Optimizations& optimizations) {
  std::set<FieldId> unwritten = tables.facts(change.table).fields;
  for (const StoredField& field : change.layout) unwritten.erase(field.id);
  tables.update(change.table, [&](TableFacts& facts) {
    facts.written = std::max({facts.written, highest_in(change.added, 1), highest_in(change.history, 1)});
    facts.removed = std::max(facts.removed, highest_in(change.history, 2));
  });
  // DuckDB would compress a whole row group at once, which takes three times as long as logging it. A checkpoint does
  // it later.
  if (std::max(change.added.rows, change.history.rows) >= kRowsOfGroup)
    connection.execute("SET SESSION enable_optimistic_write=false");

  if (change.history.rows > 0)
    connection.execute(print_history(change, offer_of(change.history, 3, change.layout), unwritten));
  if (change.removed.rows > 0) {
    IdSet ids;
    ids.insert(change.removed.columns[0]->words());
    require_removed(connection.number(print_deletion(change.table, change.removed, ids, optimizations)),
                    static_cast<std::int64_t>(change.removed.rows));
  }
  if (change.added.rows > 0) {
    const Offer added = offer_of(change.added, 2, change.layout);
    connection.execute(fmt::format("INSERT INTO {} (id,born{}) SELECT * FROM {}", live_table(change.table),
                                   field_names(change.layout), added.item()));
  }
}

}  // namespace firn::engine::duck
