#include "ingest/directory_table.h"

#include <fmt/format.h>

#include "catalog/hidden_tables.h"
#include "execution/statements/dml.h"
#include "execution/transactions.h"
#include "plan/build.h"
#include "storage/transaction.h"
#include "types/instant_value.h"

namespace firn::ingest {

using namespace execution;

namespace {

/// Opens a stage with Firn's own rights, since the caller has checked those of the session.
StageFiles open_whole_stage(const SessionState& state, const catalog::Catalog& catalog, const catalog::Stage& stage,
                            const std::stop_token& stop) {
  const bind::Names names(catalog, {.session = stage.session}, "ALTER STAGE");
  const sql::Name name{{catalog.database_of(stage).name, catalog.schema_of(stage).name, stage.name}};
  return StageFiles::open(state, names, {sql::StageLocation::Kind::Named, name}, stop);
}

plan::Exprs directory_change(const Value& row_id, bool stays, plan::Exprs fields) {
  fields.insert(fields.begin(), {plan::literal(row_id, Type::counter()), plan::boolean(stays)});
  return fields;
}

/// Compares the files with the stored rows, which have the directory's fields and then a row id. Returns the rows of a
/// plan::Changes.
std::vector<plan::Exprs> directory_changes(const StageFiles& stage, const std::vector<Row>& stored,
                                           const std::string& subpath) {
  std::map<std::string, const Row*> unseen;
  for (const Row& row : stored) {
    if (std::get<std::string>(row.front()).starts_with(subpath)) unseen[std::get<std::string>(row.front())] = &row;
  }
  std::vector<plan::Exprs> changes;
  for (const files::FileInfo& file : stage.list()) {
    const std::string path = file.name.substr(file.name.rfind('/', stage.prefix.size()) + 1);
    if (!path.starts_with(subpath)) continue;
    const auto known = unseen.extract(path);
    const Row* old = known ? known.mapped() : nullptr;
    if (old != nullptr && std::get<Int128>(old->at(1)) == file.size &&
        std::get<Int128>(old->at(2)) == timestamp_value(file.modified))
      continue;
    changes.push_back(directory_change(old != nullptr ? old->back() : Value{}, true, directory_row(stage, file, path)));
  }
  plan::Exprs nulls;
  for (const catalog::Field& field : directory_fields()) nulls.push_back(plan::null_of(field.type));
  for (const auto& [path, row] : unseen) changes.push_back(directory_change(row->back(), false, nulls));
  return changes;
}

void record_files(const StatementContext& ctx, storage::Statement& statement, ObjectId id, const std::string& subpath) {
  const auto* table = statement.catalog().get<catalog::Relation>(id);
  if (table == nullptr) return;
  const StageFiles stage = open_whole_stage(ctx.state, statement.catalog(),
                                            *statement.catalog().get<catalog::Stage>(table->host), ctx.watch.stop);
  const storage::Target target = storage::Target::of(*table);
  const storage::Version version = ctx.store().ledger().version_at(id, statement.now()).value();
  std::vector<plan::Exprs> changes =
      directory_changes(stage, statement.fetch_all(storage::stored_rows(target.layout, version)), subpath);
  if (changes.empty()) return;
  plan::Columns columns{plan::Column::fresh(Type::counter()), plan::Column::fresh(Type::boolean())};
  for (const catalog::Field& field : table->fields) columns.push_back(plan::Column::fresh(field.type));
  statement.apply(target, plan::Changes::by_position(plan::values(std::move(changes), std::move(columns))));
}

void update_directory(const StatementContext& ctx, ObjectId table, const std::string& subpath) {
  storage::Transaction transaction(ctx.store());
  lock(ctx, transaction, table, storage::LockMode::Exclusive);
  try {
    transaction.run_and_commit(ctx.watch,
                               [&](storage::Statement& statement) { record_files(ctx, statement, table, subpath); });
  } catch (const Error& error) {
    // A stage needs no mapped URL until something reads its files.
    if (error.code() != errc::kUnmappedUrl || ctx.store().ledger().has_stream(table)) throw;
  }
}

}  // namespace

std::vector<catalog::Field> directory_fields() {
  return {{FieldId{1}, "RELATIVE_PATH", Type::varchar()},
          {FieldId{2}, "SIZE", Type::number()},
          {FieldId{3}, "LAST_MODIFIED", Type::timestamp_ltz()},
          {FieldId{4}, "MD5", Type::varchar()},
          {FieldId{5}, "ETAG", Type::varchar()},
          {FieldId{6}, "FILE_URL", Type::varchar()}};
}

plan::Exprs directory_row(const StageFiles& stage, const files::FileInfo& file, const std::string& path) {
  const plan::ExprRef md5 = plan::text(file.md5());
  return {plan::text(path),
          plan::integer(file.size),
          plan::timestamp(file.modified),
          md5,
          md5,
          plan::text((stage.external ? "" : "@") + stage.label + file.name)};
}

ObjectId open_directory_table(const StatementContext& ctx, const catalog::Stage& stage) {
  if (!stage.directory) {
    throw compilation_error(
        errc::kMissingOption,
        fmt::format("The stage {0} has no directory table. Run ALTER STAGE {0} SET DIRECTORY = (ENABLE = TRUE).",
                    catalog::display_name(stage.name)));
  }
  const catalog::CatalogRef before = ctx.store().catalog();
  if (const catalog::Relation* table = hidden_table_of(*before, stage)) return table->id;
  catalog::Relation table = new_hidden_table(stage, ctx.store().new_object_id(), ctx.store().now(), catalog::Table{});
  table.fields = directory_fields();
  storage::Transaction(ctx.store()).run_and_commit(ctx.watch, [&](storage::Statement& statement) {
    statement.replace(table, no_rows(table));
    statement.edit_catalog([&](catalog::Catalog& catalog) { catalog.put(table); });
  });
  // As in Snowflake, these two kinds of stage begin with the files that are already there.
  if (!stage.url.empty() || stage.auto_refresh) update_directory(ctx, table.id, "");
  return table.id;
}

void refresh_directory_table(const StatementContext& ctx, const catalog::Stage& stage, const std::string& subpath) {
  update_directory(ctx, open_directory_table(ctx, stage), files::checked_name(subpath));
}

void refresh_automatic_directories(const Services& services, bool in_buckets, const std::stop_token& stop) {
  const catalog::CatalogRef catalog = services.store.catalog();
  for (const ObjectId table : automatic_directories(services, *catalog, in_buckets)) {
    SessionState state{services};
    try {
      update_directory({state, {stop}, {}}, table, "");
    } catch (const std::exception&) {
      continue;  // The next round tries again, and ALTER STAGE ... REFRESH reports the cause.
    }
  }
}

std::vector<ObjectId> automatic_directories(const Services& services, const catalog::Catalog& catalog,
                                            bool in_buckets) {
  std::vector<ObjectId> tables;
  for (const auto* stage : catalog.all<catalog::Stage>()) {
    const catalog::Relation* table =
        stage->directory && stage->auto_refresh ? hidden_table_of(catalog, *stage) : nullptr;
    if (table != nullptr && services.store.ledger().has_stream(table->id) &&
        is_in_bucket(services, *stage) == in_buckets)
      tables.push_back(table->id);
  }
  return tables;
}

}  // namespace firn::ingest
