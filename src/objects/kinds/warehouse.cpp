// Warehouses. refresh/scheduling/warehouses.h has the state of those that are running.
#include <fmt/format.h>

#include <algorithm>

#include "base/words.h"
#include "execution/flag_words.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/clone.h"
#include "objects/containers.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/kinds/resource_monitor.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using Action = sql::Alter::Action;

/// These properties size and bill a cloud service, so they are accepted and have no effect.
constexpr std::string_view kIgnoredWarehouseProperties =
    "WAREHOUSE_TYPE MIN_CLUSTER_COUNT MAX_CLUSTER_COUNT SCALING_POLICY ENABLE_QUERY_ACCELERATION GENERATION "
    "QUERY_ACCELERATION_MAX_SCALE_FACTOR RESOURCE_CONSTRAINT WAIT_FOR_COMPLETION STATEMENT_QUEUED_TIMEOUT_IN_SECONDS";

std::string size_of(const sql::Option& option) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kSizes{
      {{"X-Small", "XSMALL"},
       {"Small", "SMALL"},
       {"Medium", "MEDIUM"},
       {"Large", "LARGE"},
       {"X-Large", "XLARGE"},
       {"2X-Large", "2XLARGE XXLARGE X2LARGE"},
       {"3X-Large", "3XLARGE XXXLARGE X3LARGE"},
       {"4X-Large", "4XLARGE X4LARGE"},
       {"5X-Large", "5XLARGE X5LARGE"},
       {"6X-Large", "6XLARGE X6LARGE"}}};
  std::string word = ascii_upper(option.value.value_or("XSMALL"));
  std::erase(word, '-');
  for (const auto& [shown, spellings] : kSizes) {
    if (is_one_of(word, spellings)) return std::string(shown);
  }
  throw invalid_value(option, "a size from XSMALL to X6LARGE");
}

void apply_option(catalog::Warehouse& warehouse, const sql::Option& option, const bind::Names& names) {
  constexpr int kMostConcurrent = 1024;
  constexpr int kLongestIdle = 1'000'000'000;
  constexpr int kLongestTimeout = 7 * 24 * 60 * 60;
  const catalog::Warehouse defaults;
  if (option.name == "COMMENT") {
    warehouse.comment = option.value.value_or("");
  } else if (option.name == "WAREHOUSE_SIZE") {
    warehouse.size = size_of(option);
  } else if (option.name == "MAX_CONCURRENCY_LEVEL") {
    warehouse.max_concurrency = number_of(option, 1, kMostConcurrent, defaults.max_concurrency);
  } else if (option.name == "AUTO_SUSPEND") {
    warehouse.auto_suspend_seconds =
        word_of(option) == "NULL" ? 0 : number_of(option, 0, kLongestIdle, defaults.auto_suspend_seconds);
  } else if (option.name == "AUTO_RESUME") {
    warehouse.auto_resume = flag_of(option, defaults.auto_resume);
  } else if (option.name == "STATEMENT_TIMEOUT_IN_SECONDS") {
    warehouse.statement_timeout_seconds = number_of(option, 0, kLongestTimeout, 0);
  } else if (option.name == "RESOURCE_MONITOR") {
    warehouse.resource_monitor = assigned_monitor(names, option);
  } else if (!is_one_of(option.name, kIgnoredWarehouseProperties)) {
    throw invalid_property(
        option, "WAREHOUSE",
        "COMMENT WAREHOUSE_SIZE MAX_CONCURRENCY_LEVEL AUTO_SUSPEND AUTO_RESUME STATEMENT_TIMEOUT_IN_SECONDS");
  }
}

Result create_warehouse(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  catalog::Warehouse warehouse{new_object(ctx, bind::simple_name(create.name), {})};
  warehouse.updated_on = warehouse.created_on;
  const catalog::Warehouse* old = before->find_warehouse(warehouse.name);
  // The owner of a warehouse must not be able to shed its monitor by altering it.
  if (old != nullptr && create.or_alter) warehouse.resource_monitor = old->resource_monitor;
  for (const sql::Option& option : create.options) {
    if (option.name == "INITIALLY_SUSPENDED") {
      warehouse.suspended = flag_of(option, false);
    } else {
      apply_option(warehouse, option, ctx.state.names(*before, "CREATE WAREHOUSE"));
    }
  }
  return add_and_use(ctx, create, *before, old, {warehouse});
}

void set_started(const StatementContext& ctx, const catalog::Warehouse& warehouse, bool started) {
  if (!started && !ctx.dynamic_tables().warehouse_state(warehouse).started && ctx.strict()) {
    throw Error(errc::kInvalidState, fmt::format("Invalid state. Warehouse '{}' cannot be suspended.", warehouse.name));
  }
  ctx.dynamic_tables().set_warehouse_started(warehouse.id, started);
}

Result alter_warehouse(const StatementContext& ctx, const sql::Alter& alter) {
  std::string& current = ctx.state.context.warehouse;
  const sql::Name name = alter.names.empty() ? sql::Name{{current}} : alter.names.front();
  if (alter.action == Action::Swap) throw sql::unsupported("ALTER WAREHOUSE ... SWAP", alter.other.location);
  if (alter.action == Action::Suspend || alter.action == Action::Resume) {
    const catalog::CatalogRef catalog = ctx.store().catalog();
    const bind::Names names = ctx.state.names(*catalog, "ALTER WAREHOUSE");
    set_started(ctx, names.warehouse(name), alter.action == Action::Resume);
    return status();
  }
  const Instant now = ctx.store().now();
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, "ALTER WAREHOUSE");
    catalog::Warehouse warehouse = names.warehouse(name);
    for (const sql::Option& option : alter.options) apply_option(warehouse, option, names);
    if (alter.action == Action::Rename) warehouse.name = bind::simple_name(alter.other);
    warehouse.updated_on = now;
    catalog.put(std::move(warehouse));
  });
  if (alter.action == Action::Rename && current == name.last()) current = alter.other.last();
  return status();
}

bind::Table show_warehouses(const ShowRequest& request) {
  const StatementContext& ctx = request.ctx;
  Listing rows(
      "name state type size min_cluster_count:number max_cluster_count:number started_clusters:number running:number "
      "queued:number is_default is_current auto_suspend:number auto_resume available provisioning quiescing other "
      "created_on:time resumed_on:time updated_on:time owner comment enable_query_acceleration "
      "query_acceleration_max_scale_factor:number resource_monitor actives:number pendings:number failed:number "
      "suspended:number uuid scaling_policy owner_role_type resource_constraint generation query_throughput_multiplier "
      "max_query_performance_level disabled_reasons tables max_concurrency_level:number");
  for (const auto* warehouse : by_name(request.names.all<catalog::Warehouse>())) {
    const refresh::WarehouseState state = ctx.dynamic_tables().warehouse_state(*warehouse);
    const auto* monitor = request.names.catalog().get<catalog::ResourceMonitor>(warehouse->resource_monitor);
    const int idle = warehouse->auto_suspend_seconds;
    rows.add(object_cells(*warehouse), {{"state", state.started ? "STARTED" : "SUSPENDED"},
                                        {"type", "STANDARD"},
                                        {"size", warehouse->size},
                                        {"min_cluster_count", 1},
                                        {"max_cluster_count", 1},
                                        {"started_clusters", state.started ? 1 : 0},
                                        {"running", state.running},
                                        {"queued", state.queued},
                                        {"is_default", y_n(warehouse->name == kDefaultWarehouse)},
                                        {"is_current", y_n(warehouse->name == ctx.state.context.warehouse)},
                                        {"auto_suspend", idle > 0 ? std::optional(idle) : std::nullopt},
                                        {"auto_resume", true_false(warehouse->auto_resume)},
                                        {"resumed_on", state.resumed_on},
                                        {"updated_on", warehouse->updated_on},
                                        {"enable_query_acceleration", "false"},
                                        {"resource_monitor", monitor != nullptr ? monitor->name : "null"},
                                        {"uuid", std::to_string(raw(warehouse->id))},
                                        {"scaling_policy", "STANDARD"},
                                        {"max_concurrency_level", warehouse->max_concurrency}});
  }
  return rows.take();
}

bind::Table describe_warehouse(const DescribeRequest& request) {
  Listing rows("created_on:time name kind");
  rows.add(object_cells(request.names.warehouse(request.name)), {{"kind", "WAREHOUSE"}});
  return rows.take();
}

}  // namespace

constexpr Descriptor kWarehouseDescriptor{
    .privileges = Privileges{"USAGE,OPERATE,MODIFY,MONITOR", "APPLYBUDGET"},
    .runs_as_owner = false,
    .find = find_object<catalog::Warehouse>,
    .authorize_create = takes_nothing_more,
    .create = create_warehouse,
    .authorize_alter = takes_modify,
    .alter = alter_warehouse,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_with_usage,
    .clone = clone_unchanged,
    .show = show_warehouses,
    .describe = describe_warehouse,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
