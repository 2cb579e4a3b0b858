// Sinks.

#include "objects/authorize.h"
#include "objects/clone.h"
#include "objects/describe.h"
#include "objects/lifecycle.h"
#include "objects/show.h"

namespace firn::objects {

using namespace execution;

namespace {

Result create_sink(const StatementContext& /*ctx*/, const sql::Create& create) {
  throw sql::unsupported("CREATE SINK", create.name.location);
}

Result alter_sink(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<catalog::Sink>(ctx, alter, [](catalog::Sink& /*sink*/, const bind::Names& /*names*/) {});
}

bind::Table show_sinks(const ShowRequest& /*request*/) { return Listing("created_on:time name").take(); }

bind::Table describe_sink(const DescribeRequest& request) {
  throw sql::unsupported("DESCRIBE SINK", request.name.location);
}

}  // namespace

constexpr Descriptor kSinkDescriptor{
    .privileges = Privileges{"MONITOR,OPERATE", ""},
    .runs_as_owner = true,
    .find = find_object<catalog::Sink>,
    .authorize_create = takes_nothing_more,
    .create = create_sink,
    .authorize_alter = takes_ownership,
    .alter = alter_sink,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_unchanged,
    .show = show_sinks,
    .describe = describe_sink,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
