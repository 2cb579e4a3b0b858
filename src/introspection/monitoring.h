#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "execution/listing.h"
#include "execution/session_state.h"

// The arguments and columns that INFORMATION_SCHEMA's monitoring functions share. The functions cover every database.
namespace firn::introspection {

/// A function that is given no start time looks back this far.
inline constexpr Duration kHistoryKept = std::chrono::days(7);

std::vector<const catalog::Relation*> dynamic_tables_in(const catalog::Catalog& catalog);

/// Returns nothing for NULL.
std::optional<Instant> instant_argument(const Value& value);
/// Returns RESULT_LIMIT, or its default. Throws if it is too large.
std::size_t limit_argument(const Value& value);
/// Returns a test of whether a table has the name in a NAME argument, ignoring case. NULL matches every table. A name
/// that the current schema has matches that table alone.
std::function<bool(const refresh::TableName&)> name_argument(const execution::SessionState& state, const Value& value);
/// Returns the message of a task's or an alert's run as the roles may see it. These read with their owner's rights, so
/// an error that may quote data is for the owner alone. `job` is null if it has been dropped.
std::string message_of_run(const catalog::Access& access, const catalog::Object* job, int error_number,
                           const std::string& message);
execution::Cells name_cells(const refresh::TableName& name);

/// Converts lags to cells. They are whole seconds, as in Snowflake, unless some table's target lag is not. Then they
/// have three decimals.
class Seconds {
 public:
  explicit Seconds(const catalog::Catalog& catalog);
  [[nodiscard]] int digits() const { return digits_; }
  [[nodiscard]] std::optional<std::int64_t> operator()(std::optional<Duration> duration) const;

 private:
  int digits_ = 0;
};

/// Whether Firn's own monitoring functions, arguments and columns are there. The console has them even under --strict.
bool shows_extensions(const execution::SessionState& state);

}  // namespace firn::introspection
