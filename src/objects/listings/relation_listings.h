// What tables, views and dynamic tables share in SHOW, DESCRIBE and GET_DDL.
#pragma once

#include "objects/listings/describe.h"
#include "objects/listings/show.h"

namespace firn::objects {

/// Returns the tables, views and dynamic tables that SHOW covers, by qualified name.
std::vector<const catalog::Relation*> relations_in_scope(const ShowRequest& request);
/// Returns the cells that the listings of those three kinds share.
execution::Cells relation_cells(const ShowRequest& request, const catalog::Relation& relation);
/// Returns the rows of DESCRIBE, one for each column.
bind::Table describe_columns(const DescribeRequest& request, const catalog::Relation& relation);

/// Returns the columns of a view or dynamic table for GET_DDL, with their comments and the types that were declared.
std::string column_list(const bind::Names& names, const catalog::Relation& relation);
std::string cluster_clause(const catalog::Relation& table);

}  // namespace firn::objects
