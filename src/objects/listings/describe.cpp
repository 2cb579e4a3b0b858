#include "objects/listings/describe.h"

#include "execution/transactions.h"
#include "objects/descriptor.h"

namespace firn::objects {

using namespace execution;

Result execute(const StatementContext& ctx, const sql::Describe& describe) {
  bind::Table table;
  read(ctx, [&](storage::Statement& statement) {
    const bind::Names names = ctx.state.names(statement.catalog(), "DESCRIBE");
    table = descriptor_of(describe.kind).describe({ctx, statement, names, describe.name, describe.signature});
  });
  return result_of(std::move(table));
}

}  // namespace firn::objects
