#include "refresh/history/lag.h"

#include <algorithm>
#include <ranges>

namespace firn::refresh {
namespace {

/// What a successful refresh means for the lag.
struct Fresh {
  Instant data_timestamp, end;
  std::optional<Duration> target_lag;
};

Fresh fresh_at(const RefreshSeries& series, std::int64_t index) {
  const RefreshRecord& first = series.first;
  const Duration shift = series.step * index;
  return {first.data_timestamp + shift, first.end.value_or(first.data_timestamp) + shift, first.target_lag};
}

/// Returns the last series that succeeded before `time`, or the first series if none did.
std::deque<RefreshSeries>::const_iterator last_success_before(const std::deque<RefreshSeries>& history, Instant time) {
  const auto found = std::find_if(history.rbegin(), history.rend(), [&](const RefreshSeries& series) {
    return series.first.state == RefreshState::Succeeded && fresh_at(series, 0).end < time;
  });
  return found == history.rend() ? history.begin() : std::prev(found.base());
}

class Sawtooth {
 public:
  explicit Sawtooth(Instant since) : since_(since) {}

  /// Adds `repeats` equal spans, in which the rows of `refresh` were current until `until`.
  void add(const Fresh& refresh, Instant until, std::int64_t repeats = 1) {
    const Instant from = std::max(since_, refresh.end);
    if (until < from || repeats <= 0) return;
    const Duration peak = until - refresh.data_timestamp;
    const Duration length = until - from;
    seen_ = true;
    total_ += length * repeats;
    area_ += static_cast<double>((peak - length / 2).count()) * static_cast<double>((length * repeats).count());
    figures_.maximum = std::max(figures_.maximum, peak);
    if (refresh.target_lag)
      figures_.above_target += std::clamp(peak - *refresh.target_lag, Duration(0), length) * repeats;
  }

  /// Adds the spans of all the refreshes of a series but its last.
  void add_within(const RefreshSeries& series) {
    if (series.count == 1) return;
    const Instant start = fresh_at(series, 0).end;
    const std::int64_t cut = std::max<std::int64_t>(0, (since_ - start) / series.step);
    if (cut < series.count - 1) add(fresh_at(series, cut), start + series.step * (cut + 1));
    if (cut < series.count - 2) add(fresh_at(series, cut + 1), start + series.step * (cut + 2), series.count - 2 - cut);
  }

  [[nodiscard]] std::optional<LagFigures> figures() const {
    if (!seen_) return std::nullopt;
    LagFigures result = figures_;
    const auto total = static_cast<double>(total_.count());
    result.mean = total > 0 ? Duration(static_cast<std::int64_t>(area_ / total)) : result.maximum;
    if (total > 0) result.within_target_ratio = 1 - (static_cast<double>(result.above_target.count()) / total);
    return result;
  }

 private:
  Instant since_;
  bool seen_ = false;
  Duration total_{};
  double area_ = 0;
  LagFigures figures_;
};

}  // namespace

std::optional<LagFigures> measure_lag(const std::deque<RefreshSeries>& history, Instant since, Instant now) {
  Sawtooth lag(since);
  std::optional<Fresh> last;
  for (const RefreshSeries& series : std::ranges::subrange(last_success_before(history, since), history.end())) {
    if (series.first.state != RefreshState::Succeeded) continue;
    if (last) lag.add(*last, series.first.end.value_or(now));
    lag.add_within(series);
    last = fresh_at(series, series.count - 1);
  }
  if (last) lag.add(*last, now);
  return lag.figures();
}

}  // namespace firn::refresh
