// Finds and shows the tags and policies of an object.
#pragma once

#include "bind/names.h"

namespace firn::objects {

/// An object, or one of its columns.
struct TagHolder {
  const catalog::Object* object;
  std::string column;
};
/// Finds what a function on tags names. `domain` is a kind of object, or COLUMN.
TagHolder tag_holder(const bind::Names& names, const std::string& name, const std::string& domain);
/// Returns the qualified name of a tag or policy, or Snowflake's stand-in for one that the roles do not see.
std::string attached_name(const bind::Names& names, ObjectId id);
/// Returns the WITH clauses of a column, or without one those of the relation, for GET_DDL.
std::string attachments_text(const bind::Names& names, const catalog::Relation& relation,
                             const std::string& column = {});

}  // namespace firn::objects
