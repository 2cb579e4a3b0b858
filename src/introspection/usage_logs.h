#pragma once

#include "introspection/meter.h"
#include "introspection/query_log.h"

namespace firn::introspection {

/// What a running Firn records about its statements and refreshes.
struct UsageLogs {
  explicit UsageLogs(storage::Store& store) : meter(store), queries(store) {}

  Meter meter;
  QueryLog queries;
};

}  // namespace firn::introspection
