// Pipes.

#include "objects/clone.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"

namespace firn::objects {

using namespace execution;

namespace {

Result create_pipe(const StatementContext& /*ctx*/, const sql::Create& create) {
  throw sql::unsupported("CREATE PIPE", create.name.location);
}

Result alter_pipe(const StatementContext& ctx, const sql::Alter& alter) {
  return alter_object<catalog::Pipe>(ctx, alter, [](catalog::Pipe& /*pipe*/, const bind::Names& /*names*/) {});
}

bind::Table show_pipes(const ShowRequest& /*request*/) { return Listing("created_on:time name").take(); }

bind::Table describe_pipe(const DescribeRequest& request) {
  throw sql::unsupported("DESCRIBE PIPE", request.name.location);
}

}  // namespace

constexpr Descriptor kPipeDescriptor{
    .privileges = Privileges{"MONITOR,OPERATE", ""},
    .runs_as_owner = true,
    .find = find_object<catalog::Pipe>,
    .authorize_create = takes_nothing_more,
    .create = create_pipe,
    .authorize_alter = takes_ownership,
    .alter = alter_pipe,
    .drop = drop_object,
    .privilege_to_clone = nullptr,
    .may_copy = only_owner_may_copy,
    .clone = clone_unchanged,
    .show = show_pipes,
    .describe = describe_pipe,
    .ddl_text = nullptr,
};

}  // namespace firn::objects
