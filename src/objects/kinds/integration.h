#pragma once

#include "execution/statement_context.h"

// Storage integrations. Their credentials go unused, but they limit the URLs of stages.
namespace firn::session {

Result create_integration(const Run& run, const sql::Create& create);
Result alter_integration(const Run& run, const sql::Alter& alter);
bind::Table list_integrations(const bind::Names& names);
bind::Table describe_integration(const catalog::Integration& integration);
/// Whether the URL is at or below one of the locations.
bool covers(const std::vector<std::string>& locations, const std::string& url);
/// Throws unless the stage's integration is enabled and allows `url`. One that was never created allows all, since a
/// script often leaves that to an administrator.
void check_integration(const catalog::Catalog& catalog, const catalog::Stage& stage, const std::string& url);

}  // namespace firn::session
