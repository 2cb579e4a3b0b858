#pragma once

// The catalog's entry for a warehouse.

#include "catalog/object.h"

namespace firn::catalog {

struct Warehouse : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Warehouse;

  std::string size = "X-Small";
  int max_concurrency = 8;
  int auto_suspend_seconds = 600;  ///< Zero means never.
  bool auto_resume = true;
  int statement_timeout_seconds = 0;  ///< Zero means no timeout.
  /// Whether the last CREATE, SUSPEND or RESUME left it suspended. refresh/scheduling/warehouses.h has its present
  /// state.
  bool suspended = false;
  Instant updated_on;
  ObjectId resource_monitor{};  ///< If no monitor has this id, the warehouse has none.

  FIRN_STORED_OBJECT("warehouse", size, max_concurrency, auto_suspend_seconds, auto_resume, statement_timeout_seconds,
                     suspended, updated_on, resource_monitor)
};

}  // namespace firn::catalog
