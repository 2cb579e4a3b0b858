#pragma once

#include "bind/binder.h"

// What only the statement of REFRESH USING can read: SELF, and CHANGES without time bounds.
namespace firn::bind {

struct CustomSources {
  /// The dynamic table, under the name SELF.
  catalog::Relation self;
  ChangeReader read_changes;
  /// These are filled in as the statement is bound, and mean the same as in BoundDefinition.
  std::set<ObjectId> consumed, append_only;
};

inline constexpr const char* kSelf = "SELF";

bool names_self(const sql::Name& name);
Source bind_self(Binder& binder, const sql::NamedTable& table);
/// Binds the changes of a table or view since the last refresh.
Source bind_refresh_changes(Binder& binder, const catalog::Relation& relation, const sql::NamedTable& table);
/// Binds the statement of REFRESH USING, as BoundDefinition::plan has it. The binder's place must have CustomSources.
plan::PlanRef bind_refresh_statement(Binder& binder, BoundDefinition::Write& write);

}  // namespace firn::bind
