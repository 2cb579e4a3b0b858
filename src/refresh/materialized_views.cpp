#include "refresh/materialized_views.h"

#include <algorithm>

#include "catalog/hidden_tables.h"
#include "plan/build.h"
#include "plan/text.h"
#include "plan/traverse.h"
#include "refresh/graph.h"
#include "refresh/history/records.h"
#include "refresh/reading.h"

namespace firn::refresh {

namespace {

bool is_ordered(const plan::PlanRef& query) {
  if (const auto* project = query->as<plan::Project>()) return is_ordered(project->input);
  const auto* limit = query->as<plan::Limit>();
  return query->as<plan::Sort>() != nullptr || (limit != nullptr && !limit->order.empty());
}

bool gives_same_rows(const Node& node, const plan::PlanRef& query) {
  const auto text = [](const plan::PlanRef& rows) {
    return plan::TextWriter(plan::TextWriter::Types::Shown).write(rows);
  };
  return node.compiled && !node.compiled->never_unchanged && node.compiled->clock_readings.empty() &&
         node.compiled->audit.empty() && !plan::is_volatile(query) && !is_ordered(query) &&
         text(query) == text(node.bound.plan);
}

/// Whether the statement sees the table as this version has it. It does not if its own transaction has changed the
/// table.
bool sees_version(storage::Statement& statement, const std::optional<storage::Version>& version) {
  return version && statement.state_after(version->table) == version->state;
}

/// Whether the stored rows, as the statement sees them, were made from the inputs as the statement sees them.
bool is_up_to_date(storage::Store& store, storage::Statement& statement, const Node& node, const Progress& progress) {
  const Compiled& compiled = *node.compiled;
  if (progress.plan_hash != compiled.plan_hash || progress.fields != compiled.stored_fields() ||
      !std::ranges::equal(progress.positions, compiled.inputs, {}, &Position::table, &Input::table) ||
      !store.ledger().version_at(node.table.id, statement.now()))
    return false;
  const std::optional<Versions> inputs = versions_read(store, compiled, progress);
  return inputs && sees_version(statement, store.ledger().version_for(node.table.id, progress.data_timestamp)) &&
         std::ranges::all_of(*inputs, [&](const auto& input) { return sees_version(statement, input.second); });
}

plan::PlanRef scan_as(const Node& node, const plan::Columns& columns) {
  plan::Scan scan{node.table.id};
  plan::Columns stored;
  for (const catalog::Field& field : node.compiled->fields) {
    scan.fields.push_back(field.id);
    stored.push_back(plan::Column::fresh(field.type));
  }
  // A stored column keeps its width when the query's becomes narrower, and a query may give one column twice.
  if (!std::ranges::equal(stored, columns, {}, &plan::Column::type, &plan::Column::type) ||
      plan::ids_of(columns).size() != columns.size())
    return nullptr;
  return plan::rename(plan::make(std::move(scan), std::move(stored)), columns);
}

}  // namespace

catalog::Relation new_materialization(storage::Store& store, const catalog::Relation& view) {
  catalog::Relation table = new_hidden_table(view, store.new_object_id(), store.now(),
                                             catalog::DynamicTable{view.definition(), {.scheduler = false}});
  // Nothing reads the table's past.
  table.sets_retention = true;
  table.retention_days = 0;
  return table;
}

void materialize(storage::Store& store, DynamicTables& tables, ObjectId view, const Watch& watch) {
  const catalog::CatalogRef catalog = store.catalog();
  const auto* host = catalog->get<catalog::Relation>(view);
  if (host == nullptr) return;
  try {
    if (const catalog::Relation* table = hidden_table_of(*catalog, *host)) {
      tables.refresh({table->id}, {*catalog, {host->owner}}, watch);
    } else {
      tables.create(new_materialization(store, *host), std::nullopt, watch);
    }
  } catch (const Error& error) {
    // The read goes on to compute the query, and so reports any error that the rows cause.
    if (error.code() == errc::kCancelled || error.code() == errc::kInternal) throw;
  }
}

Materialized find_materialized(storage::Store& store, const DynamicTables& tables, storage::Statement& statement,
                               const catalog::Relation& view, const plan::PlanRef& query) {
  const catalog::Relation* table = hidden_table_of(statement.catalog(), view);
  if (table == nullptr) return {.is_behind = true};
  const GraphRef graph = tables.graph();
  const NodeRef node = graph->catalog().get() == &statement.catalog() ? graph->find(table->id) : nullptr;
  if (!node || !gives_same_rows(*node, query)) return {};
  const std::shared_ptr<const Progress> progress = tables.progress(table->id);
  if (progress && is_up_to_date(store, statement, *node, *progress)) return {scan_as(*node, query->columns)};
  return {.is_behind = !progress || !has_read_all(store, *node->compiled, *progress)};
}

std::optional<Instant> first_unread_commit(storage::Store& store, const DynamicTables& tables, ObjectId table) {
  const std::shared_ptr<const Progress> progress = tables.progress(table);
  std::optional<Instant> first;
  for (const Position& read : progress ? progress->positions : std::vector<Position>()) {
    if (const auto unread = store.ledger().version_after(read.table, read.committed))
      first = std::min(unread->committed, first.value_or(Instant::max()));
  }
  return first;
}

}  // namespace firn::refresh
