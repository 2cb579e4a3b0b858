#pragma once

#include "execution/parameters.h"
#include "execution/session_context.h"

namespace firn::execution {

/// What a driver is told of its session.
struct Settings {
  SessionContext context;
  Parameters parameters;
};

}  // namespace firn::execution
