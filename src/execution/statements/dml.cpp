#include "execution/statements/dml.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "bind/accesses.h"
#include "bind/dml/dml.h"
#include "catalog/sources.h"
#include "delta/previous_versions.h"
#include "delta/ties.h"
#include "execution/binds/bind_columns.h"
#include "execution/environment.h"
#include "execution/lookup.h"
#include "execution/past.h"
#include "execution/statements/frozen_dml.h"
#include "execution/transactions.h"
#include "plan/build.h"
#include "storage/loads.h"

namespace firn::execution {
namespace {

using storage::LockMode;

using Counts = std::vector<std::pair<std::string_view, std::int64_t>>;
using Change = std::function<Counts(storage::Statement&, const bind::DmlContext&)>;

Result change_table(const StatementContext& ctx, const sql::Name& name, const std::string& verb, LockMode mode,
                    const Change& change) {
  Counts counts;
  write(
      ctx, mode,
      [&](const catalog::Catalog& catalog) -> const catalog::Relation& {
        return dml_target(ctx.state.names(catalog, verb), name, verb, mode != LockMode::Exclusive);
      },
      [&](storage::Statement& statement, const catalog::Relation& table) {
        StatementEnvironment environment(ctx.state, statement, StreamUse::Consume);
        const bind::Names names = ctx.state.names(statement.catalog(), verb);
        if (auto* recorder = bind::AccessRecorder::current()) recorder->write(statement.catalog(), table);
        counts = change(statement, {names, environment, table});
      });
  Result result{.kind = Result::Kind::Dml, .rows = {{}}};
  for (const auto& [what, count] : counts) {
    result.columns.push_back({fmt::format("number of {}", what), Type::number(19)});
    result.rows.front().emplace_back(Int128{count});
  }
  return result;
}

/// DML knows nothing of a dynamic table's hidden fields, so it cannot give that table's previous versions.
plan::Changes changes_to(const catalog::Relation& table, const plan::PlanRef& bound) {
  const plan::PlanRef rows = delta::break_ties(bound);
  std::vector<FieldId> fields;
  for (const catalog::Field& field : table.fields) fields.push_back(field.id);
  if (!equals_a_query(table)) return delta::with_previous_versions(rows, fields);
  plan::Changes changes = plan::Changes::by_position(rows);
  changes.fields.resize(fields.size());
  return changes;
}

storage::RowCounts apply_changes(const StatementContext& ctx, storage::Statement& statement,
                                 const catalog::Relation& table, plan::Changes changes) {
  changes.rows = guard_changes(ctx, statement, table, changes);
  return statement.apply(storage::Target::of(table), std::move(changes));
}

plan::PlanRef rows_to_insert(const StatementContext& ctx, const bind::DmlContext& context, const sql::Insert& insert) {
  plan::PlanRef rows = bind::bind_insert(context, insert);
  if (const BindColumns* columns = ctx.state.request->columns) rows = columns->for_all_rows(rows);
  if (!rows)
    throw Error(errc::kUnsupported, "An object that the INSERT uses was replaced as it started. Run it again.");
  return rows;
}

/// Counts the rows that an UPDATE joined to several others, which have more than 1 in `matches`.
std::int64_t count_multi_joined(storage::Statement& statement, const plan::PlanRef& changes,
                                const plan::Column& matches) {
  const plan::ExprRef several = plan::compare(plan::Function::Greater, plan::ref(matches), plan::integer(1));
  const auto rows = statement.fetch_all(plan::aggregate(plan::filter(changes, several), {}, {plan::count_rows()}));
  return static_cast<std::int64_t>(std::get<Int128>(rows.at(0).at(0)));
}

Result overwrite_some_rows(const StatementContext& ctx, const sql::Insert& insert) {
  const Change change = [&](storage::Statement& statement, const bind::DmlContext& context) {
    const plan::Changes changes = changes_to(context.table, bind::bind_partial_overwrite(context, insert));
    return Counts{{"rows inserted", apply_changes(ctx, statement, context.table, changes).inserted}};
  };
  return change_table(ctx, insert.table, "INSERT", LockMode::Exclusive, change);
}

}  // namespace

const catalog::Relation& dml_target(const bind::Names& names, const sql::Name& name, std::string_view verb,
                                    bool checks_frozen) {
  const catalog::Relation& table = names.relation(name, "Table");
  if (equals_a_query(table) && (!checks_frozen || table.dynamic().frozen_where.empty())) {
    throw Error(errc::kDmlOnDynamicTable,
                fmt::format("SQL Compilation error: Invalid Operation {} on Dynamic Table", verb), name.location);
  }
  catalog::require_no_source(names.catalog(), table);
  if (!table.has_rows()) {
    throw compilation_error(errc::kDmlOnView,
                            fmt::format("{} statement's target must be a table, and '{}' is a {}.", verb, table.name,
                                        table.kind() == catalog::RelationKind::View ? "view" : "stream"),
                            name.location);
  }
  return table;
}

Result execute(const StatementContext& ctx, const sql::Insert& insert) {
  if (insert.deleting) return overwrite_some_rows(ctx, insert);
  return change_table(ctx, insert.table, "INSERT", insert.overwrite ? LockMode::Exclusive : LockMode::Append,
                      [&](storage::Statement& statement, const bind::DmlContext& context) {
                        const plan::PlanRef rows = guard_new_rows(
                            ctx, statement, context.table, delta::break_ties(rows_to_insert(ctx, context, insert)));
                        return Counts{{"rows inserted", insert.overwrite ? statement.overwrite(context.table, rows)
                                                                         : statement.append(context.table, rows)}};
                      });
}

Result execute(const StatementContext& ctx, const sql::Update& update) {
  const Change change = [&](storage::Statement& statement, const bind::DmlContext& context) {
    const plan::PlanRef bound = bind::bind_update(context, update);
    plan::Changes changes = changes_to(context.table, bound);
    std::int64_t multi_joined = 0;
    if (update.from) {
      changes.rows = plan::spool(changes.rows);
      multi_joined = count_multi_joined(statement, changes.rows, bound->columns.back());
    }
    if (multi_joined > 0 && ctx.state.parameters.error_on_nondeterministic_update) {
      throw Error(errc::kDuplicateRow, "Duplicate row detected during DML action");
    }
    return Counts{{"rows updated", apply_changes(ctx, statement, context.table, changes).updated},
                  {"multi-joined rows updated", multi_joined}};
  };
  return change_table(ctx, update.target.name, "UPDATE", LockMode::Modify, change);
}

Result execute(const StatementContext& ctx, const sql::Delete& statement) {
  const Change change = [&](storage::Statement& storage, const bind::DmlContext& context) {
    const plan::Changes changes = changes_to(context.table, bind::bind_delete(context, statement));
    return Counts{{"rows deleted", apply_changes(ctx, storage, context.table, changes).deleted}};
  };
  return change_table(ctx, statement.target.name, "DELETE", LockMode::Modify, change);
}

Result execute(const StatementContext& ctx, const sql::Merge& merge) {
  using Action = sql::MergeClause::Action;
  const auto has = [&](Action action) {
    return std::ranges::find(merge.clauses, action, &sql::MergeClause::action) != merge.clauses.end();
  };
  const Change change = [&](storage::Statement& statement, const bind::DmlContext& context) {
    const bool pick_one = !ctx.state.parameters.error_on_nondeterministic_merge;
    const auto done = apply_changes(ctx, statement, context.table,
                                    changes_to(context.table, bind::bind_merge(context, merge, pick_one)));
    Counts counts;
    if (has(Action::Insert)) counts.emplace_back("rows inserted", done.inserted);
    if (has(Action::Update)) counts.emplace_back("rows updated", done.updated);
    if (has(Action::Delete)) counts.emplace_back("rows deleted", done.deleted);
    return counts;
  };
  return change_table(ctx, merge.target.name, "MERGE", LockMode::Modify, change);
}

Result execute(const StatementContext& ctx, const sql::Truncate& truncate) {
  if (has_nothing_to_truncate(ctx.state.names(*ctx.store().catalog(), "TRUNCATE"), truncate)) return status();
  change_table(ctx, truncate.table, "TRUNCATE", LockMode::Exclusive,
               [](storage::Statement& statement, const bind::DmlContext& context) {
                 statement.state_after(context.table.id);  // Throws if it is not initialized.
                 statement.replace(context.table, no_rows(context.table));
                 storage::forget_loads(statement, context.table.id);
                 return Counts{};
               });
  return status();
}

plan::PlanRef no_rows(const catalog::Relation& table) {
  plan::Columns columns;
  for (const catalog::Field& field : table.fields) columns.push_back(plan::Column::fresh(field.type));
  return plan::empty(std::move(columns));
}

bool has_nothing_to_truncate(const bind::Names& names, const sql::Truncate& truncate) {
  return truncate.if_exists && is_missing([&] { relation_of_kind(names, truncate.table, sql::ObjectKind::Table); });
}

}  // namespace firn::execution
