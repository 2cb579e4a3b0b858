#include "objects/kinds/dynamic_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/durations.h"
#include "base/words.h"
#include "bind/definition.h"
#include "bind/query.h"
#include "execution/environment.h"
#include "execution/lookup.h"
#include "execution/options.h"
#include "execution/transactions.h"
#include "objects/authorize.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/kinds/dynamic_table_listings.h"
#include "objects/lifecycle.h"
#include "objects/relations.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Relation;
using Action = sql::Alter::Action;

Error missing_option(std::string_view name) {
  return compilation_error(errc::kMissingOption, fmt::format("Missing option(s): [{}]", name));
}

/// Reconciles SCHEDULER and TARGET_LAG: disabling the scheduler removes the lag, and setting a lag enables the
/// scheduler.
void settle_scheduler(catalog::DynamicSettings& settings, const sql::Options& options) {
  const sql::Option* lag = find_option(options, "TARGET_LAG LAG");
  if (settings.is_scheduled()) return;
  if (lag == nullptr) {
    settings.target_lag.reset();
  } else if (find_option(options, "SCHEDULER") == nullptr) {
    settings.scheduler = true;
  } else {
    throw compilation_error(errc::kInvalidCombination,
                            fmt::format("invalid property combination 'SCHEDULER'='DISABLE' and 'TARGET_LAG'='{}'",
                                        lag->value.value_or("")),
                            lag->location);
  }
}

std::optional<Duration> lag_of(const sql::Option& option) {
  if (word_of(option) == "DOWNSTREAM") return std::nullopt;
  if (const auto lag = parse_duration(option.value.value_or(""))) return lag;
  throw invalid_value(option, "DOWNSTREAM, or a whole number of milliseconds, seconds, minutes, hours or days");
}

void apply_dynamic_option(catalog::Relation& table, const sql::Option& option) {
  catalog::DynamicSettings& settings = table.dynamic();
  if (option.name == "TARGET_LAG" || option.name == "LAG") {
    settings.target_lag = lag_of(option);
  } else if (option.name == "WAREHOUSE") {
    if (!option.value) throw invalid_value(option, "the name of a warehouse");
    settings.warehouse = name_in(option);
  } else if (option.name == "INITIALIZATION_WAREHOUSE") {
    settings.initialization_warehouse = name_in(option);
  } else if (option.name == "SCHEDULER") {
    settings.scheduler = choice_of(option, "ENABLE DISABLE") == 0;
  } else if (option.name == "FROZEN_WHERE") {
    settings.frozen_where = option.value.value_or("");
  } else if (!apply_storage_option(table, option)) {
    apply_relation_option(table, option);
  }
}

/// Applies any option of a dynamic table, including those that only CREATE accepts.
void apply_new_dynamic_option(catalog::Relation& table, const sql::Option& option) {
  if (option.name == "REFRESH_MODE") {
    if (word_of(option) == "CUSTOM_INCREMENTAL") throw sql::unsupported("CUSTOM_INCREMENTAL", option.location);
    table.dynamic().configured_mode =
        static_cast<catalog::RefreshMode>(choice_of(option, "AUTO INCREMENTAL ADAPTIVE FULL"));
  } else if (option.name == "INITIALIZE") {
    table.dynamic().initialize_on_create = choice_of(option, "ON_CREATE ON_SCHEDULE") == 0;
  } else {
    apply_dynamic_option(table, option);
  }
}

catalog::Relation new_dynamic_table(const StatementContext& ctx, const catalog::Catalog& catalog,
                                    const sql::Create& create) {
  const auto& definition = std::get<sql::DynamicTableDefinition>(create.definition);
  catalog::Relation table = new_relation(ctx, catalog, create, catalog::DynamicTable{}, apply_new_dynamic_option);
  table.definition() = stored_definition(ctx, create, definition, definition.query);
  return table;
}

std::string statistics_of(const refresh::RefreshRecord& record) {
  if (record.action == refresh::RefreshAction::NoData) return "No new data";
  return fmt::format(R"({{"insertedRows":{},"copiedRows":0,"deletedRows":{}}})", record.rows_inserted,
                     record.rows_deleted);
}

void find_backfill(const StatementContext& ctx, const sql::Origin& origin, catalog::Relation& table) {
  if (table.dynamic().frozen_where.empty()) {
    throw compilation_error(errc::kMissingOption, "BACKFILL FROM copies the frozen rows, so it needs FROZEN WHERE.",
                            origin.name.location);
  }
  read(ctx, [&](storage::Statement& statement) {
    const bind::Names names = ctx.state.names(statement.catalog(), "CREATE DYNAMIC TABLE");
    const catalog::Relation& source = relation_of_kind(names, origin.name, sql::ObjectKind::Table);
    table.dynamic().backfill = source.id;
    table.dynamic().backfill_name = statement.catalog().qualified_name(source);
    StatementEnvironment environment(ctx.state, statement);
    // Binding the source fails now, and not at the first refresh, if it has no rows for that time.
    bind::bind_origin(names, environment, source, origin.at);
    if (origin.at) table.dynamic().backfill_at = bind::bind_instant(names, environment, *origin.at);
  });
}

/// Returns `table` as CREATE OR ALTER puts it in place of `old`. Whatever the statement cannot set stays as it was.
catalog::Relation in_place_of(const catalog::Relation& old, catalog::Relation table) {
  if (table.transient != old.transient || table.dynamic().backfill_name != old.dynamic().backfill_name) {
    throw compilation_error(errc::kUnsupported, "CREATE OR ALTER cannot change TRANSIENT or BACKFILL FROM.");
  }
  table.id = old.id;
  table.owner = old.owner;
  table.created_on = old.created_on;
  table.fields = old.fields;
  table.last_field = old.last_field;
  table.keys = old.keys;
  table.dynamic().suspended = old.dynamic().suspended;
  table.dynamic().suspended_on = old.dynamic().suspended_on;
  table.dynamic().resumed_on = old.dynamic().resumed_on;
  table.dynamic().thaws = old.dynamic().thaws;
  table.dynamic().is_clone = old.dynamic().is_clone;
  return table;
}

/// Fills in the warehouse, and checks what only the session can know.
void complete(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Create& create,
              catalog::Relation& table) {
  settle_scheduler(table.dynamic(), create.options);
  if (table.dynamic().is_scheduled() && find_option(create.options, "TARGET_LAG LAG") == nullptr)
    throw missing_option("TARGET_LAG");
  if (const auto& backfill = std::get<sql::DynamicTableDefinition>(create.definition).backfill)
    find_backfill(ctx, *backfill, table);
  if (table.dynamic().warehouse.empty() && !ctx.strict()) table.dynamic().warehouse = ctx.state.context.warehouse;
  if (table.dynamic().warehouse.empty()) throw missing_option("WAREHOUSE");
  const auto is_own = [&](const auto& entry) { return catalog::base_of(*entry.second).session == ctx.state.id; };
  // A refresh would not see this session's temporary objects, and would silently read what they hide.
  if (std::ranges::any_of(catalog.objects(), is_own)) bind::bind_definition(catalog, table, ctx.state.id);
}

Result create_dynamic_table(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  catalog::Relation table = new_dynamic_table(ctx, *before, create);
  const catalog::Relation* holder = name_holder(*before, table, create);
  if (holder != nullptr && create.if_not_exists) return already_exists(table.name);
  complete(ctx, *before, create, table);
  if (holder != nullptr && create.or_alter) {
    ctx.dynamic_tables().redefine(in_place_of(*holder, std::move(table)),
                                  std::chrono::seconds(ctx.state.parameters.lock_timeout_seconds), ctx.watch);
    return status();
  }
  table = ctx.dynamic_tables().create(table, holder != nullptr ? std::optional(holder->id) : std::nullopt, ctx.watch);
  Result result = created(create.kind, table.name);
  if (!table.dynamic().mode_reason.empty()) {
    std::get<std::string>(result.rows.front().front()) +=
        " FULL refresh mode was selected because: " + table.dynamic().mode_reason;
  }
  return result;
}

Result refresh_dynamic_tables(const StatementContext& ctx, const sql::Alter& alter) {
  if (ctx.state.transaction) {
    throw Error(errc::kRefreshInTransaction,
                "A dynamic table cannot be refreshed inside a transaction. COMMIT or ROLLBACK first.");
  }
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "ALTER DYNAMIC TABLE");
  std::vector<ObjectId> tables;
  for (const sql::Name& name : alter.names) {
    if (alter.if_exists && lacks_object(names, name, alter.kind)) continue;
    const catalog::Relation& table = relation_of_kind(names, name, alter.kind);
    if (std::ranges::find(tables, table.id) != tables.end()) {
      throw compilation_error(errc::kDuplicateTable, fmt::format("Duplicate Dynamic Table: {}", table.name),
                              name.location);
    }
    tables.push_back(table.id);
  }
  if (tables.empty()) return status();

  const refresh::ManualRefresh done = ctx.dynamic_tables().refresh(tables, names.access(), ctx.watch);
  Listing rows("dt_name statistics refreshed_dt_count:number data_timestamp:time");
  for (const refresh::RefreshRecord& record : done.records) {
    rows.add({{"dt_name", record.name.qualified},
              {"statistics", statistics_of(record)},
              {"refreshed_dt_count", done.refreshed_count},
              {"data_timestamp", record.data_timestamp}});
  }
  return result_of(rows.take());
}

/// Runs SUSPEND, RESUME, SET and UNSET.
void change_settings(const StatementContext& ctx, ObjectId table, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Suspend) {
    ctx.dynamic_tables().suspend(table);
  } else if (alter.action == sql::Alter::Action::Resume) {
    ctx.dynamic_tables().resume(table);
  } else {
    ctx.dynamic_tables().alter(
        table,
        [&](catalog::Relation& relation) {
          const bool had_lag = relation.dynamic().is_scheduled();
          for (const sql::Option& option : alter.options) apply_dynamic_option(relation, option);
          settle_scheduler(relation.dynamic(), alter.options);
          if (relation.dynamic().is_scheduled() && !had_lag &&
              find_option(alter.options, "TARGET_LAG LAG") == nullptr) {
            throw missing_option("TARGET_LAG");
          }
        },
        ctx.watch);
  }
}

void authorize_dynamic_change(const StatementContext& ctx, const bind::Names& names, const catalog::Object& object,
                              const sql::Alter& alter) {
  if (alter.action == Action::Refresh) {
    for (const ObjectId id : ctx.dynamic_tables().with_upstream(object.id)) {
      if (const auto* table = names.catalog().get<Relation>(id)) names.access().require_indirectly(*table, "OPERATE");
    }
    return;
  }
  const bool operates =
      suspends_or_resumes(alter) || sets_only(alter, "TARGET_LAG LAG WAREHOUSE INITIALIZATION_WAREHOUSE SCHEDULER");
  require_to_alter(names, object, alter, operates ? "OPERATE" : catalog::kOwnership);
}

Result alter_dynamic_table(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == Action::Refresh) return refresh_dynamic_tables(ctx, alter);
  if (alter.action == Action::Reshape || alter.action == Action::Rename || alter.action == Action::Swap)
    return alter_relation(ctx, alter, apply_dynamic_option);
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, fmt::format("ALTER {}", sql::keyword_of(alter.kind)));
  change_settings(ctx, relation_of_kind(names, alter.names.front(), alter.kind).id, alter);
  return status();
}

bool may_copy_dynamic_table(const catalog::Access& access, const catalog::AnyObject& object) {
  return may_copy_with_select(access, object) && access.allows(base_of(object), "MONITOR");
}

/// Sets up the copy, and returns the data timestamp of the rows to copy. Returns nothing if the source has no rows yet.
std::optional<Instant> start_clone(const Clone& clone, Relation& table, const Relation& source) {
  catalog::DynamicSettings& settings = table.dynamic();
  if (clone.is_root(source)) {
    settle_scheduler(settings, clone.create().options);
    clone.ctx().dynamic_tables().check_clone(source.id, settings);
  }
  settings.is_clone = true;
  settings.suspended = catalog::SuspendReason::Cloned;
  settings.suspended_on = clone.statement().now();
  settings.resumed_on.reset();
  // The status is read before the version. If no version has come since, the rows are those of that refresh.
  const std::optional<Instant> refreshed = clone.ctx().dynamic_tables().status(source.id).data_timestamp;
  const auto version = clone.ctx().store().ledger().version_at(source.id, clone.time());
  if (!version) return std::nullopt;
  const bool is_latest =
      !clone.is_of_the_past() && !clone.ctx().store().ledger().version_after(source.id, clone.time());
  const Instant latest = std::min(refreshed.value_or(clone.time()), clone.time());
  const Instant data_timestamp =
      is_latest ? std::max(latest, version->data_timestamp.value_or(latest)) : version->data_timestamp.value_or(latest);
  clone.ctx().dynamic_tables().note_clone(clone.statement(), table.id, data_timestamp);
  return data_timestamp;
}

void clone_dynamic_table(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& table = std::get<Relation>(copy);
  const auto& original = std::get<Relation>(source);
  clone.apply_options(table, original, apply_dynamic_option);
  storage::Target target = storage::Target::of(table);
  target.data_timestamp = start_clone(clone, table, original);
  if (target.data_timestamp) clone.copy_rows(target, original);
}

}  // namespace

constexpr Descriptor kDynamicTableDescriptor{
    .privileges = Privileges{"SELECT,OPERATE,MONITOR", "INSERT UPDATE DELETE"},
    .runs_as_owner = true,
    .find = find_relation<sql::ObjectKind::DynamicTable>,
    .authorize_create = takes_nothing_more,
    .create = create_dynamic_table,
    .authorize_alter = authorize_dynamic_change,
    .alter = alter_dynamic_table,
    .drop = drop_object,
    .privilege_to_clone = "MONITOR",
    .may_copy = may_copy_dynamic_table,
    .clone = clone_dynamic_table,
    .show = show_dynamic_tables,
    .describe = describe_dynamic_table,
    .ddl_text = dynamic_table_ddl,
};

void authorize(const StatementContext& ctx, const catalog::Catalog& catalog, const sql::Explain& explain) {
  const auto* name = std::get_if<sql::Name>(&explain.table);
  const bind::Names names = ctx.state.names(catalog, "EXPLAIN");
  if (name != nullptr) names.access().require(relation_of_kind(names, *name, sql::ObjectKind::DynamicTable), "MONITOR");
}

Result execute(const StatementContext& ctx, const sql::Explain& explain) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "EXPLAIN");
  auto level = explain.is_physical ? refresh::PlanLevel::Physical : refresh::PlanLevel::Logical;
  if (explain.is_measured) level = refresh::PlanLevel::Measured;
  if (explain.is_physical && !ctx.store().engine().is_at(engine::kEmbedded))
    throw sql::unsupported("EXPLAIN PHYSICAL on Trino, which plans each statement itself");
  std::vector<std::string> lines;
  if (const auto* create = std::get_if<sql::Create>(&explain.table)) {
    catalog::Relation table = new_dynamic_table(ctx, *catalog, *create);
    complete(ctx, *catalog, *create, table);
    lines = ctx.dynamic_tables().explain(std::move(table), names.access(), level);
  } else {
    lines = ctx.dynamic_tables().explain(
        relation_of_kind(names, std::get<sql::Name>(explain.table), sql::ObjectKind::DynamicTable).id, names.access(),
        level);
  }
  Result result{.columns = {{"plan", Type::varchar()}}};
  for (std::string& line : lines) result.rows.push_back({std::move(line)});
  return result;
}

}  // namespace firn::objects
