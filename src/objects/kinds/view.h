// What views and materialized views share.
#pragma once

#include "execution/listing.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"

namespace firn::objects {

void apply_view_option(catalog::Relation& view, const sql::Option& option);
/// Runs CREATE for a view that has its name and options. `check`, if set, is given the view with its query.
execution::Result add_view(const execution::StatementContext& ctx, const sql::Create& create, catalog::Relation view,
                           const std::function<void(const catalog::Relation&)>& check = {});
/// Returns the cells `reserved`, `text`, `is_secure` and `is_materialized`.
execution::Cells view_cells(const bind::Names& names, const catalog::Relation& view);
/// DESCRIBE VIEW takes any kind of relation.
bind::Table describe_view(const DescribeRequest& request);
std::string view_ddl(const DdlStyle& style, const catalog::AnyObject& object);

}  // namespace firn::objects
