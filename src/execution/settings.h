#pragma once

#include "execution/parameters.h"
#include "session/session.h"

namespace firn::session {

/// What a driver is told of its session.
struct Settings {
  Context context;
  Parameters parameters;
};

}  // namespace firn::session
