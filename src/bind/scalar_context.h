#pragma once

// What the binding of functions and operators needs from the binder.

#include <string>
#include <string_view>

#include "bind/definition.h"
#include "plan/expr.h"
#include "types/conventions.h"

namespace firn::bind {

/// What an expression may depend on besides its arguments. The binder implements it.
class ScalarEnvironment {
 public:
  virtual ~ScalarEnvironment() = default;
  /// Returns the time zone's IANA name.
  [[nodiscard]] virtual std::string time_zone() const = 0;
  [[nodiscard]] virtual const Conventions& conventions() const = 0;
  /// Returns the present as a TIMESTAMP_LTZ: a literal for the statement's start, or Function::Clock in a dynamic
  /// table. It is called only if the expression uses the clock.
  virtual plan::ExprRef clock(Location location) = 0;
  /// Returns the text (or NULL) that a context function gives: CURRENT_DATABASE, CURRENT_SCHEMA, CURRENT_WAREHOUSE,
  /// CURRENT_ROLE, CURRENT_USER, CURRENT_SESSION, CURRENT_ACCOUNT, CURRENT_REGION or CURRENT_VERSION.
  virtual Value context_value(std::string_view function, Location location) = 0;
  /// Returns the id of one of the session's statements, or NULL: -1 is the last, 1 the first.
  virtual Value query_id(std::int64_t index, Location location) = 0;
  /// Runs a function that asks the session, such as GET_DDL, on constants.
  virtual Value session_value(std::string_view function, const Row& args, Location location) = 0;
  /// This is called for each volatile function, context function, percentile and ANY_VALUE.
  virtual void note(Construct::Kind kind, std::string name, Location location) = 0;
};

/// Where an expression is being bound. Cheap to make for each node.
struct ScalarContext {
  ScalarEnvironment& environment;
  Location location;
};

}  // namespace firn::bind
