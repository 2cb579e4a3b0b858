// Casts, and the reading of times by a format and of the fields of files.

#include <fmt/core.h>

#include "kernels/kernel.h"
#include "kernels/quick_text.h"
#include "plan/file_source.h"
#include "types/field_text.h"

namespace firn::kernels {
namespace {

struct Request {
  Conversion conversion;
  bool lenient = false;
};

// A conversion travels as one number. The source's precision and length do not bear on the result.
constexpr int kKindBits = 4;
constexpr int kDigitBits = 6;

Request decode(std::int64_t code) {
  const auto take = [&](int bits) {
    const auto field = static_cast<int>(code & ((1 << bits) - 1));
    code >>= bits;
    return field;
  };
  Request request{.lenient = take(1) != 0};
  request.conversion.from = {.kind = static_cast<TypeKind>(take(kKindBits)), .scale = take(kDigitBits)};
  request.conversion.to = {static_cast<TypeKind>(take(kKindBits)), take(kDigitBits), take(kDigitBits)};
  request.conversion.to.length = static_cast<int>(code);
  return request;
}

Kernel::Result result_of(const Type& type) {
  switch (type.kind) {
    case TypeKind::Null:
    case TypeKind::Boolean:
      return Kernel::Result::Boolean;
    case TypeKind::Number:
    case TypeKind::TimestampTz:
      return Kernel::Result::Wide;
    case TypeKind::Float:
      return Kernel::Result::Float;
    case TypeKind::Binary:
      return Kernel::Result::Bytes;
    case TypeKind::Date:
      return Kernel::Result::Date;
    case TypeKind::Time:
    case TypeKind::TimestampNtz:
    case TypeKind::TimestampLtz:
      return Kernel::Result::Time;
    default:
      return Kernel::Result::Text;
  }
}

void run_cast(Arguments args, ColumnWriter& out, std::size_t count) {
  if (count == 0) return;
  auto [conversion, lenient] = decode(static_cast<std::int64_t>(args[1].integer(0)));
  if (conversion.from.kind == TypeKind::Number) conversion.from.scale = args[0].scale();
  Value value;
  for (std::size_t row = 0; row < count; ++row) {
    if (args[0].is_null(row) || args[2].is_null(row)) {
      out.set_null(row);
      continue;
    }
    if (conversion.from.kind == TypeKind::Varchar && quick::write(args[0].text(row), conversion.to, out, row)) continue;
    args[0].read(row, conversion.from, value);
    conversion.time_zone = args[2].text(row);
    if (const std::optional<Value> result = convert(value, conversion)) {
      out.set(row, conversion.to, *result);
    } else if (lenient) {
      out.set_null(row);
    } else {
      const Error error = conversion_error(value, conversion);
      throw Error(error.code(), std::string(args[3].text(row)) + error.what());
    }
  }
}

void run_read_field(Arguments args, ColumnWriter& out, std::size_t count) {
  if (count == 0) return;
  const Spelling spelling = Spelling::from_code(static_cast<int>(args[1].integer(0)));
  const std::string_view zone = args[2].text(0);
  const Type type = decode(static_cast<std::int64_t>(args[3].integer(0))).conversion.to;
  const bool has_usual_point = !type.is_numeric() || (!spelling.decimal_comma && !spelling.refuses_either_point);
  const auto is_usual = [&](std::string_view text) {
    return has_usual_point || text.find('.') == std::string_view::npos;
  };
  for (std::size_t row = 0; row < count; ++row) {
    if (args[0].is_null(row)) {
      out.set_null(row);
    } else if (is_usual(args[0].text(row)) && quick::write(args[0].text(row), type, out, row)) {
      continue;
    } else if (const std::optional<Value> value = read_field(args[0].text(row), type, spelling, zone)) {
      out.set(row, type, *value);
    } else {
      throw Error(errc::kBadFile, fmt::format("'{}' cannot be read as {}", args[0].text(row), to_string(type)));
    }
  }
}

std::optional<Int128> parse_with_format(std::string_view text, std::string_view format, std::string_view zone,
                                        std::int64_t code, int century_start, bool or_iso) {
  const auto [conversion, lenient] = decode(code);
  std::optional<WallTime> time = parse_time(text, format, century_start);
  if (!time && or_iso) time = parse_date_and_time(text, "YYYY-MM-DD");
  if (!time && or_iso && conversion.to.kind == TypeKind::Time) time = parse_time(text, "HH24:MI:SS.FF");
  if (time) return temporal_value(*time, conversion.to, zone);
  if (lenient) return std::nullopt;
  const std::string_view part = conversion.to.kind == TypeKind::Date ? "date" : "time";
  throw Error(errc::kFormatMismatch, fmt::format("Can't parse '{}' as {} with format '{}'", text,
                                                 conversion.to.is_timestamp() ? "timestamp" : part, format));
}

std::optional<FineTime> parse_time_with_format(std::string_view text, std::string_view format, std::string_view zone,
                                               std::int64_t code, int century_start, bool or_iso) {
  const std::optional<Int128> count = parse_with_format(text, format, zone, code, century_start, or_iso);
  return count ? std::optional(FineTime::of(*count)) : std::nullopt;
}

[[noreturn]] bool fail(std::int64_t number, std::string_view state, std::optional<std::string_view> message) {
  // An ErrorCode only points to its SQLSTATE.
  thread_local std::string kept;
  kept = state;
  throw Error({static_cast<int>(number), kept.c_str()}, std::string(message.value_or("")));
}

}  // namespace

std::int64_t conversion_code(const Type& from, const Type& to, bool lenient) {
  std::int64_t code = to.length;
  const auto put = [&](int field, int bits) { code = (code << bits) + field; };
  put(to.scale, kDigitBits);
  put(to.precision, kDigitBits);
  put(static_cast<int>(to.kind), kKindBits);
  put(from.scale, kDigitBits);
  put(static_cast<int>(from.kind), kKindBits);
  put(lenient ? 1 : 0, 1);
  return code;
}

std::string cast_function(const Type& to) { return fmt::format("firn_cast_{}", static_cast<int>(result_of(to))); }

std::string parse_time_function(const Type& to) {
  return fmt::format("firn_parse_time_{}", static_cast<int>(result_of(to)));
}

std::string read_field_function(const Type& to) {
  return fmt::format("firn_field_{}", static_cast<int>(result_of(to)));
}

Kernels conversion_kernels() {
  Kernels kernels{kernel(plan::Function::Fail, fail)};
  kernels.back().is_volatile = true;  // Or DuckDB might evaluate it ahead of the rows that reach it.
  for (const Type& type : {Type::boolean(), Type::floating(), Type::varchar(), Type::binary(), Type::date(),
                           Type::timestamp_ntz(), Type::timestamp_tz()}) {
    kernels.push_back({cast_function(type), result_of(type), 4, run_cast, false, 0});
    kernels.push_back({read_field_function(type), result_of(type), 4, run_read_field});
  }
  for (const Type& type : {Type::date(), Type::timestamp_tz()}) {
    kernels.push_back(kernel(parse_time_function(type), parse_with_format));
    kernels.back().result = result_of(type);
  }
  kernels.push_back(kernel(parse_time_function(Type::timestamp_ntz()), parse_time_with_format));
  return kernels;
}

}  // namespace firn::kernels
