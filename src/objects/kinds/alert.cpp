// Alerts.

#include "objects/authorize.h"
#include "objects/clone.h"
#include "objects/describe.h"
#include "objects/lifecycle.h"
#include "objects/show.h"

namespace firn::objects {

using namespace execution;

namespace {

Result create_alert(const StatementContext& /*ctx*/, const sql::Create& create) {
  throw sql::unsupported("CREATE ALERT", create.name.location);
}

Result alter_alert(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<catalog::Alert>(ctx, alter, [](catalog::Alert& /*alert*/, const bind::Names& /*names*/) {});
}

bind::Table show_alerts(const ShowRequest& /*request*/) { return Listing("created_on:time name").take(); }

bind::Table describe_alert(const DescribeRequest& request) {
  throw sql::unsupported("DESCRIBE ALERT", request.name.location);
}

}  // namespace

constexpr Descriptor kAlertDescriptor{
    .privileges = Privileges{"MONITOR,OPERATE", ""},
    .runs_as_owner = true,
    .find = find_object<catalog::Alert>,
    .authorize_create = takes_nothing_more,
    .create = create_alert,
    .authorize_alter = takes_ownership,
    .alter = alter_alert,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_unchanged,
    .show = show_alerts,
    .describe = describe_alert,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
