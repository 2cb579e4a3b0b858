#include "ingest/loader/load_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/join.h"
#include "base/strings.h"
#include "files/byte_file.h"
#include "files/inference.h"
#include "ingest/loader/load_notes.h"
#include "plan/build.h"
#include "sql/parser.h"
#include "types/convert.h"

namespace firn::ingest::loader {
namespace {

using FileFormat = plan::FileSource::Format;
using plan::ExprRef;
using plan::Function;

constexpr int kNarrowDigits = 18;

/// Normalises a name, so that `Unit price` also matches UNIT_PRICE.
std::string loose_name(std::string_view name) {
  std::string loose = fold_name(name);
  std::ranges::replace_if(loose, [](char c) { return c == ' ' || c == '-'; }, '_');
  return loose;
}

const catalog::Field* find_field(const catalog::Relation& table, const std::string& name) {
  for (const auto fold : {+[](std::string_view text) { return std::string(text); }, fold_name, loose_name}) {
    const auto found =
        std::ranges::find(table.fields, fold(name), [&](const catalog::Field& field) { return fold(field.name); });
    if (found != table.fields.end()) return &*found;
  }
  return nullptr;
}

std::string name_of(const Survey& file, std::size_t column) {
  const std::string& name = file.columns[column].name;
  return name.empty() ? fmt::format("COLUMN{}", column + 1) : name;
}

/// Without a header, a file's columns are the table's in order, but for those that its folders give.
const catalog::Field* field_by_position(const Survey& file, std::size_t column, const catalog::Relation& table) {
  std::vector<const catalog::Field*> fields;
  for (const catalog::Field& field : table.fields) fields.push_back(&field);
  for (const FileColumn& each : file.columns) {
    if (each.partition) std::erase(fields, find_field(table, each.name));
  }
  if (file.scanned.size() == fields.size()) return fields[column];
  throw files::file_error(file.path, fmt::format("it has {} columns, and the table {} has {}", file.scanned.size(),
                                                 table.name, fields.size()));
}

/// Matches columns such as `a` and `A` by exact case, if the table has one for each. Otherwise it returns null.
const catalog::Field* field_by_case(const Survey& file, const FileColumn& column, const catalog::Relation& table) {
  const auto exact = [&](const FileColumn& each) {
    const auto found = std::ranges::find(table.fields, each.written_name, &catalog::Field::name);
    return found == table.fields.end() ? nullptr : &*found;
  };
  if (exact(column) == nullptr) return nullptr;
  std::set<const catalog::Field*> fields;
  for (const FileColumn& other : file.columns) {
    if (same_ignoring_case(other.written_name, column.written_name) &&
        (exact(other) == nullptr || !fields.insert(exact(other)).second))
      return nullptr;
  }
  return fields.size() > 1 ? exact(column) : nullptr;
}

const catalog::Field& field_for(const Survey& file, std::size_t column, const catalog::Relation& table) {
  const FileColumn& source = file.columns[column];
  const std::string name = name_of(file, column);
  const catalog::Field* field = file.positional && !source.partition ? field_by_position(file, column, table)
                                                                     : field_by_case(file, source, table);
  if (field == nullptr) field = find_field(table, name);
  if (field != nullptr) return *field;
  const std::string own = fold_name(source.written_name);
  throw files::file_error(file.path,
                          fmt::format("{}the table {} has no column {}. Its columns are {}.{}",
                                      own == source.name ? "" : fmt::format("it has two columns named {}, and ", own),
                                      table.name, name, join_text(table.fields, ", ", &catalog::Field::name),
                                      source.partition ? " To ignore the names of folders, use --partitions no." : ""));
}

Type given_type(const std::string& column, const std::string& text) {
  try {
    return sql::parse_type(text);
  } catch (const Error&) {
    throw Error(errc::kInvalidValue,
                fmt::format("--type gives the column {} '{}', which is not a type.", column, text));
  }
}

/// Widens an inferred type, to leave room for the rows of later files.
Type roomy(const Type& type) {
  constexpr int kSpareDigits = 3;
  if (type.kind == TypeKind::Null) return Type::varchar();
  if (type.kind != TypeKind::Number) return type;
  return Type::number(type.scale > 0 && type.precision + kSpareDigits <= kNarrowDigits ? kNarrowDigits : kMaxPrecision,
                      type.scale);
}

ExprRef cast(const ExprRef& value, const Type& type, const std::string& zone) {
  return value->type == type ? value : plan::call(Function::Cast, {value, plan::text(zone)}, type);
}

/// Plans a scan of the columns that the survey's `scanned` describes, with JSON parsed.
plan::PlanRef scan(const Survey& file) {
  plan::Columns columns;
  for (const Type& type : file.scanned) columns.push_back(plan::Column::fresh(type));
  plan::PlanRef rows = plan::make(plan::FileScan{file.source}, columns);
  if (file.declares_types()) return rows;
  if (file.source.format == FileFormat::JsonLines) {
    return plan::project(
        rows, {plan::assign(
                  plan::call(Function::ParseJson, {plan::ref(columns[0]), plan::boolean(false)}, Type::variant()))});
  }
  plan::Exprs filled;
  for (const plan::Column& column : columns) filled.push_back(plan::is_not_null(plan::ref(column)));
  return plan::filter(rows, plan::any_of(filled));
}

}  // namespace

LoadPlan::LoadPlan(const std::vector<Survey>& files, const FileHints& hints, const catalog::Relation* table,
                   std::string time_zone)
    : files_(files), time_zone_(std::move(time_zone)) {
  whole_documents_ = table != nullptr && table->fields.size() == 1 && table->fields[0].type.is_semi_structured() &&
                     std::ranges::all_of(files_, [&](const Survey& file) {
                       return file.has_documents() && !file.columns.back().partition &&
                              (file.columns.size() > 1 || find_field(*table, file.columns[0].name) == nullptr);
                     });
  if (whole_documents_) {
    targets_ = {{table->fields[0].name, table->fields[0].type}};
    routes_.resize(files_.size());
    return;
  }
  for (const auto& [column, type] : hints.types) given_types_[loose_name(column)] = given_type(column, type);
  for (const Survey& file : files_) {
    std::vector<Route>& routes = routes_.emplace_back();
    for (std::size_t column = 0; column < file.columns.size(); ++column) {
      Route added = route(file, column, hints, table);
      if (added.target && std::ranges::count(routes, added.target, &Route::target) != 0) {
        throw files::file_error(file.path, fmt::format("it has two columns named {}", targets_[*added.target].name));
      }
      routes.push_back(std::move(added));
    }
  }
  for (Target& target : targets_) {
    if (target.inferred) target.type = roomy(target.type);
  }
  for (const auto& [name, type] : given_types_) {
    if (std::ranges::count(targets_, name, [](const Target& target) { return loose_name(target.name); }) > 0) continue;
    throw Error(errc::kInvalidValue, fmt::format("--type names the column {}, and the files have only {}.", name,
                                                 join_text(targets_, ", ", &Target::name)));
  }
}

LoadPlan::Route LoadPlan::route(const Survey& file, std::size_t column, const FileHints& hints,
                                const catalog::Relation* table) {
  const FileColumn& source = file.columns[column];
  if (source.name.empty() && !file.positional && !source.type && !source.profile.has_values()) return {};
  Target wanted{name_of(file, column)};
  if (table != nullptr) {
    const catalog::Field& field = field_for(file, column, *table);
    wanted = {field.name, field.type, field.nullable};
  } else if (const auto given = given_types_.find(loose_name(wanted.name)); given != given_types_.end()) {
    wanted.type = given->second;
  }
  const bool is_fixed = wanted.type.kind != TypeKind::Null;
  const files::ColumnReading reading = source.profile.reading({hints.decimal_comma, hints.day_first,
                                                               is_fixed ? std::optional(wanted.type) : std::nullopt,
                                                               file.semicolons && !source.partition});
  if (reading.needs_hint()) {
    const std::string place =
        source.partition ? "its folder" : fmt::format("line {}, column {}", reading.cause.line, column + 1);
    throw OpenQuestion(
        files::file_error(file.path, fmt::format("{} ({}): {}", place, wanted.name, doubt_text(wanted.name, reading))));
  }
  auto target = std::ranges::find(targets_, wanted.name, &Target::name);
  if (target == targets_.end()) target = targets_.insert(target, wanted);
  if (!is_fixed) {
    target->type = files::wider_type(target->type, source.type.value_or(reading.type));
    target->inferred = target->inferred || !source.type;
  }
  if (source.type && !is_convertible(source.type->kind, target->type.kind)) {
    throw files::file_error(file.path, fmt::format("its column {} is {}, which does not convert to {}", source.name,
                                                   to_string(*source.type), to_string(target->type)));
  }
  const bool remarks = reading.cause && !std::exchange(target->has_remark, true);
  return {static_cast<std::size_t>(target - targets_.begin()), reading.spelling,
          remarks ? doubt_text(wanted.name, reading) : ""};
}

std::vector<std::string> LoadPlan::remarks(std::size_t file) const {
  std::vector<std::string> found;
  for (const Route& route : routes_.at(file)) {
    if (!route.remark.empty()) found.push_back(route.remark);
  }
  return found;
}

NamedRows LoadPlan::rows() const {
  NamedRows named;
  plan::Columns outputs;
  for (const Target& target : targets_) {
    named.names.push_back(target.name);
    outputs.push_back(plan::Column::fresh(target.type));
  }
  std::vector<plan::PlanRef> parts;
  for (std::size_t file = 0; file < files_.size(); ++file) parts.push_back(rows_of(file));
  named.plan = plan::union_all(std::move(parts), outputs);
  return named;
}

plan::PlanRef LoadPlan::rows_of(std::size_t file) const {
  const plan::PlanRef raw = scan(files_[file]);
  if (whole_documents_)
    return plan::project(raw, {plan::assign(cast(plan::ref(raw->columns[0]), targets_[0].type, time_zone_))});
  plan::Assignments values;
  for (const Target& target : targets_) values.push_back(plan::assign(plan::null_of(target.type)));
  for (std::size_t column = 0; column < routes_[file].size(); ++column) {
    const Route& route = routes_[file][column];
    if (route.target) values[*route.target].expr = read(files_[file], column, raw->columns, route);
  }
  return plan::project(raw, values);
}

ExprRef LoadPlan::read(const Survey& file, std::size_t column, const plan::Columns& raw, const Route& route) const {
  const FileColumn& source = file.columns[column];
  const Type& type = targets_[*route.target].type;
  if (source.partition) {
    const auto* text = std::get_if<std::string>(&*source.partition);
    const std::optional<Value> value = text != nullptr ? read_field(*text, type, route.spelling, time_zone_) : Value{};
    if (value) return plan::literal(*value, type);
    throw files::file_error(
        file.path, fmt::format("its folder gives the column {} '{}', which does not fit the type {}", source.name,
                               *text, to_string(type)));
  }
  ExprRef value = source.keys.empty() ? plan::ref(raw[column]) : nullptr;
  for (const std::string& key : source.keys) {
    const ExprRef member = plan::call(Function::Member, {plan::ref(raw[0]), plan::text(key)}, Type::variant());
    value = value ? plan::coalesce(value, member) : member;
  }
  if (source.type) return cast(cast(value, *source.type, time_zone_), type, time_zone_);
  if (type.kind == TypeKind::Varchar || (type.is_semi_structured() && !source.keys.empty()))
    return cast(value, type, time_zone_);
  // Whole numbers are much faster in 64 bits. If a later one is longer, the load fails and starts again.
  const Type seen = source.profile.reading({.decimal_comma = route.spelling.decimal_comma}).type;
  const bool narrow = type == Type::number() && seen.kind == TypeKind::Number && seen.precision < kNarrowDigits;
  const plan::Exprs args{cast(value, Type::varchar(), time_zone_), plan::integer(route.spelling.code()),
                         plan::text(time_zone_)};
  return cast(plan::call(Function::ReadField, args, narrow ? Type::number(kNarrowDigits) : type), type, time_zone_);
}

void LoadPlan::check(std::size_t file, std::int64_t line, std::size_t column,
                     std::optional<std::string_view> text) const {
  if (whole_documents_) return;
  const Route& route = routes_.at(file).at(column);
  if (!route.target) return;
  const Target& target = targets_[*route.target];
  const std::optional<Value> value = text ? read_field(*text, target.type, route.spelling, time_zone_) : Value{};
  if (value && (target.nullable || !is_null(*value))) return;
  const std::string problem = value ? "there is no value, and the column is NOT NULL"
                                    : fmt::format("'{}' does not fit the type {}", utf8::prefix(text.value_or(""), 100),
                                                  to_string(target.type));
  throw files::file_error(files_[file].path,
                          fmt::format("line {}, column {} ({}): {}", line, column + 1, target.name, problem));
}

}  // namespace firn::ingest::loader
