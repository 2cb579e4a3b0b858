// What a driver sends with a statement, besides its text.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"
#include "execution/result.h"

namespace firn::execution {

struct Variable {
  Value value;
  Type type;
  Instant created_on, updated_on;
};

class BindArray;
class BindColumns;

// Both are by a bind variable's position or name.
using Bindings = std::map<std::string, Variable>;
using BindArrays = std::map<std::string, std::shared_ptr<const BindArray>>;

/// The user's statements in all sessions, but for the one that asks.
class OtherQueries {
 public:
  virtual ~OtherQueries() = default;
  /// Null if there is no such statement. Throws if it has no result.
  [[nodiscard]] virtual ResultRef result(std::string_view query_id) const = 0;
  /// Returns whether it was running.
  virtual bool cancel(std::string_view query_id) = 0;
  /// Returns how many were running.
  virtual int cancel_all(SessionId session) = 0;
};

struct Request {
  /// With array binds, those of one row.
  Bindings bindings;
  /// Empty unless the statement is to run for many rows. All have the same length.
  BindArrays arrays;
  /// Whether the client may write dates and times in an array as counts, without declaring their type.
  bool sends_time_counts = false;
  /// Set while the statement is bound for all rows at once.
  BindColumns* columns = nullptr;
  /// How many `?` the request's earlier statements had.
  std::size_t binds_before = 0;
  /// Session parameters, for this statement alone.
  std::map<std::string, std::string> parameters;
  /// Gives the result's columns, and runs nothing.
  bool describe_only = false;
  /// Lets a query with many rows put them in Result::pages.
  bool paged = false;
  /// The client moves files itself, so PUT and GET give a Result::transfer for it to carry out.
  bool moves_files = false;
  /// May be null.
  OtherQueries* others = nullptr;
  /// Called once no later statement of the session can overtake this one. May be empty.
  std::function<void()> on_start;
};

}  // namespace firn::execution
