#pragma once

#include "bind/environment.h"
#include "introspection/views/built_in_view.h"

// The views and table functions of tags.
namespace firn::introspection {

void list_tags(const Subject& subject, execution::Listing& rows);
void list_tag_references(const Subject& subject, execution::Listing& rows);

/// Returns the table function TAG_REFERENCES or TAG_REFERENCES_ALL_COLUMNS, which must not outlive `state`.
bind::TableFunction tag_references_function(const execution::SessionState& state, bool all_columns);

}  // namespace firn::introspection
