#include "tasks/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/durations.h"
#include "base/error.h"
#include "base/strings.h"
#include "base/words.h"
#include "types/time_zone.h"

namespace firn::tasks {
namespace {

constexpr int kDaysInWeek = 7;

struct CronField {
  std::string_view name;
  int least, most;
  /// The names of the field's values, from the least.
  std::string_view words;
};
constexpr CronField kMinute{"minute", 0, 59, ""};
constexpr CronField kHour{"hour", 0, 23, ""};
constexpr CronField kDay{"day of the month", 1, 31, ""};
constexpr CronField kMonth{"month", 1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"};
constexpr CronField kWeekday{"day of the week", 0, 7, "SUN MON TUE WED THU FRI SAT"};

Error invalid_schedule(std::string_view detail) {
  return compilation_error(errc::kInvalidSchedule, fmt::format("Invalid schedule was specified. {}", detail));
}

int value_of(std::string_view text, const CronField& field) {
  const auto words = split_words(field.words);
  if (const auto word = std::ranges::find(words, text); word != words.end())
    return field.least + static_cast<int>(word - words.begin());
  int value = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (fault == std::errc{} && end == text.data() + text.size() && value >= field.least && value <= field.most)
    return value;
  throw invalid_schedule(fmt::format("'{}' is not a {} from {} to {}.", text, field.name, field.least, field.most));
}

/// Parses `*`, `5` or `5-9`, each with an optional `/step`.
std::bitset<64> range_of(std::string_view text, const CronField& field) {
  const std::size_t slash = text.find('/');
  const bool steps = slash != std::string_view::npos;
  const int step = steps ? value_of(text.substr(slash + 1), {"step", 1, field.most + 1, ""}) : 1;
  text = text.substr(0, slash);
  const std::size_t dash = text.find('-');
  const int first = text == "*" ? field.least : value_of(text.substr(0, dash), field);
  int last = text == "*" || steps ? field.most : first;
  if (dash != std::string_view::npos) last = value_of(text.substr(dash + 1), field);
  if (field.name == kWeekday.name && last == 0 && first > 0) last = kDaysInWeek;
  if (last < first) throw invalid_schedule(fmt::format("The range '{}' runs backwards.", text));
  std::bitset<64> values;
  for (int value = first; value <= last; value += step) values.set(static_cast<std::size_t>(value));
  return values;
}

/// Parses a list of ranges. An item for which `is_special` returns true is left to that function.
template <class Special>
std::bitset<64> list_of(std::string_view text, const CronField& field, const Special& is_special) {
  std::bitset<64> values;
  const std::string upper = ascii_upper(text);
  for (const auto part : std::views::split(upper, ',')) {
    const std::string_view item(part.begin(), part.end());
    if (!is_special(item)) values |= range_of(item, field);
  }
  return values;
}

std::bitset<64> list_of(std::string_view text, const CronField& field) {
  return list_of(text, field, [](std::string_view /*item*/) { return false; });
}

}  // namespace

TaskSchedule::TaskSchedule(std::string_view text) {
  std::string upper = ascii_upper(text);
  const auto words = split_words(upper);
  if (words.size() >= 2 && words[0] == "USING" && words[1] == "CRON") {
    read_cron(text);
    return;
  }
  if (words.size() == 2 && words[1].size() == 1) {
    const char unit = words[1].front();
    upper = fmt::format("{} {}", words[0],
                        unit == 'S'   ? "seconds"
                        : unit == 'M' ? "minutes"
                        : unit == 'H' ? "hours"
                                      : "");
  }
  interval_ = parse_duration(upper);
  if (!interval_ || *interval_ < std::chrono::seconds(1) || *interval_ > std::chrono::days(8)) {
    throw invalid_schedule("Give an interval from '1 second' to '192 hours', or 'USING CRON 0 9 * * * UTC'.");
  }
}

void TaskSchedule::read_cron(std::string_view text) {
  const auto words = split_words(text);
  if (words.size() != 8) {
    throw invalid_schedule("USING CRON takes a minute, an hour, a day, a month, a day of the week and a time zone.");
  }
  minutes_ = list_of(words[2], kMinute);
  hours_ = list_of(words[3], kHour);
  days_ = list_of(words[4], kDay, [&](std::string_view item) { return item == "L" && (last_day_ = true); });
  months_ = list_of(words[5], kMonth);
  weekdays_ = list_of(words[6], kWeekday, [&](std::string_view item) {
    if (item.size() < 2 || !item.ends_with('L')) return false;
    last_weekdays_.set(static_cast<std::size_t>(value_of(item.substr(0, item.size() - 1), kWeekday) % kDaysInWeek));
    return true;
  });
  if (weekdays_[kDaysInWeek]) weekdays_.set(0);
  either_day_ = !words[4].starts_with('*') && !words[6].starts_with('*');
  zone_ = words[7];
  if (!is_time_zone(zone_)) throw invalid_schedule(fmt::format("'{}' is not a time zone.", zone_));
}

bool TaskSchedule::runs_on(Micros day) const {
  const CivilDate date = civil_date(day);
  const auto weekday = static_cast<std::size_t>(extract_part(DatePart::DayOfWeekIso, day) % kDaysInWeek);
  const std::int64_t days_left = (last_day(DatePart::Month, day) - day) / kMicrosPerDay;
  const bool by_date = days_[static_cast<std::size_t>(date.day)] || (last_day_ && days_left == 0);
  const bool by_weekday = weekdays_[weekday] || (last_weekdays_[weekday] && days_left < kDaysInWeek);
  return months_[static_cast<std::size_t>(date.month)] && (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<Instant> TaskSchedule::next_after(Instant time, Instant start) const {
  if (interval_) return start + ((std::max(time, start) - start) / *interval_ + 1) * *interval_;
  // The search walks instants and reads the zone's clock at each, so a time that is skipped never runs and one that is
  // repeated runs twice, as in Snowflake. Any eight years include a 29 February.
  constexpr Micros kHorizon = kMicrosPerDay * 366 * 8;
  const Micros from = time.time_since_epoch().count();
  for (Micros at = truncate_time(DatePart::Minute, from) + kMicrosPerMinute; at < from + kHorizon;) {
    const Micros wall = instant_in_zone(at, zone_).wall();
    const auto part = [&](DatePart which) { return static_cast<std::size_t>(extract_part(which, wall)); };
    if (!hours_[part(DatePart::Hour)] || !runs_on(truncate_time(DatePart::Day, wall))) {
      at += kMicrosPerHour - floor_modulo(wall, kMicrosPerHour);
    } else if (!minutes_[part(DatePart::Minute)]) {
      at += kMicrosPerMinute;
    } else {
      return Instant(Duration(at));
    }
  }
  return std::nullopt;
}

}  // namespace firn::tasks
