// The tables that a script names, found without binding it.
#pragma once

#include <string_view>
#include <vector>

#include "sql/expr.h"

namespace firn::sql {

struct Mentions {
  std::vector<Name> read, written;
  /// Whether the script has a CREATE, so that some of the tables need not exist before it runs.
  bool creates_tables = false;
};

/// Returns the names that stand where a table's would. It also works on blocks, whose statements are parsed only as
/// they run, and on a text that no longer binds. Some of the names may not be tables', so it serves only to draw a
/// graph.
Mentions mentions_in(std::string_view script);

}  // namespace firn::sql
