// What foreign keys refer to: SHOW IMPORTED KEYS, SHOW EXPORTED KEYS, and RESTRICT.
#pragma once

#include "bind/environment.h"
#include "bind/names.h"

namespace firn::objects {

/// Lists the foreign keys that lead from one of `referring` to one of `referred`.
bind::Table list_foreign_keys(const bind::Names& names, const std::vector<const catalog::Relation*>& referring,
                              const std::vector<const catalog::Relation*>& referred);
/// Checks RESTRICT. Throws if a foreign key outside `dropped` refers to a table within it. Given the name of one of
/// that table's keys, it throws if any foreign key refers to that key.
void require_unreferenced(const bind::Names& names, const catalog::Object& dropped, const std::string& key_name = "");

}  // namespace firn::objects
