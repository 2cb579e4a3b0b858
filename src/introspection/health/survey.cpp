#include "introspection/health/survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "bind/names.h"
#include "catalog/governance.h"
#include "execution/options.h"
#include "refresh/admission.h"
#include "sql/parser.h"

namespace firn::introspection {

using namespace execution;

namespace {

SourceFacts facts_of(const Services& services, const refresh::Graph& graph, const bind::Names& names,
                     const catalog::Relation& source) {
  SourceFacts facts{names.catalog().qualified_name(source), source.kind(), source.change_tracking,
                    names.access().owns(source)};
  if (!hides_size(names.access(), names.catalog(), source)) facts.rows = services.store.rows_of(source.id);
  if (source.kind() != catalog::RelationKind::DynamicTable) return facts;
  facts.has_own_lag = source.dynamic().target_lag.has_value();
  facts.warehouse = source.dynamic().warehouse;
  for (const refresh::NodeRef& above : graph.closure({source.id}))
    facts.lag = std::max(facts.lag, above->table.dynamic().target_lag);
  return facts;
}

template <class T>
void add_once(std::vector<T>& items, T item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

}  // namespace

Survey survey(const SessionState& state, const Proposal& proposal) {
  const refresh::GraphRef graph = state.services.dynamic_tables.graph();
  const catalog::Catalog& catalog = *graph->catalog();
  const bind::Names names = state.names(catalog, "SELECT");
  const sql::Name name = sql::parse_name(proposal.name);
  const catalog::Schema& schema = names.schema_for(name);
  names.access().require(schema, "CREATE DYNAMIC TABLE");

  const catalog::Relation* old = names.find_relation(name);
  if (old != nullptr && old->kind() != catalog::RelationKind::DynamicTable)
    throw Error(errc::kAlreadyExists,
                fmt::format("{} already exists as a {}.", catalog.qualified_name(*old), name_of(old->kind())));

  Survey found{.exists = old != nullptr, .current_warehouse = state.context.warehouse};
  for (const catalog::Warehouse* warehouse : names.all<catalog::Warehouse>()) {
    if (names.access().allows(*warehouse, catalog::kUsage)) found.warehouses.push_back(warehouse->name);
  }
  if (found.warehouses.empty())
    throw catalog::not_authorized("A dynamic table needs a warehouse, and this role has USAGE on none.");

  catalog::Relation table{{state.services.store.new_object_id(), schema.id, name.last(), state.context.role},
                          catalog::DynamicTable{}};
  table.definition() = {.query = proposal.query, .time_zone = state.parameters.time_zone};
  table.dynamic() = {.warehouse = found.warehouses.front(), .initialize_on_create = false};
  const refresh::NodeRef node =
      refresh::admit(*graph, table, old != nullptr ? std::optional(old->id) : std::nullopt, state.services.strict);
  found.name = node->name.qualified;
  found.obstacle = node->table.dynamic().mode_reason;
  found.plan = state.services.dynamic_tables.explain(table, names.access(), refresh::PlanLevel::Logical);
  for (const bind::Dependency& dependency : node->bound.dependencies) {
    const auto& source = *catalog.get<catalog::Relation>(dependency.id);
    if (names.sees(source) && dependency.secure_object.empty())
      found.sources.push_back(facts_of(state.services, *graph, names, source));
  }
  for (const bind::Fragility& fragility : node->bound.fragilities) {
    if (fragility.kind == bind::Fragility::Kind::Star) {
      add_once(found.stars, fragility.location.line);
    } else {
      add_once(found.unqualified, catalog.qualified_name(*catalog.get<catalog::Relation>(fragility.table)));
    }
  }
  return found;
}

}  // namespace firn::introspection
