// The steps of CREATE and ALTER that sources and sinks share.
#pragma once

#include "connectors/connectors.h"
#include "execution/options.h"
#include "objects/connector_options.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"

namespace firn::objects {

using ConnectorClaim = connectors::Connectors::Claim;

template <class Kind>
Kind new_connector(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Create& create) {
  Kind connector{{new_object_for(ctx, catalog, create)}};
  connector.endpoint.system = std::get<sql::ConnectorDefinition>(create.definition).system;
  connector.token = connectors::new_token();
  apply_connector_options(ctx.state.names(catalog, "CREATE"), create.kind, connector, create.options);
  return connector;
}

/// Returns the connector whose name a new one takes, or null. Throws if the statement does not allow for one.
template <class Kind>
const Kind* connector_in_the_way(const catalog::Catalog& catalog, const Kind& connector, const sql::Create& create) {
  const Kind* holder = catalog.find<Kind>(connector.parent, connector.name);
  if (holder == nullptr || create.or_replace || create.if_not_exists) return holder;
  throw compilation_error(errc::kAlreadyExists,
                          fmt::format("Object '{}' already exists.", catalog::display_name(connector.name)));
}

/// Runs ALTER while the connector's thread is at rest. For REFRESH, or if an option among `restarting` is set,
/// `restart` is first given the altered connector.
template <class Kind, class Restart>
execution::Result alter_connector(const execution::StatementContext& ctx, const sql::Alter& alter,
                                  std::string_view restarting, const Restart& restart) {
  const auto change = [&](Kind& connector, const bind::Names& names) {
    apply_connector_options(names, alter.kind, connector, alter.options);
    if (suspends_or_resumes(alter)) connector.suspended = alter.action == sql::Alter::Action::Suspend;
  };
  const auto named_in = [&](const catalog::Catalog& catalog) -> const Kind& {
    return ctx.state.names(catalog, "ALTER").template object<Kind>(alter.names.front());
  };
  const ConnectorClaim claim(ctx.state.services.connectors, named_in(*ctx.store().catalog()).id, ctx.watch.stop);
  if (alter.action == sql::Alter::Action::Refresh || execution::find_option(alter.options, restarting) != nullptr) {
    const catalog::CatalogRef catalog = ctx.store().catalog();
    Kind connector = named_in(*catalog);
    change(connector, ctx.state.names(*catalog, "ALTER"));
    restart(*catalog, connector);
  }
  return alter_object<Kind>(ctx, alter, change);
}

}  // namespace firn::objects
