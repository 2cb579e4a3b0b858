#pragma once

#include <map>
#include <string>

#include "base/stored_members.h"

namespace firn::catalog {

/// The file format and copy options that a stage, or a table, has for a COPY that gives none.
struct LoadDefaults {
  std::map<std::string, std::string> format, copy_options;

  FIRN_STORED_MEMBERS(format, copy_options)
};

}  // namespace firn::catalog
