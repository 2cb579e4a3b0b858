#include "ingest/infer_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/join.h"
#include "base/strings.h"
#include "execution/statements/queries.h"
#include "files/column_profile.h"
#include "ingest/stage_files.h"
#include "ingest/staged_file.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "types/json.h"

namespace firn::ingest {

using namespace execution;

namespace {

using files::FormatType;

enum Argument : std::uint8_t { kLocation, kFormat, kFiles, kIgnoreCase, kMostFiles, kMostRecords, kKind };

struct InferredColumn {
  std::string name, path;
  files::ColumnProfile profile;
  /// The kind is Null unless the files state their types.
  Type declared;
  std::vector<std::string> file_names;

  [[nodiscard]] Type type() const { return files::wider_type(declared, profile.reading().type); }
};

class Inference {
 public:
  Inference(bool ignores_case, std::int64_t most_records) : ignores_case_(ignores_case), most_records_(most_records) {}

  void add(const StagedFile& file, storage::Statement& statement) {
    if (file.format.type == FormatType::Xml) throw sql::unsupported("INFER_SCHEMA with TYPE = XML");
    if (file.format.type == FormatType::Parquet || file.format.type == FormatType::Avro) {
      for (const auto& [name, type] : file.declared_columns(statement)) {
        const std::size_t index = member(name, file);
        columns_[index].declared = files::wider_type(columns_[index].declared, type);
      }
      return;
    }
    const auto reader = file.open();
    std::vector<std::size_t> fields;
    for (const std::string& name : reader->header()) {
      const std::size_t number = fields.size() + 1;
      fields.push_back(column(name.empty() ? fmt::format("c{}", number) : name, fmt::format("${}", number), file));
    }
    for (files::Record record; record.number < most_records_ && reader->read(record);) {
      if (statement.watch().stop.stop_requested()) throw cancelled_error();
      RecordShape{.is_object = file.format.type == FormatType::Json}.check(record);
      if (const auto& fault = record.fault) {
        throw error_in_file(fault->code, fault->message, file.key, record.place_of(fault->offset), record.number);
      }
      if (file.format.type == FormatType::Json) {
        add_document(record, file);
      } else {
        add_fields(record, fields, file);
      }
    }
  }

  [[nodiscard]] const std::vector<InferredColumn>& columns() const { return columns_; }

 private:
  void add_fields(const files::Record& record, std::vector<std::size_t>& fields, const StagedFile& file) {
    for (std::size_t i = 0; i < record.fields.size(); ++i) {
      if (i == fields.size()) fields.push_back(column(fmt::format("c{}", i + 1), fmt::format("${}", i + 1), file));
      const files::Field& field = record.fields[i];
      if (!field.null) columns_[fields[i]].profile.add_text(field.text, record.start.line);
    }
  }

  void add_document(const files::Record& record, const StagedFile& file) {
    for (const auto& [key, value] : json::member_views(record.fields.front().text)) {
      const std::size_t index = member(key, file);
      columns_[index].profile.add_json(value, record.start.line);
    }
  }

  std::size_t member(const std::string& name, const StagedFile& file) {
    const bool bare = !name.empty() && !is_ascii_digit(name.front()) && std::ranges::all_of(name, [](char c) {
      return is_ascii_letter(c) || is_ascii_digit(c) || c == '_';
    });
    if (ignores_case_)
      return column(name, fmt::format("GET_IGNORE_CASE($1, '{}')", join_text(split_text(utf8::upper(name), "'"), "''")),
                    file);
    return column(name, bare ? "$1:" + name : fmt::format("$1:\"{}\"", join_text(split_text(name, "\""), "\"\"")),
                  file);
  }

  std::size_t column(const std::string& written, std::string path, const StagedFile& file) {
    const std::string name = ignores_case_ ? utf8::upper(written) : written;
    const auto [entry, added] = indexes_.emplace(name, columns_.size());
    if (added)
      columns_.push_back({name, std::move(path), files::ColumnProfile(name, files::ColumnProfile::Forms::Cast)});
    std::vector<std::string>& seen = columns_[entry->second].file_names;
    if (seen.empty() || seen.back() != file.key) seen.push_back(file.key);
    return entry->second;
  }

  bool ignores_case_;
  std::int64_t most_records_;
  std::vector<InferredColumn> columns_;
  std::map<std::string, std::size_t> indexes_;
};

std::string type_text(const Type& type) {
  if (type.kind == TypeKind::Number) return fmt::format("NUMBER({}, {})", type.precision, type.scale);
  if (type.kind == TypeKind::Varchar || type.kind == TypeKind::Null) return "TEXT";
  const std::string name = type.kind == TypeKind::Float ? "REAL" : to_string(type);
  return name.substr(0, name.find('('));
}

std::vector<files::FileInfo> chosen_files(const StageFiles& stage, const Row& args) {
  std::vector<files::FileInfo> found = is_null(args[kFiles]) ? stage.list() : std::vector<files::FileInfo>{};
  for (const std::string& relative :
       is_null(args[kFiles]) ? std::vector<std::string>{} : files::list_items(std::get<std::string>(args[kFiles]))) {
    const auto file = stage.folder->find(stage.name_of(relative));
    if (!file) files::throw_invalid_value("FILES", relative, "There is no such file in the location.");
    found.push_back(*file);
  }
  if (!is_null(args[kMostFiles]))
    found.resize(std::min(found.size(), static_cast<std::size_t>(as_int64(args[kMostFiles]))));
  return found;
}

bind::Table infer_schema(const SessionState& state, storage::Statement& statement, const Row& args) {
  if (is_null(args[kLocation]) || is_null(args[kFormat])) {
    throw compilation_error(errc::kInvalidValue, "INFER_SCHEMA needs LOCATION => '@stage' and FILE_FORMAT => 'name'.");
  }
  if (const auto* kind = std::get_if<std::string>(&args[kKind]);
      kind != nullptr && !same_ignoring_case(*kind, "STANDARD")) {
    throw compilation_error(errc::kUnsupported, fmt::format("Unsupported feature 'KIND => {}'.", *kind));
  }
  const bind::Names names = state.names(statement.catalog(), "SELECT");
  const StageFiles stage = StageFiles::open(
      state, names, sql::parse_stage_location(std::get<std::string>(args[kLocation])), statement.watch().stop);
  const files::Format format =
      files::make_format(resolved_format(names, {{"FORMAT_NAME", std::get<std::string>(args[kFormat])}}));
  Inference inference(args[kIgnoreCase] == Value(true), is_null(args[kMostRecords])
                                                            ? std::numeric_limits<std::int64_t>::max()
                                                            : as_int64(args[kMostRecords]));
  for (const files::FileInfo& file : chosen_files(stage, args)) {
    inference.add({state, stage, file, format}, statement);
    if (file.remote) file.remote->release();
  }

  bind::Table table{
      {"COLUMN_NAME", "TYPE", "NULLABLE", "EXPRESSION", "FILENAMES", "ORDER_ID"},
      {Type::varchar(), Type::varchar(), Type::boolean(), Type::varchar(), Type::varchar(), Type::number()}};
  for (const InferredColumn& column : inference.columns()) {
    const std::string type = type_text(column.type());
    table.rows.push_back({column.name, type, true, column.path + "::" + type, join_text(column.file_names, ", "),
                          Int128{std::ssize(table.rows)}});
  }
  return table;
}

Error bad_template(std::string_view detail) {
  return compilation_error(errc::kInvalidValue, fmt::format("Invalid template: {}.", detail));
}

}  // namespace

bind::TableFunction infer_schema_function(const SessionState& state, storage::Statement& statement) {
  return {{{"LOCATION", Type::varchar()},
           {"FILE_FORMAT", Type::varchar()},
           {"FILES", Type::varchar()},
           {"IGNORE_CASE", Type::boolean()},
           {"MAX_FILE_COUNT", Type::counter()},
           {"MAX_RECORDS_PER_FILE", Type::counter()},
           {"KIND", Type::varchar()}},
          [&](const Row& args) { return infer_schema(state, statement, args); }};
}

std::vector<sql::ColumnDefinition> template_columns(const StatementContext& ctx, const sql::QueryPtr& query) {
  std::vector<sql::ColumnDefinition> columns;
  const Result result = run_query(ctx, query);
  if (result.rows.size() != 1 || result.columns.size() != 1 || !result.columns.front().type.is_semi_structured()) {
    throw bad_template("its query must give one array, such as ARRAY_AGG(OBJECT_CONSTRUCT(*)) of INFER_SCHEMA");
  }
  const auto* array = std::get_if<std::string>(&result.rows.front().front());
  for (const std::string_view column : json::elements(array != nullptr ? std::string_view(*array) : "[]")) {
    const auto name = json::member(column, "COLUMN_NAME");
    const auto type = json::member(column, "TYPE");
    if (!name || !type) throw bad_template(fmt::format("{} lacks COLUMN_NAME or TYPE", column));
    columns.push_back({.name = {json::unquote(*name)},
                       .type = sql::parse_type(json::unquote(*type)),
                       .not_null = json::member(column, "NULLABLE") == "false"});
  }
  if (columns.empty()) throw bad_template("it has no columns. Are there files in the location?");
  return columns;
}

}  // namespace firn::ingest
