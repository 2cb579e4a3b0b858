#include "objects/kinds/resource_monitor.h"

#include <array>
#include <cstdlib>

#include "base/join.h"
#include "base/words.h"
#include "execution/options.h"
#include "files/format.h"
#include "objects/clone.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "types/convert.h"
#include "types/instant_value.h"
#include "types/time_text.h"
#include "types/time_zone.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::ResourceMonitor;

void require_account_admin(const bind::Names& names, std::string_view verb) {
  if (names.access().has_role(catalog::kAccountAdmin)) return;
  throw catalog::not_authorized(
      fmt::format("Insufficient privileges to {} a resource monitor. That takes the role ACCOUNTADMIN.", verb));
}

bool is_unset(const sql::Option& option) { return !option.value || (!option.is_string && option.value == "NULL"); }

double credit_quota_of(const sql::Option& option) {
  constexpr double kMostCredits = 1e15;
  const std::string text = option.value.value_or("");
  char* end = nullptr;
  const double quota = std::strtod(text.c_str(), &end);
  if (!text.empty() && *end == '\0' && quota >= 0 && quota <= kMostCredits) return quota;
  throw invalid_value(option, "a number of credits that is not negative");
}

/// Reads a time, which is in UTC unless the name of a zone follows it. A date alone takes the present time of day.
Instant monitor_time_of(const sql::Option& option, Instant now) {
  constexpr auto kOffsets = std::to_array<std::pair<std::string_view, int>>(
      {{"PST", -8}, {"PDT", -7}, {"MST", -7}, {"MDT", -6}, {"CST", -6}, {"CDT", -5}, {"EST", -5}, {"EDT", -4}});
  const std::string text = option.value.value_or("");
  const std::size_t space = text.rfind(' ');
  const std::string zone = space == std::string::npos ? "" : text.substr(space + 1);
  const auto* const offset = std::ranges::find_if(kOffsets, [&](const auto& each) { return each.first == zone; });
  const bool has_zone =
      offset != kOffsets.end() || (!zone.empty() && is_ascii_letter(zone.front()) && is_time_zone(zone));
  std::optional<WallTime> time = detect_timestamp(has_zone ? text.substr(0, space) : text);
  if (!time || !option.is_string) throw invalid_value(option, "a time such as '2030-01-31 09:00'");
  if (offset != kOffsets.end()) time->offset_minutes = offset->second * 60;
  const Instant instant =
      instant_at(temporal_value(*time, Type::timestamp_ltz(), has_zone && !time->offset_minutes ? zone : "UTC"));
  return text.find(':') != std::string::npos ? instant : instant + (now - std::chrono::floor<std::chrono::days>(now));
}

std::vector<ResourceMonitor::Trigger> triggers_of(const sql::Option& option) {
  constexpr int kMostPercent = 1'000'000;
  constexpr int kMostNotifications = 5;
  const std::string text = option.value.value_or("");
  const std::vector<std::string_view> words = split_words(text);
  std::vector<ResourceMonitor::Trigger> triggers;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    const auto word = [&](std::size_t index) {
      return sql::Option{option.name, std::string(words[index]), false, option.location};
    };
    const auto action = static_cast<ResourceMonitor::Action>(choice_of(word(i + 1), ResourceMonitor::kActionWords));
    triggers.push_back({number_of(word(i), 1, kMostPercent, 0), action});
    const int most = action == ResourceMonitor::Action::Notify ? kMostNotifications : 1;
    if (std::ranges::count(triggers, action, &ResourceMonitor::Trigger::action) <= most) continue;
    throw compilation_error(errc::kInvalidValue,
                            fmt::format("A resource monitor can have at most {} {} trigger(s).", most, words[i + 1]),
                            option.location);
  }
  std::ranges::stable_sort(triggers, {}, &ResourceMonitor::Trigger::percent);
  return triggers;
}

void apply_monitor_option(ResourceMonitor& monitor, const sql::Option& option, const bind::Names& names, Instant now) {
  if (option.name == "COMMENT") {
    monitor.comment = option.value.value_or("");
  } else if (option.name == "CREDIT_QUOTA") {
    monitor.credit_quota = is_unset(option) ? std::nullopt : std::optional(credit_quota_of(option));
  } else if (option.name == "FREQUENCY") {
    monitor.frequency = static_cast<ResourceMonitor::Frequency>(choice_of(option, ResourceMonitor::kFrequencyWords));
    monitor.start = monitor.start.value_or(now);
  } else if (option.name == "START_TIMESTAMP") {
    monitor.start = word_of(option) == "IMMEDIATELY" ? now : monitor_time_of(option, now);
  } else if (option.name == "END_TIMESTAMP") {
    monitor.end = is_unset(option) ? std::nullopt : std::optional(monitor_time_of(option, now));
  } else if (option.name == "NOTIFY_USERS") {
    monitor.notify_users = files::list_items(option.value.value_or("[]"));
    for (const std::string& user : monitor.notify_users) std::ignore = names.user({{user}, option.location});
  } else if (option.name == "TRIGGERS") {
    monitor.triggers = triggers_of(option);
  } else {
    throw invalid_property(option, "RESOURCE MONITOR",
                           "COMMENT CREDIT_QUOTA FREQUENCY START_TIMESTAMP END_TIMESTAMP NOTIFY_USERS");
  }
}

void apply_monitor_options(const StatementContext& ctx, ResourceMonitor& monitor, const sql::Options& options,
                           const bind::Names& names) {
  if (ctx.strict() &&
      (find_option(options, "FREQUENCY") == nullptr) != (find_option(options, "START_TIMESTAMP") == nullptr))
    throw compilation_error(errc::kInvalidCombination, "FREQUENCY and START_TIMESTAMP must be given together.");
  for (const sql::Option& option : options) apply_monitor_option(monitor, option, names, ctx.store().now());
  if (monitor.end && *monitor.end <= monitor.start.value_or(monitor.created_on))
    throw compilation_error(errc::kInvalidCombination, "END_TIMESTAMP must be after the monitor's start.");
}

void authorize_new_monitor(const StatementContext& /*ctx*/, const bind::Names& names, const sql::Create& /*create*/) {
  require_account_admin(names, "create");
}

Result create_monitor(const StatementContext& ctx, const sql::Create& create) {
  const catalog::CatalogRef before = ctx.store().catalog();
  ResourceMonitor monitor{new_object_for(ctx, *before, create)};
  if (const auto* old = before->find<ResourceMonitor>({}, monitor.name); old != nullptr && create.or_alter) {
    monitor.id = old->id;
    monitor.created_on = old->created_on;
  }
  apply_monitor_options(ctx, monitor, create.options, ctx.state.names(*before, "CREATE RESOURCE MONITOR"));
  return add_object(ctx, create, monitor);
}

void authorize_monitor_change(const StatementContext& /*ctx*/, const bind::Names& names, const catalog::Object& object,
                              const sql::Alter& alter) {
  if (find_option(alter.options, "NOTIFY_USERS") != nullptr) require_account_admin(names, "choose the users of");
  require_to_alter(names, object, alter, alter.action == sql::Alter::Action::Set ? "MODIFY" : catalog::kOwnership);
}

Result alter_monitor(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<ResourceMonitor>(ctx, alter, [&](ResourceMonitor& monitor, const bind::Names& names) {
    apply_monitor_options(ctx, monitor, alter.options, names);
  });
}

std::string monitor_level(const catalog::Catalog& catalog, ObjectId monitor) {
  if (account_of(catalog).resource_monitor == monitor) return "ACCOUNT";
  return std::ranges::count(catalog.all<catalog::Warehouse>(), monitor, &catalog::Warehouse::resource_monitor) > 0
             ? "WAREHOUSE"
             : "";
}

Cells monitor_cells(const StatementContext& ctx, const catalog::Catalog& catalog, const ResourceMonitor& monitor) {
  using Effect = ResourceMonitor::Action;
  const auto percentages = [&](Effect action) {
    std::vector<std::string> texts;
    for (const ResourceMonitor::Trigger& trigger : monitor.triggers) {
      if (trigger.action == action) texts.push_back(fmt::format("{}%", trigger.percent));
    }
    return unless_empty(join_text(texts, ","));
  };
  const double used = ctx.dynamic_tables().credits().used(monitor);
  Cells cells{
      {"used_credits", fmt::format("{:.2f}", used)},
      {"level", unless_empty(monitor_level(catalog, monitor.id))},
      {"frequency", split_words(ResourceMonitor::kFrequencyWords).at(static_cast<std::size_t>(monitor.frequency))},
      {"start_time", monitor.start.value_or(monitor.created_on)},
      {"end_time", monitor.end},
      {"notify_at", percentages(Effect::Notify)},
      {"suspend_at", percentages(Effect::Suspend)},
      {"suspend_immediately_at", percentages(Effect::SuspendImmediate)},
      {"notify_users", join_text(monitor.notify_users, ", ")}};
  if (monitor.credit_quota) {
    cells.emplace_back("credit_quota", fmt::format("{:.2f}", *monitor.credit_quota));
    cells.emplace_back("remaining_credits", fmt::format("{:.2f}", std::max(0.0, *monitor.credit_quota - used)));
  }
  return cells;
}

bind::Table list_monitors(const StatementContext& ctx, const bind::Names& names,
                          const std::vector<const ResourceMonitor*>& monitors) {
  Listing rows(
      "name credit_quota used_credits remaining_credits level frequency start_time:time end_time:time notify_at "
      "suspend_at "
      "suspend_immediately_at created_on:time owner comment notify_users");
  for (const ResourceMonitor* monitor : monitors)
    rows.add(object_cells(*monitor), monitor_cells(ctx, names.catalog(), *monitor));
  return rows.take();
}

bind::Table show_monitors(const ShowRequest& request) {
  return list_monitors(request.ctx, request.names, by_name(request.names.all<ResourceMonitor>()));
}

bind::Table describe_monitor(const DescribeRequest& request) {
  return list_monitors(request.ctx, request.names, {&request.names.object<ResourceMonitor>(request.name)});
}

}  // namespace

constexpr Descriptor kResourceMonitorDescriptor{
    .privileges = Privileges{"MODIFY,MONITOR", ""},
    .runs_as_owner = false,
    .find = find_object<ResourceMonitor>,
    .authorize_create = authorize_new_monitor,
    .create = create_monitor,
    .authorize_alter = authorize_monitor_change,
    .alter = alter_monitor,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = may_copy_with_usage,
    .clone = clone_unchanged,
    .show = show_monitors,
    .describe = describe_monitor,
    .ddl_text = nullptr,
};

ObjectId assigned_monitor(const bind::Names& names, const sql::Option& option) {
  require_account_admin(names, "assign");
  return is_unset(option) ? ObjectId{} : names.object<ResourceMonitor>({{name_in(option)}, option.location}).id;
}

}  // namespace firn::objects
