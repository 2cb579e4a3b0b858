#include "refresh/scheduling/schedule.h"

#include <gmock/gmock.h>

#include "refresh/history/lag.h"

namespace firn::refresh {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

Instant at(Duration time) { return Instant(time); }

TEST(Period, IsTheLongestOnTheLadderThatFits) {
  EXPECT_EQ(period_for(1min, 0s), 48s);
  EXPECT_EQ(period_for(5min, 0s), 192s);
  EXPECT_EQ(period_for(1s, 0s), 750ms);
  EXPECT_EQ(period_for(100ms, 0s), 46875us);
}

TEST(Period, LeavesRoomForASlowRefresh) {
  EXPECT_EQ(period_for(1min, 10s), 24s);
  EXPECT_EQ(period_for(1min, 1h), 6s);
}

TEST(Decide, RefreshesOnceForEachTick) {
  const std::vector<Schedulable> tables{{.target_lag = 1min, .last_attempt = at(48s)}};
  EXPECT_THAT(decide(tables, at(95s)).due, IsEmpty());
  EXPECT_EQ(decide(tables, at(95s)).next, at(96s));
  EXPECT_THAT(decide(tables, at(96s + 1ms)).due, ElementsAre(0));
  EXPECT_EQ(decide(tables, at(96s + 1ms)).tick, at(96s));
}

TEST(Decide, CatchesUpAtThePresentAfterALongStop) {
  const Decision decision = decide({{.target_lag = 1min}}, at(168h + 5s));
  EXPECT_THAT(decision.due, ElementsAre(0));
  EXPECT_EQ(decision.tick, std::nullopt);
}

TEST(Decide, LeavesADownstreamTableToItsConsumers) {
  EXPECT_EQ(decide({{}}, at(1h)).next, std::nullopt);
  EXPECT_THAT(decide({{}, {.target_lag = 1min, .upstream = {0}}}, at(48s)).due, ElementsAre(1));
}

TEST(Decide, StopsEverythingBelowASuspendedTable) {
  const std::vector<Schedulable> tables{{.suspended = true}, {.upstream = {0}}, {.target_lag = 1min, .upstream = {1}}};
  EXPECT_THAT(decide(tables, at(48s)).due, IsEmpty());
}

TEST(Decide, PassesOverATableThatIsStillRefreshing) {
  const Decision decision = decide({{.target_lag = 1min, .busy = true}}, at(48s));
  EXPECT_THAT(decision.due, IsEmpty());
  EXPECT_TRUE(decision.passed_over);
}

RefreshRecord no_data(Duration time) {
  return {.query_id = "00000000-0000-4000-8000-ffffffffffff",
          .state = RefreshState::Succeeded,
          .action = RefreshAction::NoData,
          .data_timestamp = at(time),
          .end = at(time + 2s),
          .target_lag = 10s};
}

TEST(NoDataRun, TakesOnlyEvenlySpacedRefreshes) {
  refresh::RefreshSeries run{no_data(0s)};
  EXPECT_TRUE(run.extend(no_data(10s)));
  EXPECT_TRUE(run.extend(no_data(20s)));
  EXPECT_FALSE(run.extend(no_data(35s)));
  EXPECT_EQ(run.at(2).end, at(22s));
  EXPECT_NE(run.at(2).query_id, run.at(1).query_id);
}

TEST(Lag, OfARunIsThatOfItsRefreshes) {
  // The lag rises from 2 to 12 seconds, four times over.
  const std::deque<refresh::RefreshSeries> runs{{no_data(0s), 4, 10s}};
  const LagFigures whole = measure_lag(runs, at(0s), at(42s)).value();
  EXPECT_EQ(whole.mean, 7s);
  EXPECT_EQ(whole.maximum, 12s);
  EXPECT_EQ(whole.above_target, 8s);
  EXPECT_DOUBLE_EQ(whole.within_target_ratio, 0.8);
  EXPECT_EQ(measure_lag(runs, at(21s), at(42s)).value().above_target, 5s);
}

}  // namespace
}  // namespace firn::refresh
