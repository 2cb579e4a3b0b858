#pragma once

// The catalog's entry for a named file format.

#include "catalog/object.h"

namespace firn::catalog {

struct FileFormat : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::FileFormat;

  /// The options that were given, in the form that files/format.h reads.
  std::map<std::string, std::string> options;

  FIRN_STORED_OBJECT("file_format", options)
};

}  // namespace firn::catalog
