#include "ingest/file_load.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/error_text.h"
#include "base/strings.h"
#include "bind/from/stages.h"
#include "files/writer.h"
#include "plan/build.h"
#include "plan/traverse.h"
#include "types/convert.h"
#include "types/value_text.h"

namespace firn::ingest {
namespace {

using files::FormatType;
using plan::ExprRef;
using plan::Function;

// A row's verdict is NULL if the row is sound, or kMalformed. Otherwise it is twice the index of the value that fails,
// plus one if that value is only missing.
constexpr std::int64_t kMalformed = -1;

/// Builds the conversions of a load, which depend on the file format.
struct Converter {
  const files::Format& format;
  const CopyOptions& options;
  std::string zone;
  const Conventions& conventions;
  bool narrow;

  [[nodiscard]] ExprRef cast(const ExprRef& value, const Type& type) const {
    return value->type == type ? value : plan::call(Function::Cast, {value, plan::text(zone)}, type);
  }

  [[nodiscard]] ExprRef operator()(ExprRef value, const catalog::Field& field) const {
    const Type& type = field.type;
    const TypeKind from = value->type.kind;
    if (from == TypeKind::Null) return plan::null_of(type);
    if (from == TypeKind::Varchar || from == TypeKind::Variant) {
      const ExprRef text = cast(value, Type::varchar());
      const std::string own = files::time_format_for(type, format);
      const std::string pattern(own.empty() && type.kind != TypeKind::Binary ? conventions.input_format(type.kind)
                                                                             : own);
      if (!pattern.empty()) {
        return plan::call(Function::ParseTime,
                          {text, plan::text(pattern), plan::text(zone), plan::boolean(false),
                           plan::integer(conventions.century_start), plan::boolean(own.empty())},
                          type);
      }
      if (type.kind == TypeKind::Binary && format.binary_format != "HEX") {
        value = plan::call(Function::Decode, {text, plan::text(format.binary_format), plan::boolean(false)},
                           Type::binary());
      } else if (from == TypeKind::Varchar && type.is_semi_structured() &&
                 (format.type == FormatType::Csv || type.kind != TypeKind::Variant)) {
        value = plan::call(Function::ParseJson, {value, plan::boolean(false)}, Type::variant());
      }
    }
    if (options.truncate_columns && type.kind == TypeKind::Varchar) {
      return plan::call(Function::Substring,
                        {cast(value, Type::varchar()), plan::integer(1), plan::integer(type.length)}, type);
    }
    if (!is_convertible(value->type.kind, type.kind)) {
      throw compilation_error(
          errc::kColumnTypeMismatch,
          fmt::format("Expression type does not match column data type, expecting {} but got {} for column {}",
                      to_string(type), to_string(value->type), field.name));
    }
    if (narrow && from == TypeKind::Varchar && type == Type::number()) value = cast(value, Type::counter());
    return cast(value, type);
  }
};

/// Returns an expression for whether evaluating the value fails. It is FALSE if that cannot be tested, and the value's
/// error then fails the statement, whatever ON_ERROR says.
ExprRef fails(const ExprRef& value) {
  const bool opaque =
      plan::is_volatile(value) || plan::has_subquery(value) ||
      plan::contains(value, [](const plan::Expr& part) { return part.call_of(Function::Fail) != nullptr; });
  if (opaque) {
    // The first argument of a conversion is always evaluated.
    return value->call_of(Function::Cast) != nullptr ? fails(plan::children(*value).front()) : plan::boolean(false);
  }
  if (const plan::Call* cast = value->call_of(Function::Cast)) {
    const ExprRef& source = cast->args.front();
    // This test is far cheaper than catching errors.
    if (source->as<plan::ColumnRef>() != nullptr && source->type.kind == TypeKind::Varchar) {
      return plan::all_of(
          {plan::is_not_null(source), plan::is_null(plan::call(Function::TryCast, cast->args, value->type))});
    }
  }
  return value->as<plan::Call>() == nullptr ? plan::boolean(false)
                                            : plan::call(Function::Fails, {value}, Type::boolean());
}

/// Returns the error of an expression that reads no column.
Error error_of(const ExprRef& value, const std::string& zone, storage::Store& store, const Watch& watch) {
  const plan::Call* cast = value->call_of(Function::Cast);
  if (const auto* source = cast != nullptr ? cast->args.front()->as<plan::Literal>() : nullptr) {
    const Type& from = cast->args.front()->type;
    if (value->type.kind != TypeKind::Varchar) return conversion_error(source->value, {from, value->type, zone});
    return {errc::kFieldTooLong,
            fmt::format("User character length limit ({}) exceeded by string '{}'", value->type.length,
                        utf8::prefix(value_text(source->value, from, zone), 200))};
  }
  try {
    storage::Transaction(store).run(watch, [&](storage::Statement& statement) {
      statement.fetch_all(plan::project(plan::single_row(), {plan::assign(value)}));
    });
  } catch (const Error& error) {
    if (error.code() == errc::kCancelled) throw;
    return without_expression(error);
  }
  return {errc::kBadFile, "The value cannot be loaded"};
}

void check_request(const sql::CopyIntoTable& copy, const CopyOptions& options, const files::Format& format) {
  if (options.match == CopyOptions::Match::None) return;
  if (!copy.items.empty() || !copy.columns.empty()) {
    throw compilation_error(errc::kUnsupported,
                            "MATCH_BY_COLUMN_NAME cannot be combined with a column list or a transformation.");
  }
  if (format.type == FormatType::Csv && !format.parse_header) {
    throw compilation_error(errc::kInvalidValue,
                            "MATCH_BY_COLUMN_NAME needs a CSV file format with PARSE_HEADER = TRUE.");
  }
}

}  // namespace

Error Rejection::as_error(std::string_view file) const {
  return row == 0 ? Error(code, message) : error_in_file(code, message, file, place, row, column.value_or(""));
}

FileLoad::FileLoad(const bind::DmlContext& context, storage::Statement& statement, const sql::CopyIntoTable& copy,
                   const CopyOptions& options, const StagedFile& file, Tactics tactics)
    : context_(context), statement_(statement), file_(file), tolerant_(tactics.reader == RowRequest::Reader::Tolerant) {
  check_request(copy, options, file.format);
  values_ = read_values(copy, options, tactics.reader);
  fields_ = bind::target_fields(context, copy.columns, values_.size());
  const Converter convert{file.format, options, context.environment.time_zone(), context.environment.conventions(),
                          tactics.narrow && staged_.count};
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = convert(values_[i], fields_[i]);
}

plan::Exprs FileLoad::read_values(const sql::CopyIntoTable& copy, const CopyOptions& options,
                                  RowRequest::Reader reader) {
  const bool csv = file_.format.type == FormatType::Csv;
  const std::vector<catalog::Field>& all = context_.table.fields;
  const std::size_t targets = copy.columns.empty() ? all.size() : copy.columns.size();
  if (!copy.items.empty()) {
    const bool has_star = std::ranges::any_of(
        copy.items, [](const auto& item) { return item.expr->template as<sql::Star>() != nullptr; });
    const std::size_t width = has_star ? targets - std::min(targets, copy.items.size()) + 1 : copy.source.width;
    staged_ = file_.rows(statement_, {.reader = reader, .width = csv ? width : 1, .metadata = copy.source.metadata});
    return bind::bind_transformation(context_, copy, staged_.rows);
  }
  RowRequest request{reader, targets, file_.format.error_on_column_count_mismatch};
  if (options.match != CopyOptions::Match::None) {
    for (const catalog::Field& field : all) request.names.push_back(field.name);
    for (const auto& [column, source] : options.include_metadata) request.metadata.push_back(source);
    request.ignores_case = options.match == CopyOptions::Match::CaseInsensitive;
  } else if (!csv && targets != 1) {
    throw compilation_error(errc::kOneColumn,
                            fmt::format("{} file format can produce one and only one column of type variant, object, "
                                        "or array. Load data into separate columns using the MATCH_BY_COLUMN_NAME "
                                        "copy option or copy with transformation.",
                                        files::format_type_name(file_.format.type)));
  }
  staged_ = file_.rows(statement_, request);
  plan::Exprs values = plan::refs(staged_.rows.values);
  for (const auto& [column, source] : options.include_metadata) {
    const FieldId id = bind::target_fields(context_, {{column}}, 1).front().id;
    const auto found = std::ranges::find(staged_.rows.metadata, source, &std::pair<std::string, plan::Column>::first);
    if (found == staged_.rows.metadata.end())
      files::throw_invalid_value("INCLUDE_METADATA", source, "There is no such METADATA$ column.");
    values[static_cast<std::size_t>(std::ranges::find(all, id, &catalog::Field::id) - all.begin())] =
        plan::ref(found->second);
  }
  return values;
}

plan::PlanRef FileLoad::rows() const {
  plan::PlanRef input = staged_.rows.plan;
  if (tolerant_) {
    input = judged();
    input = plan::filter(input, plan::is_null(plan::ref(input->columns.back())));
  }
  plan::Assignments values;
  sql::Identifiers names;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    values.push_back(plan::assign(values_[i]));
    names.push_back({fields_[i].name});
  }
  return bind::bind_append(context_, plan::project(input, values), names);
}

void FileLoad::keep_first(std::int64_t records) { staged_.rows.plan = plan::limit(staged_.rows.plan, {}, records); }

plan::PlanRef FileLoad::judged() const {
  plan::Exprs cases{staged_.malformed, plan::integer(kMalformed)};
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const auto verdict = static_cast<std::int64_t>(2 * i);
    cases.insert(cases.end(), {fails(values_[i]), plan::integer(verdict)});
    if (fields_[i].nullable || plan::is_volatile(values_[i])) continue;
    cases.insert(cases.end(), {plan::is_null(values_[i]), plan::integer(verdict + 1)});
  }
  cases.push_back(plan::null_of(Type::counter()));
  return plan::extend(staged_.rows.plan, {plan::assign(plan::call(Function::Case, cases, Type::counter()))});
}

FileLoad::Tally FileLoad::tally() const {
  const plan::PlanRef rows = judged();
  const plan::AggregateCall errors{plan::AggregateFunction::Count, {plan::ref(rows->columns.back())}, Type::counter()};
  const Row counts = statement_.fetch_all(plan::aggregate(rows, {}, {plan::count_rows(), errors})).at(0);
  return {as_int64(counts[0]), as_int64(counts[1])};
}

std::vector<Rejection> FileLoad::rejections(storage::Store& store, std::optional<std::int64_t> most) const {
  plan::PlanRef bad = judged();
  bad = plan::filter(bad, plan::is_not_null(plan::ref(bad->columns.back())));
  const std::vector<Row> rows = statement_.fetch_all(most ? plan::limit(bad, {}, most) : bad);
  std::vector<Rejection> found;
  found.reserve(rows.size());
  for (const Row& row : rows) found.push_back(rejection_of(store, row));
  if (file_.format.type != FormatType::Parquet && !rows.empty()) locate(found, rows);
  return found;
}

Rejection FileLoad::rejection_of(storage::Store& store, const Row& row) const {
  std::map<plan::ColumnId, ExprRef> known;
  const plan::Columns& columns = staged_.rows.plan->columns;
  for (std::size_t i = 0; i < columns.size(); ++i) known[columns[i].id] = plan::literal(row[i], columns[i].type);
  Rejection rejection{.row =
                          as_int64(std::get<plan::Literal>(plan::replace_columns(staged_.number, known)->node).value)};
  const std::int64_t verdict = as_int64(row.back());
  if (verdict == kMalformed) return rejection;
  const auto value = static_cast<std::size_t>(verdict / 2);
  const Error error = verdict % 2 == 1 ? Error(errc::kNullNotAllowed, "NULL result in a non-nullable column")
                                       : error_of(plan::replace_columns(values_[value], known),
                                                  context_.environment.time_zone(), store, statement_.watch());
  return {error.code(), error.what(), false, rejection.row, column_label(value)};
}

std::optional<std::size_t> FileLoad::field_for(std::size_t value) const {
  const plan::ColumnSet read = plan::columns_read(values_[value]);
  for (std::size_t i = 0; i < staged_.positions.size(); ++i) {
    if (read.contains(staged_.rows.values[i].id)) return staged_.positions[i];
  }
  return std::nullopt;
}

std::string FileLoad::column_label(std::size_t value) const {
  const std::size_t number =
      (file_.format.type == FormatType::Csv ? field_for(value) : std::nullopt).value_or(value) + 1;
  return fmt::format(R"("{}"["{}":{}])", context_.table.name, fields_[value].name, number);
}

/// Reads the file again to find where each rejected record is, which the rows do not say.
void FileLoad::locate(std::vector<Rejection>& rejections, const std::vector<Row>& rows) const {
  const auto reader = file_.open();
  files::Record record;
  for (std::size_t i = 0; i < rejections.size(); ++i) {
    Rejection& rejection = rejections[i];
    while (record.number < rejection.row) {
      if (statement_.watch().stop.stop_requested()) throw cancelled_error();
      if (!reader->read(record))
        throw Error(errc::kBadFile, fmt::format("'{}' changed while it was being loaded.", file_.key));
    }
    staged_.shape.check(record);
    std::size_t offset = 0;
    if (const auto& fault = record.fault) {
      rejection.code = fault->code;
      rejection.message = fault->message;
      offset = fault->offset;
      for (std::size_t value = values_.size(); fault->field && value-- > 0;) {
        if (field_for(value) == fault->field) rejection.column = column_label(value);
      }
    } else if (const auto field = field_for(static_cast<std::size_t>(as_int64(rows[i].back()) / 2))) {
      offset = *field < record.fields.size() ? record.fields[*field].start : record.text.size();
    }
    rejection.place = record.place_of(offset);
    rejection.start_line = record.start.line;
    rejection.record = utf8::encode(utf8::decode(record.text));
  }
}

}  // namespace firn::ingest
