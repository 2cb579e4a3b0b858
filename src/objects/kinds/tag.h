// Tags. objects/attachments.h sets them on objects.
#pragma once

#include "bind/names.h"
#include "types/value.h"

namespace firn::objects {

/// Runs SYSTEM$GET_TAG. `object` and `domain` are as typed.
Value tag_value(const bind::Names& names, const sql::Name& tag, const std::string& object, const std::string& domain);
/// Returns a JSON array, or nothing if the tag allows any value.
std::optional<std::string> allowed_values(const catalog::Tag& tag);

}  // namespace firn::objects
