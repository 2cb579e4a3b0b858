#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "refresh/scheduling/scheduled_tasks.h"

namespace firn::session {

/// All that the scheduler drives besides refreshes. Under a manual clock, the parts run in this order at each step.
class BackgroundJobs final : public refresh::ScheduledTasks {
 public:
  explicit BackgroundJobs(std::vector<refresh::ScheduledTasks*> parts) : parts_(std::move(parts)) {}

  std::optional<Instant> start_due(const std::function<void()>& on_end) override {
    return earliest([&](ScheduledTasks& part) { return part.start_due(on_end); });
  }
  std::optional<Instant> run_due(const Watch& watch) override {
    return earliest([&](ScheduledTasks& part) { return part.run_due(watch); });
  }
  void stop() override {
    for (ScheduledTasks* part : parts_) part->stop();
  }

 private:
  template <class Ask>
  std::optional<Instant> earliest(const Ask& ask) {
    std::optional<Instant> first;
    for (ScheduledTasks* part : parts_) {
      if (const std::optional<Instant> next = ask(*part)) first = std::min(*next, first.value_or(*next));
    }
    return first;
  }

  std::vector<refresh::ScheduledTasks*> parts_;
};

}  // namespace firn::session
