#include "engine/trino/lake/lake_columns.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "base/strings.h"
#include "engine/trino/scalar/json.h"
#include "engine/trino/scalar/moments.h"

namespace firn::engine::trino {

using Form = plan::LakeColumn::Form;

namespace {

/// Returns a nested type with VARCHAR in place of each part that Trino cannot cast to JSON.
std::string with_text_for_json(std::string type) {
  RE2::GlobalReplace(&type, R"(\b(?:uuid|time\(\d\)|timestamp\(\d\) with time zone)([,)]))", R"(varchar\1)");
  RE2::GlobalReplace(&type, R"(\bmap\((?:date|timestamp\(\d\)),)", "map(varchar,");
  return type;
}

}  // namespace

Sql print_lake_value(const plan::LakeColumn& column, const Sql& name) {
  const Sql type = print_type(column.type);
  const auto from_nanoseconds = [&](const Sql& count) {
    return fill("CAST(CAST(from_unixtime_nanos(@0) AS TIMESTAMP(9)) AS @1)", {count, type});
  };
  switch (column.form) {
    case Form::Nanoseconds:
      return from_nanoseconds(name);
    case Form::Microseconds:
      return from_nanoseconds(fill("CAST(CAST(@0 AS DECIMAL(24,3))*DECIMAL '1000' AS DECIMAL(38,0))", {name}));
    case Form::UncheckedText:
      return fill("IF(from_utf8(to_utf8(@0))<>@0,@1,@0)",
                  {name, failure(errc::kBadFile, print_string("The Parquet file has text that is not UTF-8."))});
    case Form::Nested:
      return fill("json_format(CAST(CAST(@0 AS @1) AS JSON))", {name, column.stored_type});
    case Form::Plain:
      break;
  }
  if (column.type.kind == TypeKind::TimestampLtz) return fill("CAST(at_timezone(@0,'UTC') AS @1)", {name, type});
  return fill("CAST(@0 AS @1)@2", {name, type, column.type.kind == TypeKind::Float ? "+0e0" : ""});
}

plan::LakeColumn raw_column(std::string name, const Type& type, int id) {
  if (type.counts_nanoseconds()) return {std::move(name), type, Form::Microseconds, "decimal(38,3)", id};
  static const std::map<Sql, std::string> kNames{{"BIGINT", "long"}, {"VARCHAR", "string"}, {"VARBINARY", "binary"}};
  const Sql own = print_type(type);
  return {std::move(name), type, Form::Plain, kNames.contains(own) ? kNames.at(own) : ascii_lower(own), id};
}

plan::LakeColumn column_of_trino_type(std::string name, const std::string& type) {
  static const std::map<std::string, Type> kTypes{
      {"boolean", Type::boolean()},  {"tinyint", Type::number(10)}, {"smallint", Type::number(10)},
      {"integer", Type::number(10)}, {"bigint", Type::number(19)},  {"real", Type::floating()},
      {"double", Type::floating()},  {"varchar", Type::varchar()},  {"uuid", Type::varchar()},
      {"varbinary", Type::binary()}, {"date", Type::date()},        {"array", Type::array()},
      {"map", Type::object()},       {"row", Type::object()},       {"variant", Type::variant()}};
  int precision = 0;
  int scale = 0;
  if (RE2::FullMatch(type, R"(decimal\((\d+), ?(\d+)\))", &precision, &scale))
    return {std::move(name), Type::number(precision, scale)};
  if (RE2::FullMatch(type, R"(time\((\d)\))", &scale)) return {std::move(name), Type::time(scale)};
  if (RE2::FullMatch(type, R"(timestamp\((\d)\))", &scale)) return {std::move(name), Type::timestamp_ntz(scale)};
  if (RE2::FullMatch(type, R"(timestamp\((\d)\) with time zone)", &scale))
    return {std::move(name), Type::timestamp_ltz(scale)};
  const auto found = kTypes.find(type.substr(0, type.find('(')));
  if (found == kTypes.end() || RE2::PartialMatch(type, R"(varbinary[,)])"))
    throw refusal(fmt::format("the type {}, which the Iceberg column '{}' has", type, name));
  if (!found->second.is_semi_structured()) return {std::move(name), found->second};
  return {std::move(name), found->second, Form::Nested, with_text_for_json(type)};
}

Sql print_for_readers(const plan::Column& column) {
  const Type& type = column.type;
  Sql value = print_column(column.id);
  if (type.is_semi_structured()) return json_plain(value);
  if (type.kind == TypeKind::Number && print_type(type) != "BIGINT")
    return fmt::format("CAST({} AS DECIMAL({},{}))", value, type.precision, type.scale);
  if (!type.has_time_of_day()) return value;
  // A view runs in its reader's time zone.
  if (type.kind == TypeKind::TimestampTz)
    value = fill("CAST(at_timezone(from_unixtime_nanos(@0),'UTC') AS TIMESTAMP(9))", {instant_in(value)});
  // A cast alone would round, and could so move a value to the next day.
  const Sql cut = fill(R"(CAST(regexp_replace(CAST(@0 AS VARCHAR),'...\z') AS @1(6)))",
                       {value, type.kind == TypeKind::Time ? "TIME" : "TIMESTAMP"});
  return type.kind == TypeKind::Time || type.kind == TypeKind::TimestampNtz ? cut
                                                                            : fill("with_timezone(@0,'UTC')", {cut});
}

}  // namespace firn::engine::trino
