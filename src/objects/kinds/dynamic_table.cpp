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
#include "objects/attachments.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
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
    table.dynamic().configured_mode =
        static_cast<catalog::RefreshMode>(choice_of(option, "AUTO INCREMENTAL ADAPTIVE FULL CUSTOM_INCREMENTAL"));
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
  table.dynamic().is_custom = definition.is_custom;
  table.dynamic().start_text = definition.start_text;
  const auto is_untyped = [](const sql::ColumnDefinition& column) { return column.type.kind == TypeKind::Null; };
  if (definition.is_custom && (definition.columns.empty() || std::ranges::any_of(definition.columns, is_untyped))) {
    throw compilation_error(errc::kBadColumnList, "REFRESH USING needs a column list, with a type for each column.",
                            create.name.location);
  }
  if (definition.start_at && (!definition.is_custom || !definition.backfill)) {
    throw compilation_error(errc::kMissingOption, "START AT needs BACKFILL FROM and REFRESH USING.",
                            definition.start_at->value->location);
  }
  return table;
}

std::string statistics_of(const refresh::RefreshRecord& record) {
  if (record.action == refresh::RefreshAction::NoData) return "No new data";
  return fmt::format(R"({{"insertedRows":{},"copiedRows":0,"deletedRows":{}}})", record.rows_inserted,
                     record.rows_deleted);
}

void find_backfill(const StatementContext& ctx, const sql::Origin& origin, catalog::Relation& table) {
  if (table.dynamic().frozen_where.empty() && !table.is_custom_incremental()) {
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

/// Finds the instant from which a new custom incremental table that is backfilled reads its sources' changes.
void find_start(const StatementContext& ctx, const sql::Create& create, catalog::Relation& table) {
  const auto& definition = std::get<sql::DynamicTableDefinition>(create.definition);
  if (!definition.is_custom || !definition.backfill) return;
  catalog::DynamicSettings& settings = table.dynamic();
  read(ctx, [&](storage::Statement& statement) {
    // Both are as of creation. For a table that is initialized at once, that is its first data timestamp.
    if (!settings.initialize_on_create) {
      settings.start_at = statement.now();
      settings.backfill_at = settings.backfill_at.value_or(statement.now());
    }
    if (!definition.start_at) return;
    StatementEnvironment environment(ctx.state, statement);
    const bind::Names names = ctx.state.names(statement.catalog(), "CREATE DYNAMIC TABLE");
    const Instant start = bind::bind_instant(names, environment, *definition.start_at);
    if (start > statement.now())
      throw Error(errc::kFutureData, "START AT cannot be in the future.", definition.start_at->value->location);
    settings.start_at = start;
  });
}

/// BACKFILL FROM and START AT matter only at creation, so CREATE OR ALTER may repeat them or leave them out.
void keep_start(catalog::DynamicSettings& settings, const catalog::DynamicSettings& old) {
  if (!settings.start_text.empty() && settings.start_text != old.start_text)
    throw compilation_error(errc::kUnsupported, "CREATE OR ALTER cannot change START AT.");
  if (settings.backfill_name.empty()) settings.backfill_name = old.backfill_name;
  settings.backfill = old.backfill;
  settings.backfill_at = old.backfill_at;
  settings.start_at = old.start_at;
  settings.start_text = old.start_text;
}

/// Returns `table` as CREATE OR ALTER puts it in place of `old`. Whatever the statement cannot set stays as it was.
catalog::Relation in_place_of(const catalog::Relation& old, catalog::Relation table, const sql::Create& create) {
  if (table.is_custom_incremental() != old.is_custom_incremental()) {
    throw compilation_error(errc::kUnsupported,
                            "CREATE OR ALTER cannot change between AS and REFRESH USING. Use CREATE OR REPLACE.");
  }
  if (table.is_custom_incremental()) keep_start(table.dynamic(), old.dynamic());
  keep_row_timestamp(table, old, create);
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
  if (!table.policies.empty() || !table.tags.empty())
    check_attachments(catalog, table, bind::bind_definition(catalog, table).fields);
}

Result create_dynamic_table(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  catalog::Relation table = new_dynamic_table(ctx, *before, create);
  const catalog::Relation* holder = name_holder(*before, table, create);
  if (holder != nullptr && create.if_not_exists) return already_exists(table.name);
  complete(ctx, *before, create, table);
  if (holder != nullptr && create.or_alter) {
    ctx.dynamic_tables().redefine(in_place_of(*holder, std::move(table), create),
                                  std::chrono::seconds(ctx.state.parameters.lock_timeout_seconds), ctx.watch);
    return status();
  }
  find_start(ctx, create, table);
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

void set_options(Relation& table, const sql::Options& options) {
  const bool had_lag = table.dynamic().is_scheduled();
  for (const sql::Option& option : options) apply_dynamic_option(table, option);
  settle_scheduler(table.dynamic(), options);
  if (table.dynamic().is_scheduled() && !had_lag && find_option(options, "TARGET_LAG LAG") == nullptr)
    throw missing_option("TARGET_LAG");
}

/// Runs SUSPEND, RESUME, SET and UNSET.
void change_settings(const StatementContext& ctx, ObjectId table, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Suspend) {
    ctx.dynamic_tables().suspend(table);
  } else if (alter.action == sql::Alter::Action::Resume) {
    ctx.dynamic_tables().resume(table);
  } else {
    ctx.dynamic_tables().alter(table, [&](Relation& relation) { set_options(relation, alter.options); }, ctx.watch);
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
  return is_latest ? std::max(latest, version->data_timestamp.value_or(latest))
                   : version->data_timestamp.value_or(latest);
}

/// Returns the offsets for a custom incremental clone, whose names may mean the original inputs or their copies. A copy
/// has no history, so it gets an offset only if the source had read all of its original.
storage::Offsets cloned_offsets(const Clone& clone, const Relation& source) {
  const storage::Ledger& ledger = clone.ctx().store().ledger();
  const storage::Offsets originals = ledger.version_at(source.id, clone.time()).value().offsets;
  storage::Offsets offsets = originals;
  for (const storage::Offset& offset : originals) {
    const std::optional<storage::Version> copied = ledger.version_at(offset.input, clone.time());
    if (clone.copies().contains(offset.input) && (!copied || copied->committed == offset.committed))
      offsets.push_back({clone.copy_of(offset.input), storage::Offset::kThisCommit, offset.is_consumed,
                         offset.statement, offset.place});
  }
  return offsets;
}

void clone_dynamic_table(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source) {
  auto& table = std::get<Relation>(copy);
  const auto& original = std::get<Relation>(source);
  clone.apply_options(table, original, apply_dynamic_option);
  storage::Target target = storage::Target::of(table);
  target.data_timestamp = start_clone(clone, table, original);
  for (const ObjectId input : original.dynamic().append_only_inputs)
    table.dynamic().append_only_inputs.insert(clone.copy_of(input));
  if (!target.data_timestamp) return;
  if (table.is_custom_incremental()) target.offsets = cloned_offsets(clone, original);
  clone.ctx().dynamic_tables().note_clone(clone.statement(), target);
  clone.copy_rows(target, table, original);
}

}  // namespace

constexpr Descriptor kDynamicTableDescriptor{
    .privileges = Privileges{"SELECT,OPERATE,MONITOR", "INSERT UPDATE DELETE TRUNCATE"},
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

PredictedTable predict_after(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "EXPLAIN");
  const refresh::DynamicTables& service = ctx.dynamic_tables();
  const auto* clone = create.as<sql::CloneDefinition>();
  Relation table = clone != nullptr ? new_relation(ctx, *catalog, create, catalog::DynamicTable{}, apply_dynamic_option)
                                    : new_dynamic_table(ctx, *catalog, create);
  const refresh::TableName name = refresh::name_in(*catalog, table);
  const Relation* holder = name_holder(*catalog, table, create);
  if (holder != nullptr && create.if_not_exists) {
    names.access().require(*holder, "MONITOR");
    return {"NONE", name, service.predict(holder->id, [](catalog::Catalog& /*catalog*/) {}, names.access())};
  }
  if (clone != nullptr) {
    const catalog::DynamicSettings& settings = relation_of_kind(names, clone->source.name, create.kind).dynamic();
    return {"CREATE", name, refresh::Prediction{settings.mode, settings.mode_reason}};
  }
  complete(ctx, *catalog, create, table);
  if (holder != nullptr && create.or_alter)
    return {"ALTER", name,
            service.predict_redefine(in_place_of(*holder, std::move(table), create), names.access(), ctx.watch)};
  find_start(ctx, create, table);
  return {"CREATE", name,
          service.predict_create(std::move(table), holder != nullptr ? std::optional(holder->id) : std::nullopt,
                                 ctx.watch)};
}

PredictedTable predict_after(const StatementContext& ctx, const sql::Alter& alter, const sql::Name& name) {
  const catalog::CatalogRef catalog = ctx.store().catalog();
  const bind::Names names = ctx.state.names(*catalog, "EXPLAIN");
  const Relation& table = relation_of_kind(names, name, alter.kind);
  names.access().require(table, "MONITOR");
  PredictedTable predicted{"ALTER", refresh::name_in(*catalog, table)};
  if (alter.action == Action::Set) {
    const auto set = [&](Relation& relation) { set_options(relation, alter.options); };
    predicted.refresh = ctx.dynamic_tables().predict_alter(table.id, set, names.access());
    return predicted;
  }
  // Of the other actions, only a move to another schema can change what the definition means.
  const auto edit = [&](catalog::Catalog& edited) {
    if (alter.action == Action::Rename || alter.action == Action::Swap)
      edit_relation(ctx, edited, alter, apply_dynamic_option);
  };
  predicted.refresh = ctx.dynamic_tables().predict(table.id, edit, names.access());
  return predicted;
}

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
