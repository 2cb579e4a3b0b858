#pragma once

#include "introspection/logs/login_log.h"
#include "introspection/logs/meter.h"
#include "introspection/logs/query_log.h"

namespace firn::introspection {

/// What a running Firn records about its statements, refreshes and logins.
struct UsageLogs {
  explicit UsageLogs(storage::Store& store) : meter(store), queries(store), logins(store) {}

  Meter meter;
  QueryLog queries;
  LoginLog logins;
};

}  // namespace firn::introspection
