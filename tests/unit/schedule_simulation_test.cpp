// The scheduler's decisions and the clock, in simulated time: random graphs, slow and failing refreshes, stops, and a
// system clock that is set either way. $FIRN_SIMULATIONS says how many seeds to run.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <random>

#include "base/forward_clock.h"
#include "refresh/scheduling/schedule.h"

namespace firn::refresh {
namespace {

using namespace std::chrono_literals;

class Simulation {
 public:
  explicit Simulation(unsigned seed) : random_(seed) {
    for (int count = pick(1, 12); count > 0; --count) {
      Schedulable table{.last_attempt = clock_->now()};
      if (pick(0, 3) > 0) table.target_lag = 1s * pick(1, 300);
      for (std::size_t input = 0; input < tables_.size(); ++input) {
        if (pick(0, 3) == 0) table.upstream.push_back(input);
      }
      tables_.push_back(table);
      // Some take longer than their lag.
      states_.push_back({.cost = 1ms * pick(1, pick(0, 9) == 0 ? 20'000 : 300)});
    }
  }

  void run() {
    for (int event = 0; event < 12 && !testing::Test::HasFailure(); ++event) {
      if (pick(0, 1) == 0) reading_.wall += 1h * pick(-200, 200);
      if (pick(0, 3) == 0) restart_after_a_week();
      for (const Duration end = reading_.elapsed + 10min; reading_.elapsed < end;) step();
    }
  }

 private:
  struct State {
    Duration cost{};
    /// The timestamps of its refreshes that are waiting or running.
    std::deque<Instant> queue;
    std::optional<Duration> busy_until;
    /// In real time.
    Duration last_submitted{};
    int submitted = 0;
  };

  int pick(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  void pass(Duration time) { reading_ = {reading_.wall + time, reading_.elapsed + time}; }

  void submit(std::size_t index, Instant time, std::vector<bool>& done) {
    if (done[index]) return;
    done[index] = true;
    for (const std::size_t input : tables_[index].upstream) submit(input, time, done);
    EXPECT_GT(time, tables_[index].last_attempt) << "a data timestamp goes back";
    tables_[index].last_attempt = time;
    states_[index].queue.push_back(time);
    states_[index].last_submitted = reading_.elapsed;
    ++states_[index].submitted;
  }

  Decision submit_due() {
    for (std::size_t i = 0; i < tables_.size(); ++i) tables_[i].busy = !states_[i].queue.empty();
    Decision decision = decide(tables_, clock_->now());
    if (decision.due.empty()) return decision;
    last_timestamp_ = decision.tick > last_timestamp_ ? decision.tick.value_or(Instant())
                                                      : std::max(clock_->now(), last_timestamp_ + 1ms);
    std::vector<bool> done(tables_.size());
    for (const std::size_t index : decision.due) submit(index, last_timestamp_, done);
    return decision;
  }

  void work(std::size_t index) {
    State& state = states_[index];
    if (state.busy_until && *state.busy_until <= reading_.elapsed) {
      // A refresh that fails tells nothing of its latency.
      if (pick(0, 9) > 0) tables_[index].latency = clock_->now() - state.queue.front();
      state.queue.pop_front();
      state.busy_until.reset();
    }
    const auto is_behind = [&](std::size_t input) {
      return !states_[input].queue.empty() && states_[input].queue.front() <= state.queue.front();
    };
    if (!state.busy_until && !state.queue.empty() && std::ranges::none_of(tables_[index].upstream, is_behind))
      state.busy_until = reading_.elapsed + state.cost;
  }

  void step() {
    const Decision decision = submit_due();
    Duration sleep = std::clamp<Duration>(decision.next.value_or(Instant::max()) - clock_->now(), 1ms, 1s);
    Duration all_costs{};
    for (const State& state : states_) all_costs += state.cost;
    const auto count = std::ssize(tables_);
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      work(i);
      const State& state = states_[i];
      if (state.busy_until) sleep = std::min(sleep, *state.busy_until - reading_.elapsed);
      // Each table that reads it may have one refresh under way.
      ASSERT_LE(std::ssize(state.queue), count) << "a backlog grows";
      if (const std::optional<Duration> lag = tables_[i].target_lag) {
        ASSERT_LE(reading_.elapsed - state.last_submitted, *lag + (count * all_costs) + 1s) << "a table starves";
      }
    }
    pass(sleep);
  }

  void restart_after_a_week() {
    const Instant last = std::max(clock_->now(), last_timestamp_);
    pass(7 * 24h);
    clock_.emplace([this] { return reading_; });
    clock_->advance_to(last);
    for (State& state : states_) state = {.cost = state.cost, .last_submitted = reading_.elapsed};
    submit_due();
    submit_due();
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      const bool overdue = tables_[i].target_lag && clock_->now() - last > tables_[i].target_lag;
      EXPECT_TRUE(overdue ? states_[i].submitted == 1 : states_[i].submitted <= 1);
    }
  }

  std::mt19937 random_;
  ForwardClock::Reading reading_{Instant(std::chrono::years(56))};
  std::optional<ForwardClock> clock_{std::in_place, [this] { return reading_; }};
  Instant last_timestamp_;
  std::vector<Schedulable> tables_;
  std::vector<State> states_;
};

TEST(ScheduleSimulation, TimestampsRiseAndNothingStarves) {
  const char* asked = std::getenv("FIRN_SIMULATIONS");
  for (unsigned seed = 0; seed < (asked != nullptr ? std::stoul(asked) : 10) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Simulation(seed).run();
  }
}

TEST(ForwardClock, RunsOnAfterTheSystemsIsSetBackAndThenMeetsIt) {
  ForwardClock::Reading reading{Instant(100h)};
  const ForwardClock clock([&] { return reading; });
  reading = {Instant(99h + 8s), 8s};
  EXPECT_EQ(clock.now(), Instant(100h + 7s));
  reading = {Instant(108h), 9h};
  EXPECT_EQ(clock.now(), Instant(108h));
}

}  // namespace
}  // namespace firn::refresh
