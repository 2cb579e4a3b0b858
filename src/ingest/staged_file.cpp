#include "ingest/staged_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "engine/lake.h"
#include "files/avro_records.h"
#include "plan/build.h"
#include "types/instant_value.h"
#include "types/json.h"

namespace firn::ingest {

using namespace execution;

namespace {

using files::FormatType;
using plan::ExprRef;
using plan::Function;
using Reader = RowRequest::Reader;

/// The engine's reader needs the file to be checked first, and below this size reading it twice gains nothing.
constexpr std::int64_t kLeastBytesForEngine = 256 << 10;
constexpr const char* kRowNumber = "METADATA$FILE_ROW_NUMBER";

/// Runs an action, and replaces the server's path in its errors with the file's name in the stage.
template <class Action>
auto naming(const StagedFile& file, const Action& action) {
  const std::string path = file.info.local_path();
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.code(), join_text(split_text(error.what(), path), file.key));
  }
}

class NamedReader final : public files::RecordReader {
 public:
  explicit NamedReader(StagedFile file)
      : file_(std::move(file)),
        reader_(naming(file_, [&] { return files::read_records(file_.info.local_path(), file_.format); })) {}

  bool read(files::Record& record) override {
    return naming(file_, [&] { return reader_->read(record); });
  }
  [[nodiscard]] std::vector<std::string> header() const override { return reader_->header(); }
  [[nodiscard]] double share_read() const override { return reader_->share_read(); }

 private:
  StagedFile file_;
  std::unique_ptr<files::RecordReader> reader_;
};

/// The engine would take these characters as a pattern for other files.
bool has_wildcards(const StagedFile& file) {
  return file.info.local_path().string().find_first_of("*?[\\") != std::string::npos;
}

/// Finds the item with exactly this name or else, with `ignores_case`, with the name in another case.
template <class Items, class Name>
std::optional<std::size_t> position_of(const Items& items, Name name_of, const std::string& wanted, bool ignores_case) {
  auto found = std::ranges::find(items, wanted, name_of);
  if (found == items.end() && ignores_case) {
    const std::string upper = utf8::upper(wanted);
    found = std::ranges::find_if(items, [&](const auto& item) {
      const std::string& name = std::invoke(name_of, item);
      return name.size() == wanted.size() &&
             (same_ignoring_case(name, wanted) || (utf8::length(name) < name.size() && utf8::upper(name) == upper));
    });
  }
  return found == items.end() ? std::nullopt : std::optional<std::size_t>(found - items.begin());
}

void set_text(Value& value, std::string& text) {
  if (!std::holds_alternative<std::string>(value)) value.emplace<std::string>();
  std::get<std::string>(value).swap(text);
}

/// Gives a file's records as rows: the values, the record's number, and whether it is malformed.
class RecordFeed {
 public:
  RecordFeed(const StagedFile& file, RowRequest request, const StagedRows& layout)
      : file_(file), request_(std::move(request)), positions_(layout.positions), shape_(layout.shape) {}

  bool operator()(Row& row) {
    if (!reader_) reader_ = file_.open();
    if (!reader_->read(record_)) return false;
    shape_.check(record_);
    const std::size_t width = row.size() - 2;
    if (const auto& fault = record_.fault) {
      if (request_.reader != Reader::Tolerant) {
        throw error_in_file(fault->code, fault->message, file_.key, record_.place_of(fault->offset), record_.number);
      }
      std::ranges::fill(row, Value{});
    } else if (shape_.is_object) {
      take_members(row);
    } else {
      take_fields(row);
    }
    row[width] = Int128{record_.number};
    row[width + 1] = record_.fault.has_value();
    return true;
  }

 private:
  void take_fields(Row& row) {
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      const std::size_t position = positions_[i].value_or(record_.fields.size());
      if (position >= record_.fields.size() || record_.fields[position].null) {
        row[i] = Value{};
      } else if (request_.names.empty()) {
        set_text(row[i], record_.fields[position].text);
      } else {
        row[i] = record_.fields[position].text;
      }
    }
  }

  void take_members(Row& row) const {
    const auto members = json::member_views(record_.fields.front().text);
    for (std::size_t i = 0; i < request_.names.size(); ++i) {
      const auto found = position_of(members, &std::pair<std::string, std::string_view>::first, request_.names[i],
                                     request_.ignores_case);
      row[i] = found ? member_value(members[*found].second) : Value{};
    }
  }

  [[nodiscard]] Value member_value(std::string_view member) const {
    const files::Format& format = file_.format;
    if (!member.starts_with('"') || (!format.trim_space && format.null_if.empty())) return std::string(member);
    std::string text = json::unquote(member);
    if (format.trim_space) text = std::string(trimmed(text));
    return std::ranges::count(format.null_if, text) > 0 ? Value{} : json::string(text);
  }

  StagedFile file_;
  RowRequest request_;
  std::vector<std::optional<std::size_t>> positions_;
  RecordShape shape_;
  std::shared_ptr<files::RecordReader> reader_;
  files::Record record_;
};

StagedRows layout_of(const StagedFile& file, const RowRequest& request) {
  StagedRows layout;
  const bool csv = file.format.type == FormatType::Csv;
  if (request.names.empty()) {
    for (std::size_t i = 0; i < request.width; ++i) layout.positions.emplace_back(i);
    if (csv && request.checks_width) layout.shape.fields = request.width;
  } else if (csv) {
    const std::vector<std::string> header = file.open()->header();
    for (const std::string& name : request.names) {
      const auto matches = [&](const std::string& each) {
        return request.ignores_case ? same_ignoring_case(each, name) : each == name;
      };
      if (std::ranges::count_if(header, matches) > 1) {
        throw Error(errc::kInvalidValue,
                    fmt::format("More than one column in the header of '{}' matches '{}'.", file.key, name));
      }
      layout.positions.push_back(position_of(header, std::identity{}, name, request.ignores_case));
    }
    if (request.checks_width) layout.shape = {.fields = header.size(), .has_header = true};
  } else if (file.format.type == FormatType::Xml) {
    throw compilation_error(errc::kUnsupported, "Unsupported feature 'MATCH_BY_COLUMN_NAME with TYPE = XML'.");
  } else {
    layout.shape.is_object = true;
  }
  return layout;
}

void set_values(StagedRows& staged, const plan::PlanRef& input, const plan::Exprs& values) {
  plan::Assignments columns;
  for (const ExprRef& value : values) columns.push_back(plan::assign(value));
  staged.rows.plan = plan::extend(input, columns);
  staged.rows.values = plan::last_columns(staged.rows.plan, columns.size());
}

/// Plans a scan by the engine's own reader if the file suits it, and returns whether it does.
bool scan_plain_csv(StagedRows& staged, const StagedFile& file, const RowRequest& request, const Watch& watch) {
  const files::Format& format = file.format;
  if (request.reader != Reader::Engine || format.type != FormatType::Csv || file.info.size < kLeastBytesForEngine ||
      has_wildcards(file) || std::ranges::count(request.metadata, kRowNumber) > 0) {
    return false;
  }
  const auto plain = naming(file, [&] { return files::skim_csv(file.info.local_path(), format, watch); });
  if (!plain || staged.shape.fields.value_or(plain->width) != plain->width) return false;
  plan::Columns fields;
  for (std::size_t i = 0; i < plain->width; ++i) fields.push_back(plan::Column::fresh(Type::varchar()));
  const plan::FileSource source{.paths = {file.info.local_path()},
                                .gzipped = plain->gzipped,
                                .keeper = file.info.remote,
                                .delimiter = format.field_delimiter.front(),
                                .quote = format.quote,
                                .skipped_lines = format.parse_header ? 1 : format.skip_header,
                                .null_marks = format.null_if,
                                .header = false,
                                .quoted_empty_is_null = std::ranges::count(format.null_if, "") > 0};
  plan::Exprs values;
  for (const std::optional<std::size_t>& position : staged.positions) {
    values.push_back(position && *position < fields.size() ? plan::ref(fields[*position])
                                                           : plan::null_of(Type::varchar()));
  }
  set_values(staged, plan::make(plan::FileScan{source}, fields), values);
  staged.count = plain->records;
  return true;
}

void scan_records(StagedRows& staged, const StagedFile& file, const RowRequest& request) {
  plan::Feed feed{.types = std::vector(request.names.empty() ? request.width : request.names.size(),
                                       file.format.type == FormatType::Csv ? Type::varchar() : Type::variant()),
                  .open = [unread = RecordFeed(file, request, staged)] { return unread; }};
  feed.types.insert(feed.types.end(), {Type::counter(), Type::boolean()});
  plan::Columns columns;
  for (const Type& type : feed.types) columns.push_back(plan::Column::fresh(type));
  const plan::FileSource source{.format = plan::FileSource::Format::Fed,
                                .feed = std::make_shared<plan::Feed>(std::move(feed))};
  staged.rows = {plan::make(plan::FileScan{source}, columns), {columns.begin(), columns.end() - 2}};
  staged.number = plan::ref(columns[columns.size() - 2]);
  staged.malformed = plan::ref(columns.back());
}

files::ParquetFile open_parquet(const StagedFile& file) {
  return {file.info.local_path(), file.working_folder, file.format.binary_as_text};
}

/// Throws if several columns match the name, unless the others are wanted under names of their own.
std::optional<std::size_t> parquet_position(const std::vector<files::DeclaredColumn>& columns, const std::string& name,
                                            const RowRequest& request, const StagedFile& file) {
  const auto matches = [&](const files::DeclaredColumn& column) {
    return column.name == name || (request.ignores_case && same_ignoring_case(column.name, name) &&
                                   std::ranges::count(request.names, column.name) == 0);
  };
  if (std::ranges::count_if(columns, matches) > 1)
    throw Error(errc::kInvalidValue, fmt::format("More than one column of '{}' matches '{}'.", file.key, name));
  return position_of(columns, &files::DeclaredColumn::name, name, request.ignores_case);
}

/// Returns a Parquet row as one VARIANT, without its NULLs.
ExprRef document_of(const std::vector<files::DeclaredColumn>& names, const plan::Columns& columns,
                    const files::Format& format) {
  const auto variant = [](const ExprRef& value) { return plan::call(Function::Cast, {value}, Type::variant()); };
  plan::Exprs pairs;
  for (std::size_t i = 0; i < names.size(); ++i) {
    ExprRef value = plan::ref(columns[i]);
    if (value->type.kind == TypeKind::Binary && format.binary_as_text) {
      value = plan::call(Function::Utf8Text, {value, plan::boolean(false)}, Type::varchar());
    }
    const ExprRef key = plan::literal(json::string(names[i].name), Type::variant());
    pairs.push_back(plan::call(Function::MakeArray, {key, variant(value)}, Type::variant()));
  }
  return plan::call(Function::MakeObject, {plan::call(Function::MakeArray, pairs, Type::array()), plan::boolean(false)},
                    Type::variant());
}

ExprRef parquet_value(const plan::Column& column, const files::Format& format) {
  ExprRef value = plan::ref(column);
  if (column.type.kind != TypeKind::Varchar) return value;
  if (format.trim_space) value = plan::call(Function::TrimBoth, {value, plan::text(" \t\r\n")}, column.type);
  for (const std::string& mark : format.null_if)
    value = plan::call(Function::NullIf, {value, plan::text(mark)}, column.type);
  return value;
}

void set_parquet_values(StagedRows& staged, const StagedFile& file, const RowRequest& request,
                        const plan::PlanRef& scan, const std::vector<files::DeclaredColumn>& described) {
  staged.malformed = plan::boolean(false);
  plan::Exprs values;
  for (const std::string& name : request.names) {
    const auto found = parquet_position(described, name, request, file);
    values.push_back(found ? parquet_value(scan->columns[*found], file.format) : plan::null_of({}));
  }
  if (request.names.empty()) values = {document_of(described, scan->columns, file.format)};
  set_values(staged, scan, values);
}

void scan_parquet(StagedRows& staged, const StagedFile& file, const RowRequest& request,
                  storage::Statement& statement) {
  if (const auto& rows = file.in_lake) {
    std::vector<files::DeclaredColumn> described;
    for (const plan::LakeColumn& column : rows->columns) described.push_back({column.name, column.type});
    return set_parquet_values(staged, file, request, engine::scan_lake(*rows), described);
  }
  const files::ParquetFile parquet = naming(file, [&] { return open_parquet(file); });
  plan::FileSource source = parquet.source();
  if (!source.keeper) source.keeper = file.info.remote;
  source.numbered = request.reader == Reader::Tolerant || std::ranges::count(request.metadata, kRowNumber) > 0;
  const auto described = naming(file, [&] { return parquet.scanned_columns(query_in(statement)); });
  plan::Columns columns;
  for (const files::DeclaredColumn& column : described) columns.push_back(plan::Column::fresh(column.type));
  if (source.numbered) staged.number = plan::ref(columns.emplace_back(plan::Column::fresh(Type::counter())));
  set_parquet_values(staged, file, request, plan::make(plan::FileScan{source}, columns), described);
}

/// Returns the value of a METADATA$ column, or null if there is no such column.
ExprRef metadata_value(const std::string& name, const StagedFile& file, const StagedRows& staged, Instant now) {
  if (name == kRowNumber) return staged.number;
  if (name == "METADATA$FILENAME") return plan::literal(file.key, Type::varchar());
  if (name == "METADATA$FILE_CONTENT_KEY") return plan::literal(file.info.md5(), Type::varchar());
  if (name == "METADATA$START_SCAN_TIME") return plan::timestamp(now);
  if (name != "METADATA$FILE_LAST_MODIFIED") return nullptr;
  return plan::literal(timestamp_value(file.info.modified), Type::timestamp_ntz());
}

}  // namespace

void RecordShape::check(files::Record& record) const {
  if (record.fault) return;
  const std::size_t count = record.fields.size();
  if (is_object && !record.fields.front().text.starts_with('{')) {
    record.fault = {errc::kBadFile,
                    fmt::format("MATCH_BY_COLUMN_NAME needs an object for each row, and here is '{}'. For an array of "
                                "them, set STRIP_OUTER_ARRAY = TRUE.",
                                utf8::prefix(record.fields.front().text, 60))};
  } else if (fields && count != *fields && record.text.empty()) {
    record.fault = {errc::kShortRecord,
                    "End of record reached while expected to parse a column: the line is blank. Use file "
                    "format option skip_blank_lines=true to pass over it",
                    0, 1};
  } else if (fields && count != *fields) {
    record.fault = {errc::kBadFile,
                    fmt::format("Number of columns in file ({}) does not match that of the corresponding {} ({}), use "
                                "file format option error_on_column_count_mismatch=false to ignore this error. The "
                                "record is '{}'",
                                count, has_header ? "header" : "table", *fields,
                                utf8::encode(utf8::decode(utf8::prefix(record.text, 200)))),
                    count > *fields ? record.fields[*fields].start : record.text.size(), std::min(count, *fields - 1)};
  }
}

StagedFile::StagedFile(const SessionState& state, const StageFiles& stage, files::FileInfo file, files::Format read_as)
    : info(std::move(file)),
      key(utf8::encode(utf8::decode(stage.key + info.name))),
      format(std::move(read_as)),
      working_folder(state.services.store.stage_folders().working()) {}

std::unique_ptr<files::RecordReader> StagedFile::open() const { return std::make_unique<NamedReader>(*this); }

std::vector<files::DeclaredColumn> StagedFile::declared_columns(storage::Statement& statement) const {
  return naming(*this, [&] {
    if (format.type == FormatType::Avro) return files::avro_columns(info.local_path());
    const files::ParquetFile parquet = open_parquet(*this);
    return parquet.table_columns(parquet.scanned_columns(query_in(statement)), query_in(statement));
  });
}

StagedRows StagedFile::rows(storage::Statement& statement, const RowRequest& request) const {
  StagedRows staged = layout_of(*this, request);
  if (format.type == FormatType::Parquet) {
    scan_parquet(staged, *this, request, statement);
  } else if (!scan_plain_csv(staged, *this, request, statement.watch())) {
    scan_records(staged, *this, request);
  }
  plan::Assignments metadata;
  for (const std::string& name : std::set(request.metadata.begin(), request.metadata.end())) {
    if (const ExprRef value = metadata_value(name, *this, staged, statement.now())) {
      staged.rows.metadata.emplace_back(name, metadata.emplace_back(plan::assign(value)).column);
    }
  }
  staged.rows.plan = plan::extend(staged.rows.plan, metadata);
  return staged;
}

files::ParquetFile::Query query_in(storage::Statement& statement) {
  return [&statement](const plan::PlanRef& rows, const std::function<void(const Row&)>& visit) {
    const auto stream = statement.query(rows);
    for (std::vector<Row> batch = stream->next(); !batch.empty(); batch = stream->next())
      std::ranges::for_each(batch, visit);
  };
}

Error error_in_file(ErrorCode code, std::string_view message, std::string_view file,
                    const std::optional<files::Place>& place, std::int64_t row, std::string_view column) {
  return {code, fmt::format("{}\n  File '{}'{}\n  Row {}{}{}", message, file,
                            place ? fmt::format(", line {}, character {}", place->line, place->character) : "", row,
                            column.empty() ? "" : ", column ", column)};
}

}  // namespace firn::ingest
