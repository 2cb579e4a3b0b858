#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "types/calendar.h"

namespace firn::tasks {

/// When a task runs: `'5 minutes'`, or `'USING CRON 0 9 * * MON-FRI Europe/Oslo'`.
class TaskSchedule {
 public:
  /// Throws, naming the part that is wrong.
  explicit TaskSchedule(std::string_view text);

  /// Returns nothing for a cron expression.
  [[nodiscard]] std::optional<Duration> interval() const { return interval_; }
  /// Returns the first run later than `time`, if there is one. Intervals count from `start`.
  [[nodiscard]] std::optional<Instant> next_after(Instant time, Instant start) const;

 private:
  using Values = std::bitset<64>;

  void read_cron(std::string_view text);
  [[nodiscard]] bool runs_on(Micros day) const;

  std::optional<Duration> interval_;
  Values minutes_, hours_, days_, months_, weekdays_;
  /// Whether `L` is given as the day of the month. `last_weekdays_` has the weekdays that are given as in `5L`.
  bool last_day_ = false;
  Values last_weekdays_;
  /// Whether both days and weekdays are given, in which case a date needs to match only one of them.
  bool either_day_ = false;
  std::string zone_;
};

}  // namespace firn::tasks
