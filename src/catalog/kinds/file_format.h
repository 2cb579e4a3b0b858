#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct FileFormat : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::FileFormat;

  std::map<std::string, std::string> options;  ///< Those that were given, as files/format.h reads them.

  FIRN_STORED_OBJECT("file_format", options)
};

}  // namespace firn::catalog
