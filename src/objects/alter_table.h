// Changes to a relation's columns and keys.
#pragma once

#include "objects/relations.h"

namespace firn::objects {

execution::Result reshape_relation(const execution::StatementContext& ctx, ObjectId relation,
                                   const std::vector<sql::TableChange>& changes);
/// Runs CREATE OR ALTER TABLE on the existing table `old`.
execution::Result redefine_table(const execution::StatementContext& ctx, const catalog::Relation& old,
                                 const sql::Create& create, ApplyOption apply);

}  // namespace firn::objects
