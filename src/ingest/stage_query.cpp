#include "ingest/stage_query.h"

#include <algorithm>

#include "ingest/directory_table.h"
#include "ingest/stage_files.h"
#include "ingest/staged_file.h"
#include "plan/build.h"

namespace firn::ingest {

using namespace execution;

namespace {

bind::FileRows directory_of(const StageFiles& stage, const sql::StageLocation& location) {
  bind::FileRows directory;
  for (const catalog::Field& field : directory_fields()) {
    directory.names.push_back(field.name);
    directory.values.push_back(plan::Column::fresh(field.type));
  }
  std::vector<plan::Exprs> rows;
  for (const files::FileInfo& file : stage.list()) {
    const std::string path =
        file.name.substr(location.path.empty() ? file.name.rfind('/', stage.prefix.size()) + 1 : 0);
    rows.push_back(directory_row(stage, file, path));
  }
  directory.plan = plan::values(std::move(rows), directory.values);
  return directory;
}

/// Returns the number of fields in the first record, which is how many columns `*` stands for.
std::size_t first_width(const StagedFile& file) {
  files::Record record;
  return file.open()->read(record) ? record.fields.size() : 1;
}

plan::Columns named_columns(const bind::FileRows& rows) {
  plan::Columns columns = rows.values;
  for (const auto& [name, column] : rows.metadata) columns.push_back(column);
  return columns;
}

/// Returns no rows, but with the columns that a file would have given.
bind::FileRows no_rows_like(const RowRequest& request, const files::Format& format) {
  bind::FileRows rows;
  for (std::size_t i = 0; i < request.width; ++i) {
    rows.values.push_back(
        plan::Column::fresh(format.type == files::FormatType::Csv ? Type::varchar() : Type::variant()));
  }
  rows.metadata = {{"METADATA$FILENAME", plan::Column::fresh(Type::varchar())},
                   {"METADATA$FILE_ROW_NUMBER", plan::Column::fresh(Type::counter())},
                   {"METADATA$FILE_CONTENT_KEY", plan::Column::fresh(Type::varchar())},
                   {"METADATA$FILE_LAST_MODIFIED", plan::Column::fresh(Type::timestamp_ntz())},
                   {"METADATA$START_SCAN_TIME", plan::Column::fresh(Type::timestamp_ltz())}};
  rows.plan = plan::empty(named_columns(rows));
  return rows;
}

}  // namespace

bind::FileRows query_stage(const SessionState& state, storage::Statement& statement, const bind::Names& names,
                           const sql::StageTable& table) {
  const StageFiles stage = StageFiles::open(state, names, table.location, statement.watch().stop);
  if (table.directory) return directory_of(stage, table.location);
  const files::Format format = stage.format(names, table.format);
  std::vector<StagedFile> found;
  for (files::FileInfo& file : stage.list(table.pattern)) found.emplace_back(state, stage, std::move(file), format);

  RowRequest request{.width = 1, .metadata = table.metadata};
  if (format.type == files::FormatType::Csv)
    request.width = std::max(table.width, found.empty() ? 1 : first_width(found.front()));
  if (found.empty()) return no_rows_like(request, format);
  bind::FileRows all;
  std::vector<plan::PlanRef> parts;
  for (const StagedFile& file : found) {
    all = file.rows(statement, request).rows;
    parts.push_back(plan::keep(all.plan, named_columns(all)));
  }
  all.values = plan::fresh_like(all.values);
  for (auto& [name, column] : all.metadata) column = plan::Column::fresh(column.type);
  all.plan = plan::union_all(std::move(parts), named_columns(all));
  return all;
}

}  // namespace firn::ingest
