// Expressions over the rows of staged files.
#pragma once

#include "bind/dml/dml.h"

namespace firn::bind {

/// Binds the select list of a COPY statement, over the rows of one file.
plan::Exprs bind_transformation(const DmlContext& context, const sql::CopyIntoTable& copy, const FileRows& rows);
/// Returns the fields that `columns` names, or all. Throws unless there are `value_count` of them.
std::vector<catalog::Field> target_fields(const DmlContext& context, const sql::Identifiers& columns,
                                          std::size_t value_count);

}  // namespace firn::bind
