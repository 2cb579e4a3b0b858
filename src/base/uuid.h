#pragma once

// Generates UUIDs.

#include <string>

namespace firn {

/// Returns a random (version 4) UUID in its usual text form.
std::string random_uuid();

}  // namespace firn
