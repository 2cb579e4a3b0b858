#pragma once

#include "bind/environment.h"
#include "bind/names.h"

namespace firn::bind {

/// Throws unless the body of a policy, which need not be in the catalog, is valid and gives its declared type.
void check_policy(const Names& names, Environment& environment, const catalog::Object& policy,
                  const catalog::PolicyBody& body);

}  // namespace firn::bind
