#pragma once

#include "execution/statement_context.h"

// DESCRIBE, which leaves the rows to the kind's descriptor.
namespace firn::objects {

/// What a descriptor's `describe` function is given.
struct DescribeRequest {
  const execution::StatementContext& ctx;
  storage::Statement& statement;
  const bind::Names& names;
  const sql::Name& name;
  const sql::Signature& signature;
};

execution::Result execute(const execution::StatementContext& ctx, const sql::Describe& describe);

}  // namespace firn::objects
