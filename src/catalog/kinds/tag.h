// The catalog's entry for a tag. Each object has its own values of tags.
#pragma once

#include "catalog/object.h"
#include "sql/object_kind.h"

namespace firn::catalog {

struct Tag : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Tag;

  /// If there are none, any value is allowed.
  std::vector<std::string> allowed_values;
  /// There is at most one for each kind of type. It masks the columns of that kind that have the tag.
  std::vector<ObjectId> masking_policies;

  FIRN_STORED_OBJECT("tag", allowed_values, masking_policies)
};

}  // namespace firn::catalog
