#include "refresh/scheduling/credits.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/join.h"
#include "base/words.h"
#include "catalog/access.h"
#include "storage/json.h"
#include "storage/records.h"

namespace firn::refresh {

namespace {

using catalog::ResourceMonitor;

constexpr const char* kCreditsKind = "monitor_use";

double as_credits(Duration time) { return std::chrono::duration<double, std::chrono::hours::period>(time).count(); }

/// Returns the same day some months later. The last day of a month stands for the last day of any.
std::chrono::sys_days months_after(const std::chrono::year_month_day& day, std::chrono::months count) {
  const std::chrono::year_month_day later = day + count;
  if (later.ok() && day != day.year() / day.month() / std::chrono::last) return later;
  return later.year() / later.month() / std::chrono::last;
}

/// Returns when the count was last reset, which is at a midnight in UTC unless the first period is still running.
Instant period_of(const ResourceMonitor& monitor, Instant now) {
  using Frequency = ResourceMonitor::Frequency;
  const auto today = std::chrono::floor<std::chrono::days>(now);
  const std::chrono::year_month_day date(today);
  if (!monitor.start) return std::chrono::sys_days(date.year() / date.month() / 1);
  const Instant start = *monitor.start;
  if (now < start || monitor.frequency == Frequency::Never) return start;
  if (monitor.frequency == Frequency::Daily) return std::max<Instant>(start, today);
  const auto first = std::chrono::floor<std::chrono::days>(start);
  if (monitor.frequency == Frequency::Weekly)
    return std::max<Instant>(start, first + std::chrono::floor<std::chrono::weeks>(today - first));
  const std::chrono::year_month_day first_date(first);
  const std::chrono::months step(monitor.frequency == Frequency::Yearly ? 12 : 1);
  std::chrono::months passed = (date.year() / date.month()) - (first_date.year() / first_date.month());
  passed -= passed % step;
  if (months_after(first_date, passed) > today) passed -= step;
  return std::max<Instant>(start, months_after(first_date, passed));
}

/// Returns the monitors of the warehouse and of the account that have started, each once.
std::set<const ResourceMonitor*> monitors_of(const catalog::Catalog& catalog, const catalog::Warehouse& warehouse,
                                             Instant now) {
  std::set<const ResourceMonitor*> monitors;
  for (const ObjectId id : {warehouse.resource_monitor, account_of(catalog).resource_monitor}) {
    const auto* monitor = catalog.get<ResourceMonitor>(id);
    if (monitor != nullptr && monitor->start <= now) monitors.insert(monitor);
  }
  return monitors;
}

double threshold_of(const ResourceMonitor& monitor, const ResourceMonitor::Trigger& trigger) {
  return monitor.credit_quota ? *monitor.credit_quota * trigger.percent / 100 : std::numeric_limits<double>::infinity();
}

std::string notice_of(const ResourceMonitor& monitor, const ResourceMonitor::Trigger& trigger) {
  return fmt::format("resource monitor {} reached {}% of its quota of {} credits: {}{}{}", monitor.name,
                     trigger.percent, monitor.credit_quota.value_or(0),
                     split_words(ResourceMonitor::kActionWords).at(static_cast<std::size_t>(trigger.action)),
                     monitor.notify_users.empty() ? "" : ", for ", join_text(monitor.notify_users, ", "));
}

}  // namespace

Credits::Credits(storage::Store& store, Notify notify) : store_(store), notify_(std::move(notify)) {
  for (const Use& use : storage::load_all<Use>(store.engine(), kCreditsKind)) uses_[use.monitor] = use;
}

std::vector<std::string> Credits::add(const ResourceMonitor& monitor, Duration time) {
  const Instant period = period_of(monitor, store_.now());
  const std::scoped_lock lock(mutex_);
  Use& use = uses_[monitor.id];
  if (use.monitor != monitor.id || use.period != period) use = {monitor.id, period};
  use.time += time;
  unstored_.insert(monitor.id);
  const std::set<double> reported = use.reported;
  std::vector<std::string> notices;
  for (const ResourceMonitor::Trigger& trigger : monitor.triggers) {
    const double threshold = threshold_of(monitor, trigger);
    if (as_credits(use.time) < threshold || reported.contains(threshold)) continue;
    use.reported.insert(threshold);
    notices.push_back(notice_of(monitor, trigger));
  }
  return notices;
}

void Credits::charge(const std::string& warehouse, Duration time) {
  const catalog::CatalogRef catalog = store_.catalog();
  const catalog::Warehouse* found = catalog->find_warehouse(warehouse);
  if (found == nullptr) return;
  for (const ResourceMonitor* monitor : monitors_of(*catalog, *found, store_.now())) {
    const std::vector<std::string> notices = add(*monitor, time);
    if (notify_) std::ranges::for_each(notices, notify_);
  }
}

double Credits::used(const ResourceMonitor& monitor) const {
  const Instant period = period_of(monitor, store_.now());
  const std::scoped_lock lock(mutex_);
  const auto found = uses_.find(monitor.id);
  return found != uses_.end() && found->second.period == period ? as_credits(found->second.time) : 0;
}

std::optional<std::string> Credits::suspended_by(const catalog::Warehouse& warehouse) const {
  // A warehouse without a name is the one that serverless work runs in, which no monitor covers.
  if (warehouse.name.empty()) return std::nullopt;
  const catalog::CatalogRef catalog = store_.catalog();
  const Instant now = store_.now();
  for (const ResourceMonitor* monitor : monitors_of(*catalog, warehouse, now)) {
    const auto suspends = [&, credits = used(*monitor)](const ResourceMonitor::Trigger& trigger) {
      return trigger.action != ResourceMonitor::Action::Notify && credits >= threshold_of(*monitor, trigger);
    };
    if (monitor->end.value_or(Instant::max()) <= now || std::ranges::any_of(monitor->triggers, suspends))
      return monitor->name;
  }
  return std::nullopt;
}

void Credits::require(const catalog::Warehouse& warehouse) const {
  const std::optional<std::string> monitor = suspended_by(warehouse);
  if (!monitor) return;
  throw Error(errc::kQuotaExceeded,
              fmt::format("Warehouse '{}' cannot be resumed because resource monitor '{}' has exceeded its quota.",
                          warehouse.name, *monitor));
}

void Credits::flush() {
  const std::scoped_lock whole(flush_mutex_);
  std::vector<engine::Record> records;
  {
    const std::scoped_lock lock(mutex_);
    const catalog::CatalogRef catalog = store_.catalog();
    std::erase_if(uses_, [&](const auto& entry) {
      const engine::Record record{kCreditsKind, std::to_string(raw(entry.first)), stored_text(entry.second)};
      const bool is_dropped = !catalog->objects().contains(entry.first);
      if (is_dropped || unstored_.contains(entry.first))
        records.push_back(is_dropped ? storage::removal(record) : record);
      return is_dropped;
    });
    unstored_.clear();
  }
  if (records.empty()) return;
  // The backlog keeps the records for the next commit if this write fails.
  store_.add_to_backlog(std::move(records));
  store_.store_backlog();
}

}  // namespace firn::refresh
