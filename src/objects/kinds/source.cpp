// Sources.

#include "objects/authorize.h"
#include "objects/clone.h"
#include "objects/describe.h"
#include "objects/lifecycle.h"
#include "objects/show.h"

namespace firn::objects {

using namespace execution;

namespace {

Result create_source(const StatementContext& /*ctx*/, const sql::Create& create) {
  throw sql::unsupported("CREATE SOURCE", create.name.location);
}

Result alter_source(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<catalog::Source>(ctx, alter, [](catalog::Source& /*source*/, const bind::Names& /*names*/) {});
}

bind::Table show_sources(const ShowRequest& /*request*/) { return Listing("created_on:time name").take(); }

bind::Table describe_source(const DescribeRequest& request) {
  throw sql::unsupported("DESCRIBE SOURCE", request.name.location);
}

}  // namespace

constexpr Descriptor kSourceDescriptor{
    .privileges = Privileges{"MONITOR,OPERATE", ""},
    .runs_as_owner = true,
    .find = find_object<catalog::Source>,
    .authorize_create = takes_nothing_more,
    .create = create_source,
    .authorize_alter = takes_ownership,
    .alter = alter_source,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_unchanged,
    .show = show_sources,
    .describe = describe_source,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
