#pragma once

#include <optional>
#include <span>

#include "execution/listing.h"
#include "execution/session_state.h"

// The table functions of INFORMATION_SCHEMA. They cover every database.
namespace firn::introspection {

/// Empty if there is none of this name. It must not outlive `state`.
std::optional<bind::TableFunction> monitoring_function(const execution::SessionState& state, std::string_view name);

bind::TableFunction task_history_function(const execution::SessionState& state);
bind::TableFunction task_dependents_function(const execution::SessionState& state);

// What the functions share.

bind::TableFunction refresh_history_function(const execution::SessionState& state);

inline constexpr Duration kHistoryKept = std::chrono::days(7);

std::optional<Instant> instant_argument(const Value& value);
/// RESULT_LIMIT, checked.
std::size_t limit_argument(const Value& value);
/// Whether a table has the name in a NAME argument, ignoring case. NULL takes all. A name that the current schema has
/// means that table alone.
std::function<bool(const refresh::TableName&)> name_argument(const execution::SessionState& state, const Value& value);
execution::Cells name_cells(const refresh::TableName& name);

/// Lags are whole seconds, as in Snowflake, unless some table's target is not: then they have three decimals.
class Seconds {
 public:
  explicit Seconds(const catalog::Catalog& catalog);
  [[nodiscard]] int digits() const { return digits_; }
  [[nodiscard]] std::optional<std::int64_t> operator()(std::optional<Duration> duration) const;

 private:
  int digits_ = 0;
};

/// Its code and its message.
std::pair<const char*, const char*> reason_of(catalog::SuspendReason reason);
/// The view of ACCOUNT_USAGE.
bind::Table all_refreshes(const execution::SessionState& state);

/// Replaces the message of each refresh by what the session's roles may see of it.
void withhold_messages(const execution::SessionState& state, std::span<refresh::RefreshRecord> records);
/// The refreshes that pass the filter, with the messages that the session's roles may see.
std::vector<refresh::RefreshRecord> refreshes_for(const execution::SessionState& state,
                                                  const refresh::HistoryFilter& filter);
std::optional<std::string> state_code(const refresh::RefreshRecord& record);

}  // namespace firn::introspection
