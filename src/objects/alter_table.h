// Changes to a relation's columns and keys.
#pragma once

#include "objects/relations.h"

namespace firn::objects {

execution::Result reshape_relation(const execution::StatementContext& ctx, ObjectId relation,
                                   const std::vector<sql::TableChange>& changes);
/// CREATE OR ALTER TABLE, where `old` exists.
execution::Result redefine_table(const execution::StatementContext& ctx, const catalog::Relation& old,
                                 const sql::Create& create, ApplyOption apply);

}  // namespace firn::objects
