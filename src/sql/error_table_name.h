// ERROR_TABLE(host) stands wherever a query or TRUNCATE takes a table's name. It is parsed as the host's name with one
// more part, which is a zero byte, and bind::Names resolves that to the host's hidden table.
#pragma once

#include <string>

#include "sql/expr.h"

namespace firn::sql {

inline constexpr std::string_view kErrorTablePart("\0", 1);

inline Name error_table_name(Name host) {
  host.parts.emplace_back(kErrorTablePart);
  return host;
}

inline bool names_error_table(const Name& name) { return name.parts.size() > 1 && name.last() == kErrorTablePart; }

}  // namespace firn::sql
