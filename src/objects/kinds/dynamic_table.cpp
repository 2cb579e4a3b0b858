#include <fmt/core.h>

#include "base/words.h"
#include "bind/definition.h"
#include "bind/query.h"
#include "execution/environment.h"
#include "execution/listing.h"
#include "execution/options.h"
#include "execution/statement_context.h"

namespace firn::session {
namespace {

const sql::Option* find_option(const sql::Options& options, std::string_view names) {
  const auto found =
      std::ranges::find_if(options, [&](const sql::Option& option) { return is_one_of(option.name, names); });
  return found == options.end() ? nullptr : &*found;
}

Error missing_option(std::string_view name) {
  return compilation_error(errc::kMissingOption, fmt::format("Missing option(s): [{}]", name));
}

std::string statistics_of(const refresh::RefreshRecord& record) {
  if (record.action == refresh::RefreshAction::NoData) return "No new data";
  return fmt::format(R"({{"insertedRows":{},"copiedRows":0,"deletedRows":{}}})", record.rows_inserted,
                     record.rows_deleted);
}

void find_backfill(const Run& run, const sql::Origin& origin, catalog::Relation& table) {
  if (table.dynamic.frozen_where.empty()) {
    throw compilation_error(errc::kMissingOption, "BACKFILL FROM copies the frozen rows, so it needs FROZEN WHERE.",
                            origin.name.location);
  }
  read(run, [&](storage::Statement& statement) {
    const bind::Names names = run.state.names(statement.catalog(), "CREATE DYNAMIC TABLE");
    const catalog::Relation& source = relation_of_kind(names, origin.name, sql::ObjectKind::Table);
    table.dynamic.backfill = source.id;
    table.dynamic.backfill_name = statement.catalog().qualified_name(source);
    SessionEnvironment environment(run.state, statement);
    // Fails now if there are no rows for that time.
    bind::bind_origin(names, environment, source, origin.at);
    if (origin.at) table.dynamic.backfill_at = bind::bind_instant(names, environment, *origin.at);
  });
}

/// `table` as CREATE OR ALTER leaves `old`: whatever the statement cannot set stays as it was.
catalog::Relation in_place_of(const catalog::Relation& old, catalog::Relation table) {
  if (table.transient != old.transient || table.dynamic.backfill_name != old.dynamic.backfill_name) {
    throw compilation_error(errc::kUnsupported, "CREATE OR ALTER cannot change TRANSIENT or BACKFILL FROM.");
  }
  table.id = old.id;
  table.owner = old.owner;
  table.created_on = old.created_on;
  table.fields = old.fields;
  table.last_field = old.last_field;
  table.keys = old.keys;
  table.dynamic.suspended = old.dynamic.suspended;
  table.dynamic.suspended_on = old.dynamic.suspended_on;
  table.dynamic.resumed_on = old.dynamic.resumed_on;
  table.dynamic.thaws = old.dynamic.thaws;
  table.dynamic.is_clone = old.dynamic.is_clone;
  return table;
}

/// Fills in the warehouse, and checks what only the session can know.
void complete(const Run& run, const catalog::Catalog& catalog, const sql::Create& create, catalog::Relation& table) {
  settle_scheduler(table.dynamic, create.options);
  if (table.dynamic.is_scheduled() && find_option(create.options, "TARGET_LAG LAG") == nullptr)
    throw missing_option("TARGET_LAG");
  if (create.backfill) find_backfill(run, *create.backfill, table);
  if (table.dynamic.warehouse.empty() && !run.strict()) table.dynamic.warehouse = run.state.context.warehouse;
  if (table.dynamic.warehouse.empty()) throw missing_option("WAREHOUSE");
  const auto is_own = [&](const auto& entry) { return catalog::base_of(*entry.second).session == run.state.id; };
  // A refresh would not see this session's temporary objects, and would silently read what they hide.
  if (std::ranges::any_of(catalog.objects(), is_own)) bind::bind_definition(catalog, table, run.state.id);
}

}  // namespace

Result create_dynamic_table(const Run& run, const sql::Create& create) {
  const catalog::CatalogRef before = run.store().catalog();
  catalog::Relation table = new_relation(run, *before, create);
  const catalog::Relation* holder = name_holder(*before, table, create);
  if (holder != nullptr && create.if_not_exists) return already_exists(table.name);
  complete(run, *before, create, table);
  if (holder != nullptr && create.or_alter) {
    run.dynamic_tables().redefine(in_place_of(*holder, std::move(table)),
                                  std::chrono::seconds(run.state.parameters.lock_timeout_seconds), run.watch);
    return status();
  }
  table = run.dynamic_tables().create(table, holder != nullptr ? std::optional(holder->id) : std::nullopt, run.watch);
  Result result = created(create.kind, table.name);
  if (!table.dynamic.mode_reason.empty()) {
    std::get<std::string>(result.rows.front().front()) +=
        " FULL refresh mode was selected because: " + table.dynamic.mode_reason;
  }
  return result;
}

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

Result refresh_dynamic_tables(const Run& run, const sql::Alter& alter) {
  if (run.state.transaction) {
    throw Error(errc::kRefreshInTransaction,
                "A dynamic table cannot be refreshed inside a transaction. COMMIT or ROLLBACK first.");
  }
  const catalog::CatalogRef catalog = run.store().catalog();
  const bind::Names names = run.state.names(*catalog, "ALTER DYNAMIC TABLE");
  std::vector<ObjectId> tables;
  for (const sql::Name& name : alter.names) {
    if (alter.if_exists && is_missing(names, name, alter.kind)) continue;
    const catalog::Relation& table = relation_of_kind(names, name, alter.kind);
    if (std::ranges::find(tables, table.id) != tables.end()) {
      throw compilation_error(errc::kDuplicateTable, fmt::format("Duplicate Dynamic Table: {}", table.name),
                              name.location);
    }
    tables.push_back(table.id);
  }
  if (tables.empty()) return status();

  const refresh::ManualRefresh done = run.dynamic_tables().refresh(tables, names.access(), run.watch);
  Listing rows("dt_name statistics refreshed_dt_count:number data_timestamp:time");
  for (const refresh::RefreshRecord& record : done.records) {
    rows.add({{"dt_name", record.name.qualified},
              {"statistics", statistics_of(record)},
              {"refreshed_dt_count", done.refreshed_count},
              {"data_timestamp", record.data_timestamp}});
  }
  return result_of(rows.take());
}

void alter_dynamic_table(const Run& run, ObjectId table, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Suspend) {
    run.dynamic_tables().suspend(table);
  } else if (alter.action == sql::Alter::Action::Resume) {
    run.dynamic_tables().resume(table);
  } else {
    run.dynamic_tables().alter(
        table,
        [&](catalog::Relation& relation) {
          const bool had_lag = relation.dynamic.is_scheduled();
          for (const sql::Option& option : alter.options) apply_option(relation, option);
          settle_scheduler(relation.dynamic, alter.options);
          if (relation.dynamic.is_scheduled() && !had_lag && find_option(alter.options, "TARGET_LAG LAG") == nullptr) {
            throw missing_option("TARGET_LAG");
          }
        },
        run.watch);
  }
}

Result execute(const Run& run, const sql::Explain& explain) {
  const catalog::CatalogRef catalog = run.store().catalog();
  const bind::Names names = run.state.names(*catalog, "EXPLAIN");
  std::vector<std::string> lines;
  if (const auto* create = std::get_if<sql::Create>(&explain.table)) {
    catalog::Relation table = new_relation(run, *catalog, *create);
    complete(run, *catalog, *create, table);
    lines = run.dynamic_tables().explain(std::move(table), names.access());
  } else {
    lines = run.dynamic_tables().explain(
        relation_of_kind(names, std::get<sql::Name>(explain.table), sql::ObjectKind::DynamicTable).id, names.access());
  }
  Result result{.columns = {{"plan", Type::varchar()}}};
  for (std::string& line : lines) result.rows.push_back({std::move(line)});
  return result;
}

}  // namespace firn::session
