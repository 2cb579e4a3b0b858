#include "refresh/admission.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/durations.h"
#include "base/error.h"
#include "catalog/access.h"
#include "catalog/columns.h"
#include "refresh/custom_changes.h"
#include "refresh/explain/disclosure.h"
#include "refresh/explain/obstacles.h"
#include "refresh/frozen.h"

namespace firn::refresh {

using catalog::RefreshMode;

namespace {

void check_warehouse(const Graph& graph, const std::string& name) {
  if (graph.catalog()->find_warehouse(name) == nullptr) {
    throw compilation_error(errc::kNoSuchObject, fmt::format("Warehouse '{}' does not exist.", name));
  }
}

void check_warehouses(const Graph& graph, const catalog::DynamicSettings& settings,
                      const catalog::DynamicSettings& old) {
  if (settings.warehouse != old.warehouse) check_warehouse(graph, settings.warehouse);
  const std::string& first = settings.initialization_warehouse;
  if (!first.empty() && first != old.initialization_warehouse) check_warehouse(graph, first);
}

void check_least_lag(std::optional<Duration> lag, bool strict) {
  const Duration least = strict ? Duration(std::chrono::seconds(60)) : std::chrono::milliseconds(10);
  if (!lag || *lag >= least) return;
  throw compilation_error(
      errc::kInvalidLag,
      fmt::format("Invalid TARGET_LAG value '{}'. Dynamic Tables do not support lag values under {}.",
                  duration_text(*lag), strict ? "60 second(s)" : duration_text(least)));
}

void check_lag_order(const Graph& graph, const Node& node, std::optional<Duration> lag) {
  if (!lag) return;
  for (const NodeRef& input : graph.closure(node.upstream)) {
    const Duration theirs = input->table.dynamic().target_lag.value_or(Duration(0));
    if (theirs <= *lag) continue;
    const std::string upstream =
        catalog::Access(*graph.catalog(), {node.table.owner}).sees(input->table)
            ? fmt::format("'{}' of the upstream dynamic table '{}'", duration_text(theirs), input->name.qualified)
            : "of an upstream dynamic table";
    throw compilation_error(errc::kInvalidLag,
                            fmt::format("The target lag '{}' is shorter than the lag {}. "
                                        "Lengthen it, or give that table a shorter lag or DOWNSTREAM.",
                                        duration_text(*lag), upstream));
  }
}

bool depends_on(const Graph& graph, const Node& node, ObjectId table, std::set<ObjectId>& seen) {
  return std::ranges::any_of(node.bound.dependencies, [&](const bind::Dependency& dependency) {
    const NodeRef input = seen.insert(dependency.id).second ? graph.find(dependency.id) : nullptr;
    return dependency.id == table || (input && depends_on(graph, *input, table, seen));
  });
}

void check_inputs(const Graph& graph, const Node& node, std::optional<ObjectId> replaces, bool strict) {
  const auto is_table = [&](const bind::Dependency& dependency) {
    return graph.catalog()->get<catalog::Relation>(dependency.id)->kind() != catalog::RelationKind::View;
  };
  if (std::ranges::none_of(node.bound.dependencies, is_table)) {
    throw compilation_error(errc::kInvalidDynamicTable, "Dynamic Tables must have at least one base table.");
  }
  if (std::set<ObjectId> seen; replaces && depends_on(graph, node, *replaces, seen)) {
    throw compilation_error(
        errc::kInvalidDynamicTable,
        fmt::format("Dynamic table '{}' would be part of a cycle: it would depend on itself.", node.name.qualified));
  }
  if (!strict) return;
  const auto refusal = node.table.is_custom_incremental() ? snowflake_refusal_of_custom(node.bound)
                                                          : snowflake_refusal(node.bound, *graph.catalog());
  if (refusal) throw compilation_error(refusal->code(), refusal->what());
}

/// Returns an error if an input lacks change tracking and the table's owner may not turn it on, which takes ownership.
std::optional<Error> tracking_obstacle(const Graph& graph, const Node& node) {
  const catalog::Access access(*graph.catalog(), {node.table.owner});
  for (const bind::Dependency& dependency : node.bound.dependencies) {
    const auto& input = *graph.catalog()->get<catalog::Relation>(dependency.id);
    if (input.change_tracking || access.owns(input) || !node.reads_changes_of(input.id)) continue;
    return Error(
        errc::kNotAuthorized,
        fmt::format(
            "Insufficient privileges to turn on change tracking for {}. Its owner must SET CHANGE_TRACKING = TRUE.",
            input_name(*graph.catalog(), dependency)));
  }
  return std::nullopt;
}

void check_custom_settings(const catalog::DynamicSettings& settings) {
  const RefreshMode mode = settings.configured_mode;
  if (!settings.is_custom && mode == RefreshMode::CustomIncremental)
    throw compilation_error(errc::kInvalidCombination, "REFRESH_MODE = CUSTOM_INCREMENTAL needs REFRESH USING.");
  if (!settings.is_custom) return;
  if (mode != RefreshMode::Auto && mode != RefreshMode::CustomIncremental) {
    throw compilation_error(errc::kInvalidCombination,
                            fmt::format("REFRESH USING cannot be used with REFRESH_MODE = {}.", name_of(mode)));
  }
  if (!settings.frozen_where.empty())
    throw compilation_error(errc::kInvalidCombination, "REFRESH USING cannot be used with FROZEN WHERE.");
}

void admit_custom(const Graph& graph, const Node& node, catalog::Relation& table) {
  check_changes_are_readable(*graph.catalog(), node.table);
  if (const std::optional<Error> obstacle = tracking_obstacle(graph, node)) throw Error(*obstacle);
  table.dynamic().mode = RefreshMode::CustomIncremental;
  table.dynamic().append_only_inputs = node.bound.append_only;
}

void resolve_mode(catalog::Relation& table, const std::optional<Error>& obstacle) {
  catalog::DynamicSettings& settings = table.dynamic();
  if (settings.configured_mode == RefreshMode::Auto) {
    settings.mode = obstacle ? RefreshMode::Full : RefreshMode::Incremental;
    settings.mode_reason = obstacle ? obstacle->what() : "";
  } else if (obstacle && settings.mode != RefreshMode::Full) {
    throw compilation_error(
        obstacle->code(),
        fmt::format("Dynamic Table '{}' is defined with REFRESH_MODE = {}, but the query is not supported "
                    "for incremental refresh. {}",
                    table.name, settings.mode == RefreshMode::Adaptive ? "ADAPTIVE" : "INCREMENTAL", obstacle->what()),
        obstacle->location());
  }
}

}  // namespace

NodeRef admit(const Graph& graph, catalog::Relation table, std::optional<ObjectId> replaces, bool strict) {
  check_least_lag(table.dynamic().target_lag, strict);
  check_warehouses(graph, table.dynamic(), {});
  check_custom_settings(table.dynamic());
  table.dynamic().mode = table.dynamic().configured_mode;
  Node node = *graph.trial(table);
  check_inputs(graph, node, replaces, strict);
  check_lag_order(graph, node, table.dynamic().target_lag);
  if (table.dynamic().initialize_on_create) {
    const catalog::Access access(*graph.catalog(), {table.owner});
    for (const ObjectId input : node.upstream) access.require_indirectly(graph.find(input)->table, "OPERATE");
  }
  if (table.is_custom_incremental()) {
    admit_custom(graph, node, table);
  } else {
    const std::optional<Error> theirs =
        strict ? snowflake_obstacle(node.bound, *graph.catalog(), table.dynamic().configured_mode) : std::nullopt;
    const std::optional<Error> ours = node.plan().obstacle ? node.plan().obstacle : tracking_obstacle(graph, node);
    resolve_mode(table, theirs ? theirs : ours);
  }
  catalog::set_fields(table, node.plan().fields);
  table.change_tracking = true;
  if (table.dynamic().mode == RefreshMode::Full && !node.plan().stages.empty()) return graph.trial(table);
  node.table = std::move(table);
  return std::make_shared<const Node>(std::move(node));
}

void settle_frozen_region(storage::Store& store, const catalog::Catalog& catalog, const catalog::Relation* old,
                          catalog::Relation& table) {
  constexpr std::chrono::days kOverAYear{400};
  const Instant now = store.now();
  const bind::RowTest region = bind::bind_frozen_region(catalog, table, table.fields);
  if (!region_keeps_rows(store, region, now, region, now + kOverAYear)) {
    throw compilation_error(errc::kInvalidDynamicTable,
                            "A frozen region may only grow as time passes. Compare a column with the clock, as in "
                            "FROZEN WHERE (day < CURRENT_DATE() - 7).");
  }
  if (old == nullptr || old->dynamic().frozen_where == table.dynamic().frozen_where) return;
  if (old->fields != table.fields ||
      !region_keeps_rows(store, bind::bind_frozen_region(catalog, *old, old->fields), now, region, now)) {
    ++table.dynamic().thaws;
  }
}

void check_new_columns(const catalog::Relation& old, const catalog::Relation& table) {
  for (const catalog::Field& field : table.fields) {
    const auto found = std::ranges::find(old.fields, field.name, &catalog::Field::name);
    if (found == old.fields.end() || found->id == field.id) continue;
    throw compilation_error(
        errc::kUnsupported,
        fmt::format("CREATE OR ALTER cannot change the type of column {} from {} to {}. {} CREATE OR REPLACE.",
                    catalog::display_name(field.name), to_string(found->type), to_string(field.type),
                    table.is_custom_incremental() ? "Use" : "Cast it, or use"));
  }
}

void check_change(const Graph& graph, const Node& node, const catalog::DynamicSettings& settings, bool strict) {
  check_custom_settings(settings);
  check_warehouses(graph, settings, node.table.dynamic());
  if (settings.target_lag == node.table.dynamic().target_lag) return;
  check_least_lag(settings.target_lag, strict);
  check_lag_order(graph, node, settings.target_lag);
}

}  // namespace firn::refresh
