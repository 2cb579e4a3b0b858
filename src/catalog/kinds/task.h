#pragma once

// The catalog's entry for a task.

#include "catalog/object.h"

namespace firn::catalog {

struct Task : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Task;

  std::string warehouse;  ///< An empty name means the default warehouse.
  std::string schedule;   ///< The schedule as typed, or empty if there is none.
  std::vector<ObjectId> after;
  /// The root task of which this is the finalizer, or zero.
  ObjectId finalizes{};
  std::string condition;  ///< The WHEN condition as typed, or empty if there is none.
  std::string statement;  ///< The task's body as typed.
  std::string config;     ///< A JSON object for the whole graph, or empty if there is none.
  /// The notification integrations that are told of the graph's failures and successes. An empty name means none.
  std::string error_integration, success_integration;
  /// Session parameters, by name.
  std::map<std::string, std::string> parameters;
  int timeout_ms = 3'600'000;
  int failures_to_suspend = 10;  ///< Zero means that failures never suspend the task.
  int retries = 0;
  int trigger_interval_seconds = 30;
  bool started = false;
  bool suspended_by_errors = false;
  std::optional<Instant> resumed_on, suspended_on;

  FIRN_STORED_OBJECT("task", warehouse, schedule, after, finalizes, condition, statement, parameters, timeout_ms,
                     failures_to_suspend, retries, trigger_interval_seconds, started, suspended_by_errors, resumed_on,
                     suspended_on, config, error_integration, success_integration)
};

}  // namespace firn::catalog
