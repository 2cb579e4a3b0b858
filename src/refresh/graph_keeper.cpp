#include "refresh/graph_keeper.h"

#include <fmt/core.h>

#include "base/error.h"
#include "storage/transaction.h"

namespace firn::refresh {

using catalog::Relation;
using catalog::SuspendReason;

namespace {

using Reasons = std::map<ObjectId, SuspendReason>;

bool is_own(SuspendReason reason) {
  return reason == SuspendReason::User || reason == SuspendReason::Errors || reason == SuspendReason::Cloned;
}

SuspendReason inherited(const Node& node, const Reasons& reasons) {
  for (const ObjectId input : node.upstream) {
    const SuspendReason reason = reasons.at(input);
    if (reason == SuspendReason::User || reason == SuspendReason::UpstreamUser) return SuspendReason::UpstreamUser;
    if (reason == SuspendReason::Cloned || reason == SuspendReason::UpstreamCloned)
      return SuspendReason::UpstreamCloned;
    if (reason != SuspendReason::None) return SuspendReason::UpstreamErrors;
  }
  return SuspendReason::None;
}

void store_reasons(catalog::Catalog& catalog, const Reasons& reasons, Instant now) {
  for (const auto& [id, reason] : reasons) {
    if (catalog.get<Relation>(id) == nullptr) continue;
    Relation table = *catalog.get<Relation>(id);
    table.dynamic().suspended = reason;
    (reason == SuspendReason::None ? table.dynamic().resumed_on : table.dynamic().suspended_on) = now;
    catalog.put(std::move(table));
  }
}

}  // namespace

void edit_catalog(storage::Store& store, storage::CatalogEdit edit) {
  storage::Transaction(store).run_and_commit({}, [&](storage::Statement& statement) { statement.edit_catalog(edit); });
}

GraphRef GraphKeeper::current() {
  const std::scoped_lock lock(mutex_);
  catalog::CatalogRef catalog = store_.catalog();
  if (!graph_ || graph_->catalog() != catalog) {
    graph_ = graph_ ? std::make_shared<const Graph>(std::move(catalog), graph_.get())
                    : std::make_shared<const Graph>(std::move(catalog), store_.engine().is_at(engine::kEmbedded));
    journal_.follow(*graph_, store_.now());
  }
  return graph_;
}

GraphRef GraphKeeper::of(const catalog::CatalogRef& catalog) {
  const GraphRef latest = current();
  return latest->catalog() == catalog ? latest : std::make_shared<const Graph>(catalog, latest.get());
}

GraphRef GraphKeeper::with_current_columns(const GraphRef& graph, const std::set<ObjectId>& tables) {
  const catalog::CatalogRef latest = store_.catalog();
  if (latest == graph->catalog()) return graph;
  std::shared_ptr<catalog::Catalog> patched;
  for (const NodeRef& node : graph->closure(tables)) {
    const auto* now = latest->get<Relation>(node->table.id);
    if (now == nullptr || now->fields == node->table.fields ||
        now->definition().query != node->table.definition().query)
      continue;
    if (!patched) patched = std::make_shared<catalog::Catalog>(*graph->catalog());
    Relation table = node->table;
    table.fields = now->fields;
    table.last_field = now->last_field;
    patched->put(std::move(table));
  }
  return patched ? std::make_shared<const Graph>(std::move(patched), graph.get()) : graph;
}

void GraphKeeper::set_suspension(ObjectId table, SuspendReason reason) {
  const std::scoped_lock lock(suspension_mutex_);
  const GraphRef graph = current();
  Reasons reasons;
  Reasons changed;
  for (const NodeRef& node : graph->nodes()) {
    const ObjectId id = node->table.id;
    const SuspendReason old = node->table.dynamic().suspended;
    const SuspendReason own = id == table ? reason : old;
    reasons[id] = is_own(own) ? own : inherited(*node, reasons);
    if (id == table && reasons[id] != reason) {
      throw compilation_error(
          errc::kInvalidDynamicTable,
          fmt::format("Dynamic table '{}' cannot be resumed while a dynamic table upstream of it is "
                      "suspended. Resume that one first.",
                      node->name.qualified));
    }
    if (reasons[id] != old) changed[id] = reasons[id];
  }
  if (!changed.empty())
    edit_catalog(store_, [&](catalog::Catalog& catalog) { store_reasons(catalog, changed, store_.now()); });
}

}  // namespace firn::refresh
