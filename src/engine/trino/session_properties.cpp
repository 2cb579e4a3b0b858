#include "engine/trino/session_properties.h"

#include <fmt/core.h>

#include <array>

namespace firn::engine::trino {
namespace {

struct SessionProperty {
  std::string_view name, value;
  bool fixes_join_order = false;
};

// These are properties of the catalog. The first makes a scan wait for the keys of a change, by which it skips files
// and row groups. The second keeps row groups small enough for scattered keys to miss most.
constexpr auto kSessionProperties =
    std::to_array<SessionProperty>({{"dynamic_filtering_wait_timeout", "30s"},
                                    {"parquet_writer_row_group_max_row_count", "250000"},
                                    {"collect_extended_statistics_on_write", "false"},
                                    {"expire_snapshots_min_retention", "0s"},
                                    {"statistics_enabled", "false", true}});

}  // namespace

std::string SessionProperties::header(std::string_view catalog, JoinOrder order) const {
  std::string text;
  for (std::size_t i = 0; i < kSessionProperties.size(); ++i) {
    const SessionProperty& property = kSessionProperties.at(i);
    if ((unknown_ & (1U << i)) != 0 || (property.fixes_join_order && order != JoinOrder::AsWritten)) continue;
    if (!text.empty()) text += ',';
    text += fmt::format("{}.{}={}", catalog, property.name, property.value);
  }
  return text;
}

bool SessionProperties::give_up(std::string_view sent, std::string_view message) {
  unsigned named = 0;
  for (std::size_t i = 0; i < kSessionProperties.size(); ++i) {
    const std::string_view name = kSessionProperties.at(i).name;
    if (sent.find(name) != std::string_view::npos && message.find(name) != std::string_view::npos) named |= 1U << i;
  }
  unknown_ |= named;
  return named != 0;
}

}  // namespace firn::engine::trino
