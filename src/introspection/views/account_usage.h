#pragma once

#include "introspection/views/built_in_view.h"

// The views of SNOWFLAKE.ACCOUNT_USAGE.
namespace firn::introspection {

std::span<const BuiltInView> usage_views();
bool may_read(const bind::Names& names, const BuiltInView& view);

/// Returns the rows of a view. Throws if there is no such view, or the roles may not read it.
bind::Table account_usage_view(const Subject& subject, const sql::Name& name);

}  // namespace firn::introspection
