#include "types/time_zone.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/error.h"
#include "base/strings.h"

namespace firn {
namespace {

bool load(std::string_view name, cctz::time_zone& zone) {
  // The library would also take a file's path, or the machine's own zone.
  const bool plain = std::ranges::all_of(name, [](char c) {
    return is_ascii_letter(c) || is_ascii_digit(c) || std::string_view("/_+-").find(c) != std::string_view::npos;
  });
  if (!plain || name.empty() || name.front() == '/' || name == "localtime") return false;
  return cctz::load_time_zone(std::string(same_ignoring_case(name, kUtc) ? kUtc : name), &zone);
}

const cctz::time_zone& zone_named(std::string_view name) {
  thread_local std::string last_name(kUtc);
  thread_local cctz::time_zone last;
  if (name != last_name) {
    cctz::time_zone zone;
    if (!load(name, zone)) throw Error(errc::kUnknownTimeZone, fmt::format("Unknown timezone: '{}'", name));
    last = zone;
    last_name = name;
  }
  return last;
}

}  // namespace

bool is_time_zone(std::string_view name) {
  cctz::time_zone zone;
  return load(name, zone);
}

ZonedTime instant_in_zone(Micros utc, std::string_view zone) {
  if (zone == kUtc) return {utc, 0};
  const cctz::time_point<cctz::seconds> time{cctz::seconds{floor_divide(utc, kMicrosPerSecond)}};
  return {utc, zone_named(zone).lookup(time).offset / 60};
}

ZonedTime wall_time_in_zone(Micros wall, std::string_view zone) {
  if (zone == kUtc) return {wall, 0};
  const std::int64_t seconds = floor_divide(wall, kMicrosPerSecond);
  const auto instant = zone_named(zone).lookup(cctz::civil_second(1970) + seconds).pre;
  const auto offset_minutes = static_cast<int>((seconds - instant.time_since_epoch().count()) / 60);
  return instant_in_zone(ZonedTime::from_wall(wall, offset_minutes).utc, zone);
}

}  // namespace firn
