#include "execution/binds/values.h"

#include <fmt/core.h>

#include <limits>

#include "base/strings.h"
#include "base/words.h"
#include "bind/coercion.h"
#include "execution/transactions.h"
#include "types/calendar.h"
#include "types/convert.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/time_zone.h"
#include "types/value_text.h"

namespace firn::execution {
namespace {

constexpr std::string_view kTimeTypes = "DATE TIME TIMESTAMP TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ";
/// The protocol adds this to a time zone's offset in minutes, so that it is never negative.
constexpr int kOffsetBias = 1440;
constexpr std::int64_t kMicrosPerMilli = 1000;

bool is_text(std::string_view type) { return type.empty() || is_one_of(type, "TEXT ANY"); }
bool is_exact_number(std::string_view type) { return is_one_of(type, "FIXED DECFLOAT"); }

Variable of_literal(const plan::ExprRef& literal) { return {literal->as<plan::Literal>()->value, literal->type}; }

/// Reads a text as a value of one declared type. It returns nothing if the text is not of that type.
using ValueReader = std::optional<Variable> (*)(std::string_view);

std::optional<Variable> read_text(std::string_view text) { return of_literal(bind::string_literal(std::string(text))); }

std::optional<Variable> read_number(std::string_view text) {
  return is_number_text(text) ? std::optional(of_literal(bind::number_literal(std::string(text)))) : std::nullopt;
}

std::optional<Variable> read_by_cast(std::string_view text, const Type& type) {
  const std::optional<Value> value = convert(std::string(text), {Type::varchar(), type});
  return value ? std::optional(Variable{*value, type}) : std::nullopt;
}

std::optional<Variable> read_json(std::string_view text) {
  const std::optional<std::string> document = json::parse(text);
  return document ? std::optional(Variable{*document, Type::variant()}) : std::nullopt;
}

/// Reads an integer of 64 bits. Nearly every number in an array is one, and this is several times faster than a decimal
/// parser.
std::optional<std::int64_t> small_integer(std::string_view text) {
  // Nineteen digits fit in 64 bits without a sign, so the loop needs no check for overflow.
  constexpr std::size_t kMostDigits = 19;
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  if (text.empty() || text.size() > kMostDigits) return std::nullopt;
  std::uint64_t size = 0;
  for (const char c : text) {
    if (c < '0' || c > '9') return std::nullopt;
    size = (size * 10) + static_cast<std::uint64_t>(c - '0');
  }
  if (size > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  return is_negative ? -static_cast<std::int64_t>(size) : static_cast<std::int64_t>(size);
}

/// Throws if the time is beyond the years that Firn can hold.
std::optional<FineTime> read_nanoseconds(std::string_view text) {
  if (const std::optional<std::int64_t> nanos = small_integer(text)) return FineTime::of(*nanos);
  const std::optional<Int128> nanos = parse_digits(text, 0);
  if (!nanos) return std::nullopt;
  checked_time(*nanos / kNanosPerMicro);
  return FineTime::of(*nanos);
}

std::optional<Variable> read_date(std::string_view text) {
  const std::optional<std::int64_t> millis = small_integer(text);
  if (!millis) return std::nullopt;
  return Variable{Int128{floor_divide(checked_time(Int128{*millis} * kMicrosPerMilli), kMicrosPerDay)}, Type::date()};
}

std::optional<Variable> read_time(std::string_view text) {
  const std::optional<FineTime> time = read_nanoseconds(text);
  if (!time || time->micros < 0 || time->micros >= kMicrosPerDay) return std::nullopt;
  return Variable{time->count(), Type::time()};
}

template <bool IsLocal>
std::optional<Variable> read_timestamp(std::string_view text) {
  const std::optional<FineTime> time = read_nanoseconds(text);
  if (!time) return std::nullopt;
  return Variable{time->count(), IsLocal ? Type::timestamp_ltz() : Type::timestamp_ntz()};
}

std::optional<Variable> read_zoned_time(std::string_view text) {
  const std::size_t space = text.find(' ');
  const std::optional<FineTime> utc = read_nanoseconds(text.substr(0, space));
  // Version 5 of the Python connector sends the instant alone.
  const std::optional<std::int64_t> offset =
      space == std::string_view::npos ? kOffsetBias : small_integer(text.substr(space + 1));
  if (!utc || !offset || *offset < 0 || *offset > std::int64_t{2} * kOffsetBias) return std::nullopt;
  return Variable{ZonedTime{utc->micros, static_cast<int>(*offset) - kOffsetBias, utc->nanos}.packed(),
                  Type::timestamp_tz()};
}

ValueReader reader_of(const std::string& type) {
  if (is_text(type)) return read_text;
  if (is_exact_number(type)) return read_number;
  if (type == "REAL") return [](std::string_view text) { return read_by_cast(text, Type::floating()); };
  if (type == "BOOLEAN") return [](std::string_view text) { return read_by_cast(text, Type::boolean()); };
  if (type == "BINARY") return [](std::string_view text) { return read_by_cast(text, Type::binary()); };
  if (type == "DATE") return read_date;
  if (type == "TIME") return read_time;
  if (is_one_of(type, "TIMESTAMP TIMESTAMP_NTZ")) return read_timestamp<false>;
  if (type == "TIMESTAMP_LTZ") return read_timestamp<true>;
  if (type == "TIMESTAMP_TZ") return read_zoned_time;
  if (is_one_of(type, "VARIANT OBJECT ARRAY")) return read_json;
  throw compilation_error(errc::kBadBinding, fmt::format("Unsupported bind type '{}'.", type));
}

}  // namespace

Bindings first_values(const BindArrays& arrays) {
  Bindings first;
  for (const auto& [key, array] : arrays) {
    if (array->size() == 0 || array->size() != arrays.begin()->second->size()) {
      throw compilation_error(errc::kBadBinding,
                              "Array binds must all have the same number of values, and at least one.");
    }
    BindArray::Reader reader(*array);
    const BindText text = reader.next();
    std::optional<Variable> value =
        text && array->size() == 1 ? reader_of(array->type)(*text) : array_value(*array, text);
    if (!value) {
      throw compilation_error(errc::kBadBinding,
                              fmt::format("The value of bind variable {} is not a valid {}.", key, array->type));
    }
    first.emplace(key, *std::move(value));
  }
  return first;
}

Variable array_value(const BindArray& array, BindText text) {
  if (!text) return {};
  std::optional<Variable> value = reader_of(array.type)(*text);
  return value ? *std::move(value) : of_literal(bind::string_literal(std::string(*text)));
}

ArrayDecoder declared_decoder(const BindArray& array) {
  if (is_text(array.type)) return {};
  if (is_exact_number(array.type)) {
    // Numbers that no one NUMBER holds stay text, which converts exactly to whatever they are stored in.
    const std::optional<ArrayDecoder> numbers = number_decoder(array);
    return numbers && numbers->type.kind == TypeKind::Number ? *numbers : ArrayDecoder{};
  }
  const ValueReader read = reader_of(array.type);
  Type type;
  const bool is_as_declared = array.all_of([&](std::string_view text) {
    const std::optional<Variable> value = read(text);
    if (value) type = value->type;
    return value.has_value();
  });
  if (!is_as_declared) return is_one_of(array.type, kTimeTypes) ? text_decoder(array) : ArrayDecoder{};
  return {type, [read](std::string_view text) { return read(text).value().value; }};
}

ArrayDecoder text_decoder(const BindArray& array) {
  return {.decode = [&array](std::string_view text) -> Value {
    const Variable each = array_value(array, text);
    // As in a VARIANT, a time keeps all its digits.
    return each.type.has_time_of_day() ? json::unquote(value_json(each.value, each.type))
                                       : value_text(each.value, each.type);
  }};
}

std::optional<ArrayDecoder> number_decoder(const BindArray& array) {
  int leading = 1;
  int scale = 0;
  const bool all_numbers = array.all_of([&](std::string_view text) {
    const std::optional<std::int64_t> integer = small_integer(text);
    const std::optional<Decimal> number = integer ? Decimal{*integer, 0} : parse_decimal(trimmed(text));
    leading = std::max(leading, number ? digit_count(number->digits) - number->scale : kMaxPrecision + 1);
    if (number) scale = std::max(scale, number->scale);
    return number || parse_float(trimmed(text));
  });
  if (!all_numbers) return std::nullopt;
  if (leading + scale > kMaxPrecision) {
    return ArrayDecoder{Type::floating(),
                        [](std::string_view text) -> Value { return parse_float(trimmed(text)).value(); }};
  }
  return ArrayDecoder{Type::number(leading + scale, scale), [scale](std::string_view text) -> Value {
                        const std::optional<std::int64_t> integer = scale == 0 ? small_integer(text) : std::nullopt;
                        return integer ? Int128{*integer} : parse_digits(trimmed(text), scale).value();
                      }};
}

}  // namespace firn::execution
