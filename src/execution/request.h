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

// Both maps are keyed by a bind variable's position or name.
using Bindings = std::map<std::string, Variable>;
using BindArrays = std::map<std::string, std::shared_ptr<const BindArray>>;

/// Gives access to the user's statements in all sessions, except the statement that asks.
class OtherQueries {
 public:
  virtual ~OtherQueries() = default;
  /// Returns null if there is no such statement. Throws if it has no result.
  [[nodiscard]] virtual ResultRef result(std::string_view query_id) const = 0;
  /// Cancels a statement, and returns whether it was running.
  virtual bool cancel(std::string_view query_id) = 0;
  /// Cancels a session's statements, and returns how many were running.
  virtual int cancel_all(SessionId session) = 0;
};

/// The variables that are in scope at one place in a script.
class ScriptVariables {
 public:
  virtual ~ScriptVariables() = default;

  /// Takes a variable's name, or those of a loop's record and its field. Returns null if there is no such variable.
  [[nodiscard]] virtual const Variable* find(const std::vector<std::string>& name) const = 0;
  /// Converts the value to the variable's type. The variable must exist.
  virtual void assign(const std::string& name, const Variable& value) = 0;
};

struct Request {
  /// The bind values. With array binds, they are those of one row.
  Bindings bindings;
  /// The array binds, all of the same length. There are none unless the statement is to run for many rows.
  BindArrays arrays;
  /// Whether the client may write dates and times in an array as counts, without declaring their type.
  bool sends_time_counts = false;
  /// This is set while the statement is bound for all rows at once.
  BindColumns* columns = nullptr;
  /// How many `?` the request's earlier statements had.
  std::size_t binds_before = 0;
  /// Session parameters that apply to this statement alone.
  std::map<std::string, std::string> parameters;
  /// Whether to return only the result's columns, and run nothing.
  bool describe_only = false;
  /// Whether a query with many rows may put them in Result::pages.
  bool paged = false;
  /// Whether the client moves files itself. PUT and GET then return a Result::transfer for it to carry out.
  bool moves_files = false;
  /// This is null if the caller does not track other sessions' statements.
  OtherQueries* others = nullptr;
  /// This is set for a statement of a script, in which `:name` means one of these.
  ScriptVariables* script = nullptr;
  /// Whether a name needs no colon to mean a variable of the script, as in its own expressions.
  bool takes_bare_names = false;
  /// The location of the staged file that the statement comes from, if any.
  std::string file;
  /// If set, this is called once no later statement of the session can overtake this one.
  std::function<void()> on_start;
};

}  // namespace firn::execution
