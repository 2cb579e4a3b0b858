#include "refresh/scheduling/schedule.h"

#include <algorithm>

namespace firn::refresh {

Duration period_for(Duration target_lag, Duration latency) {
  // Periods are 48 seconds times a power of two. Below this one they would not be whole microseconds.
  constexpr Duration kLeastDoubled = Duration(std::chrono::seconds(48)) / 1024;
  const Duration most = target_lag - (target_lag / 5);
  if (most < kLeastDoubled) return most < kLeastDoubled / 5 ? kLeastDoubled / 15 : kLeastDoubled / 5;
  // A table that cannot meet its lag anyway gains little from a period under an eighth of it.
  const Duration room = std::clamp(target_lag - (2 * latency), target_lag / 8, most);
  Duration period = kLeastDoubled;
  while (period <= room / 2) period *= 2;
  return period;
}

bool recovers_unaided(std::optional<Duration> target_lag) {
  return target_lag && *target_lag < std::chrono::minutes(1);
}

Duration back_off_for(Duration target_lag, int failures, bool has_changed) {
  constexpr int kMostDoublings = 20;
  const Duration longest = std::chrono::seconds(has_changed ? 1 : 60);
  return std::min(longest, target_lag / 2 * (1 << std::clamp(failures - 1, 0, kMostDoublings)));
}

Decision decide(const std::vector<Schedulable>& tables, Instant now) {
  Decision decision;
  bool needs_present = false;
  std::vector<bool> stopped;
  stopped.reserve(tables.size());
  std::vector<bool> waits(tables.size());
  for (const Schedulable& table : tables) {
    const std::size_t position = stopped.size();
    stopped.push_back(table.suspended ||
                      std::ranges::any_of(table.upstream, [&](std::size_t i) { return stopped[i]; }));
    waits[position] = table.backs_off || std::ranges::any_of(table.upstream, [&](std::size_t i) { return waits[i]; });
    if (stopped.back() || !table.target_lag) continue;

    const Duration period = period_for(*table.target_lag, table.latency);
    const Instant tick = now - now.time_since_epoch() % period;
    decision.next = std::min(decision.next.value_or(Instant::max()), tick + period);
    if (waits[position]) continue;
    // Waves that commits start take at most half of a table's time, however often those come.
    const Instant rested = table.last_attempt + (2 * table.last_latency);
    if (table.has_new_input && rested > now) decision.next = std::min(*decision.next, rested);
    if (tick <= table.last_attempt && (!table.has_new_input || rested > now)) continue;
    if (table.busy) {
      decision.passed_over = true;
      continue;
    }
    decision.due.push_back(position);
    needs_present = needs_present || table.has_new_input;
    decision.tick = std::max(decision.tick.value_or(tick), tick);
  }
  // After a stop or a long refresh the tick is well past, and the present makes the fresher timestamp.
  constexpr std::chrono::milliseconds kRecent{40};
  if (decision.tick && (needs_present || now - *decision.tick > kRecent)) decision.tick.reset();
  return decision;
}

}  // namespace firn::refresh
