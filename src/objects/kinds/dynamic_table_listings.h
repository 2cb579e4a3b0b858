// How SHOW, DESCRIBE and GET_DDL show a dynamic table.
#pragma once

#include "objects/descriptor.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"

namespace firn::objects {

bind::Table show_dynamic_tables(const ShowRequest& request);
bind::Table describe_dynamic_table(const DescribeRequest& request);
std::string dynamic_table_ddl(const DdlStyle& style, const catalog::AnyObject& object);
/// Returns `DOWNSTREAM`, or the target lag as a duration.
std::string lag_text(const catalog::DynamicSettings& settings);

}  // namespace firn::objects
