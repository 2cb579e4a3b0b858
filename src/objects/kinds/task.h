// Tasks as objects. tasks/ runs them.
#pragma once

#include "execution/listing.h"
#include "execution/statement_context.h"

namespace firn::objects {

void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog,
               const sql::ExecuteTask& statement);
execution::Result execute(const execution::StatementContext& ctx, const sql::ExecuteTask& statement);
/// Resumes a task and all that follow it, as SYSTEM$TASK_DEPENDENTS_ENABLE does.
void resume_task_graph(const execution::SessionState& state, const sql::Name& name);
/// Throws unless the task's owner has the privileges to run it.
void require_execution(const catalog::Catalog& catalog, const catalog::Task& task);
/// Does the same for a task or an alert that runs in this warehouse, or without one in the default warehouse.
void require_owner_to_execute(const catalog::Catalog& catalog, const catalog::Object& job, sql::ObjectKind kind,
                              const std::string& warehouse);
/// Returns the CONFIG of a task or an alert as canonical JSON. Throws unless it is an object.
std::string checked_config(const sql::Option& option);

/// Returns the cells of SHOW TASKS that are particular to tasks.
execution::Cells task_cells(const catalog::Catalog& catalog, const catalog::Task& task);

}  // namespace firn::objects
