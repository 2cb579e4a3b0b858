#include "execution/binds/time_counts.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "types/calendar.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::execution {
namespace {

constexpr std::int64_t kThousand = 1000;
constexpr std::int64_t kMillisPerDay = kMicrosPerDay / kThousand;
constexpr std::int64_t kNanosPerDay = kMicrosPerDay * kThousand;
constexpr std::int64_t kNanosPerSecond = kThousand * kThousand * kThousand;
/// This is the number of days from 1970 to the year 10000.
constexpr std::int64_t kMostDays = 2'932'897;

bool is_whole_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

/// Returns the count divided by 1,000, or nothing if the text is no such count. Every count ends in three zeros, since
/// Python has no unit below the microsecond.
std::optional<std::int64_t> thousands_in(std::string_view text) {
  if (!text.ends_with("000")) return std::nullopt;
  text.remove_suffix(3);
  std::int64_t thousands = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), thousands);
  const bool in_range = thousands > -kMostDays * kMicrosPerDay && thousands < kMostDays * kMicrosPerDay;
  return problem == std::errc{} && end == text.data() + text.size() && in_range ? std::optional(thousands)
                                                                                : std::nullopt;
}

/// A small count could be milliseconds before the year 10000. As nanoseconds, it is within three days of 1970.
bool is_small(std::int64_t thousands) { return std::abs(thousands) < kMostDays * (kMillisPerDay / kThousand); }

/// What an array's counts show about their units. Zero shows nothing, since it means the same in each.
struct Evidence {
  /// Whether some values are not counts, such as dates that were strings in the client.
  bool has_text = false;
  bool has_large = false;
  /// Whether some large count is not midnight.
  bool has_time_of_day = false;
  bool has_small = false;
  /// Whether some small count is whole days as milliseconds, but not even whole seconds as nanoseconds.
  bool has_date = false;
  bool small_are_days_in_millis = true;
  bool small_are_days_in_nanos = true;
  bool all_within_a_day = true;

  void add(std::int64_t thousands) {
    all_within_a_day = all_within_a_day && thousands >= 0 && thousands < kMicrosPerDay;
    if (!is_small(thousands)) {
      has_large = true;
      has_time_of_day = has_time_of_day || thousands % kMicrosPerDay != 0;
    } else if (thousands != 0) {
      const std::int64_t count = thousands * kThousand;
      has_small = true;
      has_date = has_date || (count % kMillisPerDay == 0 && count % kNanosPerSecond != 0);
      small_are_days_in_millis = small_are_days_in_millis && count % kMillisPerDay == 0;
      small_are_days_in_nanos = small_are_days_in_nanos && count % kNanosPerDay == 0;
    }
  }
};

/// Returns true if the small counts are dates in milliseconds, false if they are timestamps in nanoseconds, and nothing
/// if the evidence does not tell.
std::optional<bool> small_are_dates(const Evidence& seen, TypeKind target) {
  if (!seen.has_small) return target == TypeKind::Date;
  if (!seen.small_are_days_in_millis) return seen.has_large && !seen.has_date ? std::optional(false) : std::nullopt;
  if (seen.has_date) return true;
  if (seen.has_time_of_day) return false;
  if (target == TypeKind::Date) return true;
  return seen.small_are_days_in_nanos ? std::optional(false) : std::nullopt;
}

ArrayDecoder count_decoder(const Type& type, bool dates, bool has_text) {
  const auto decode = [type, dates](std::int64_t thousands) -> Value {
    const Micros time = dates && is_small(thousands) ? thousands * kThousand * kThousand : thousands;
    return type.kind == TypeKind::Date ? Int128{time / kMicrosPerDay} : FineTime{time}.count();
  };
  if (!has_text) return {type, [decode](std::string_view text) { return decode(thousands_in(text).value()); }};
  return {.decode = [decode, type](std::string_view text) -> Value {
    const std::optional<std::int64_t> thousands = thousands_in(text);
    return thousands ? json::unquote(value_json(decode(*thousands), type)) : std::string(text);
  }};
}

}  // namespace

bool may_be_time_counts(const BindArray& array) {
  bool has_count = false;
  const auto fits = [&](std::string_view text) {
    if (!thousands_in(text)) return !is_whole_number(text);
    has_count = true;
    return true;
  };
  return (array.type.empty() || array.type == "TEXT") && array.all_of(fits) && has_count;
}

std::optional<ArrayDecoder> time_count_decoder(const BindArray& array, TypeKind target, std::string_view key) {
  Evidence seen;
  std::ignore = array.all_of([&](std::string_view text) {
    if (const std::optional<std::int64_t> thousands = thousands_in(text)) {
      seen.add(*thousands);
    } else {
      seen.has_text = true;
    }
    return true;
  });
  // In a request, only a NULL or a mixture of types makes the connector call times text.
  const bool type_was_lost = array.type.empty() || array.has_null();
  if (!type_was_lost && !seen.has_text && !(seen.has_date && seen.has_large)) return std::nullopt;
  if (target == TypeKind::Time && seen.all_within_a_day) return count_decoder(Type::time(), false, seen.has_text);
  const std::optional<bool> dates = small_are_dates(seen, target);
  if (!dates) {
    throw compilation_error(
        errc::kBadBinding,
        fmt::format("Bind variable {} has whole numbers without a type, which could be counts of seconds, milliseconds "
                    "or nanoseconds. Bind dates and times as ISO strings, or give the unit, as in "
                    "TO_TIMESTAMP(?::NUMBER, 3).",
                    key));
  }
  return count_decoder(*dates && !seen.has_time_of_day ? Type::date() : Type::timestamp_ntz(), *dates, seen.has_text);
}

}  // namespace firn::execution
