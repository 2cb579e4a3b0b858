// What sources and sinks share in CREATE, ALTER, SHOW and GET_DDL.
#pragma once

#include "execution/listing.h"
#include "execution/statement_context.h"
#include "objects/listings/ddl_text.h"

namespace firn::objects {

/// Sets or unsets the options on a source or sink. Throws if one is unknown or invalid, or one that is needed is
/// missing.
void apply_connector_options(const bind::Names& names, sql::ObjectKind kind, catalog::Connector& connector,
                             const sql::Options& options);

/// Only an administrator may say which host Firn contacts.
void authorize_connector_create(const execution::StatementContext& ctx, const bind::Names& names,
                                const sql::Create& create);
void authorize_connector_alter(const execution::StatementContext& ctx, const bind::Names& names,
                               const catalog::Object& connector, const sql::Alter& alter);

/// The columns that SHOW has for both kinds, after their own.
inline constexpr std::string_view kConnectorColumns = "state lag_seconds:seconds error owner comment owner_role_type";
inline constexpr int kConnectorLagDigits = 3;

/// Returns those cells, and `type` and `location`. The location and the error take MONITOR.
execution::Cells connector_cells(const execution::StatementContext& ctx, const bind::Names& names,
                                 const catalog::Connector& connector);

/// Returns the system's keyword and the options, as CREATE takes them.
std::string endpoint_text(const DdlStyle& style, const catalog::Connector& connector);

}  // namespace firn::objects
