#pragma once

#include "bind/environment.h"
#include "introspection/views/built_in_view.h"

// The views and the table function of masking policies and row access policies.
namespace firn::introspection {

void list_masking_policies(const Subject& subject, execution::Listing& rows);
void list_row_access_policies(const Subject& subject, execution::Listing& rows);
void list_policy_references(const Subject& subject, execution::Listing& rows);

/// The columns of POLICY_REFERENCES from POLICY_NAME on.
inline constexpr std::string_view kPolicyReferenceColumns =
    "POLICY_NAME POLICY_KIND REF_DATABASE_NAME REF_SCHEMA_NAME REF_ENTITY_NAME REF_ENTITY_DOMAIN "
    "REF_COLUMN_NAME REF_ARG_COLUMN_NAMES TAG_DATABASE TAG_SCHEMA TAG_NAME POLICY_STATUS";

/// Returns the table function POLICY_REFERENCES, which must not outlive `state`.
bind::TableFunction policy_references_function(const execution::SessionState& state);

}  // namespace firn::introspection
