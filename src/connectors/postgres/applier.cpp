#include "connectors/postgres/applier.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace firn::connectors::postgres {

Applier::Applier(const Job& job, const catalog::Source& source) : job_(job) {
  const catalog::CatalogRef catalog = job.store.catalog();
  for (const catalog::SourceTable& filled : source.tables) {
    const auto* table = catalog->get<catalog::Relation>(filled.id);
    if (table == nullptr) throw cancelled_error();
    tables_.emplace(filled.upstream.id, Table{filled.id, {job, filled.upstream, *table}});
  }
}

// The source may know of columns that were added after the rows now being sent were written.
bool Applier::set_layout(const Layout& layout) {
  Table& table = tables_.at(layout.table);
  const std::vector<catalog::UpstreamColumn>& known = table.reader.upstream().columns;
  if (layout.columns.size() > known.size() ||
      !std::ranges::equal(layout.columns, std::span(known).first(layout.columns.size()), {}, {},
                          &catalog::UpstreamColumn::name))
    return false;
  const RowChanges::Key key{layout.key, !layout.is_full};
  if (key == table.changes.key()) return true;
  if (!table.changes.is_empty()) spill();
  table.changes = RowChanges(key);
  return true;
}

Row Applier::read(const Table& table, const Tuple& tuple) {
  const std::vector<catalog::UpstreamColumn>& columns = table.reader.upstream().columns;
  Row row(columns.size());
  for (std::size_t i = 0; i < row.size(); ++i)
    table.reader.read(i, i < tuple.size() ? tuple[i].text : std::optional<std::string_view>(columns[i].initial),
                      row[i]);
  return row;
}

void Applier::add(const Change& change, std::size_t bytes) {
  const auto found = tables_.find(change.table);
  if (found == tables_.end()) return;
  Table& table = found->second;
  if (change.is_insert) {
    table.changes.insert(read(table, change.row));
  } else if (change.row.empty()) {
    table.changes.remove(read(table, change.old));
  } else {
    std::vector<std::size_t> unchanged;
    for (std::size_t i = 0; i < change.row.size(); ++i) {
      if (change.row[i].is_unchanged) unchanged.push_back(i);
    }
    Row row = read(table, change.row);
    const Row old = change.old.empty() ? row : read(table, change.old);
    table.changes.update(old, std::move(row), unchanged);
  }
  ++pending_;
  constexpr std::size_t kBytesOfEntry = 200;
  bytes_ += bytes + kBytesOfEntry + (table.reader.types().size() * sizeof(Value));
  if (bytes_ > job_.buffer_bytes) spill();
}

void Applier::add(const Truncate& truncate) {
  for (const std::uint32_t id : truncate.tables) {
    if (!tables_.contains(id)) continue;
    tables_.at(id).changes.truncate();
    ++pending_;
  }
}

storage::Transaction& Applier::locked() {
  storage::Transaction& transaction = transaction_ ? *transaction_ : transaction_.emplace(job_.store);
  for (const auto& [id, table] : tables_) {
    if (!table.changes.is_empty()) job_.lock(transaction, table.id);
  }
  return transaction;
}

void Applier::write(storage::Statement& statement) const {
  for (const auto& [id, table] : tables_) {
    if (table.changes.is_empty()) continue;
    const auto* relation = statement.catalog().get<catalog::Relation>(table.id);
    if (relation == nullptr) throw cancelled_error();
    if (table.changes.apply(statement, *relation)) continue;
    throw Stopped(
        fmt::format("PostgreSQL changed a row of {} that the source does not have. {} copies the tables again.",
                    table.reader.upstream().name, job_.refresh_statement()));
  }
}

void Applier::clear() {
  for (auto& [id, table] : tables_) {
    if (!table.changes.is_empty()) table.changes.clear();
  }
  bytes_ = 0;
}

void Applier::spill() {
  locked().run(job_.watch, [&](storage::Statement& statement) { write(statement); });
  clear();
}

void Applier::commit(const State& state) {
  locked().run_and_commit(job_.watch, [&](storage::Statement& statement) {
    write(statement);
    job_.states.commit_with(statement, job_.id, state);
  });
  transaction_.reset();
  clear();
  pending_ = 0;
}

}  // namespace firn::connectors::postgres
