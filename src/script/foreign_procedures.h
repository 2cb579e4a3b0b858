// Runs a procedure in Python or JavaScript, and the statements that its worker asks for.
//
//   To the worker, first    {"arguments": [cell], "session": id}
//   From the worker         {"sql": text, "binds": [[type, cell]], "describe": flag, "texts": flag}
//   To the worker           {"id", "rows", "count", "counts", "columns": [{"name", "type", "nullable", "cells",
//   "texts"}]}
//                           or {"message", "code", "state"}
//   From the worker, last   {"result": cell} or {"query": id}
#pragma once

#include "script/interpreter.h"

namespace firn::script {

Returned run_foreign(const execution::StatementContext& ctx, const std::string& name, const catalog::Overload& overload,
                     const std::vector<execution::Variable>& arguments);

}  // namespace firn::script
