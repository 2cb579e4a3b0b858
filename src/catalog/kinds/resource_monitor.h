// The catalog's entry for a resource monitor. refresh/scheduling/credits.h counts what it has used.
#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct ResourceMonitor : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::ResourceMonitor;

  enum class Frequency : std::uint8_t { Monthly, Daily, Weekly, Yearly, Never };
  enum class Action : std::uint8_t { Notify, Suspend, SuspendImmediate };
  // These spell the enumerators, in order.
  static constexpr std::string_view kFrequencyWords = "MONTHLY DAILY WEEKLY YEARLY NEVER";
  static constexpr std::string_view kActionWords = "NOTIFY SUSPEND SUSPEND_IMMEDIATE";

  struct Trigger {
    int percent = 0;
    Action action{};

    FIRN_STORED_MEMBERS(percent, action)
  };

  /// Without a quota, no trigger is ever reached.
  std::optional<double> credit_quota;
  Frequency frequency = Frequency::Monthly;
  /// Without a start, the periods are calendar months.
  std::optional<Instant> start;
  std::optional<Instant> end;
  std::vector<std::string> notify_users;
  std::vector<Trigger> triggers;

  FIRN_STORED_OBJECT("resource_monitor", credit_quota, frequency, start, end, notify_users, triggers)
};

}  // namespace firn::catalog
