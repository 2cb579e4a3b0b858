// The catalog's entry for an alert.
#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct Alert : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Alert;

  std::string warehouse;  ///< An empty name means the default warehouse.
  std::string schedule;   ///< The schedule as typed. It is empty for an alert on new data.
  /// The statements of EXISTS and THEN, as typed.
  std::string condition, action;
  std::string config;  ///< A JSON object, or empty if there is none.
  std::string runbook;
  int failures_to_suspend = 0;  ///< Zero means that failures never suspend the alert.
  bool started = false;
  /// This is empty until failures suspend the alert for the first time.
  std::optional<bool> suspended_by_errors;
  std::optional<Instant> resumed_on, suspended_on;
  /// When the condition last came to read another table. An alert on new data takes no earlier rows.
  std::optional<Instant> retargeted_on;

  FIRN_STORED_OBJECT("alert", warehouse, schedule, condition, action, config, runbook, failures_to_suspend, started,
                     suspended_by_errors, resumed_on, suspended_on, retargeted_on)
};

}  // namespace firn::catalog
