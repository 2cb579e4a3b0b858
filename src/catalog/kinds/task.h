#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct Task : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Task;

  std::string warehouse;  ///< Empty for the default one.
  std::string schedule;   ///< As typed; empty for none.
  std::vector<ObjectId> after;
  /// The root task whose graph this one ends; zero for none.
  ObjectId finalizes{};
  std::string condition;  ///< WHEN, as typed; empty for none.
  std::string statement;  ///< As typed.
  /// Session parameters, by name.
  std::map<std::string, std::string> parameters;
  int timeout_ms = 3'600'000;
  int failures_to_suspend = 10;  ///< Zero is never.
  int retries = 0;
  int trigger_interval_seconds = 30;
  bool started = false;
  bool suspended_by_errors = false;
  std::optional<Instant> resumed_on, suspended_on;

  FIRN_STORED_OBJECT("task", warehouse, schedule, after, finalizes, condition, statement, parameters, timeout_ms,
                     failures_to_suspend, retries, trigger_interval_seconds, started, suspended_by_errors, resumed_on,
                     suspended_on)
};

}  // namespace firn::catalog
