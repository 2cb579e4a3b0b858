// SHOW PARAMETERS of an object.
#pragma once

#include "objects/listings/show.h"

namespace firn::introspection {

/// The statement must have a `holder`.
bind::Table list_object_parameters(const objects::ShowRequest& request);

}  // namespace firn::introspection
