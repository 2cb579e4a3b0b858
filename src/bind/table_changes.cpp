#include "bind/table_changes.h"

#include "bind/binder.h"
#include "plan/build.h"

namespace firn::bind {

plan::PlanRef bind_table_changes(const Names& names, Environment& environment, const catalog::Relation& table,
                                 const ReadChanges& read) {
  Binder binder(names, environment);
  const Source rows = visible_rows(binder, table, {});
  const Source shown = protect(binder, table, with_metadata(rows, read(rows.plan)));
  return binder.finish(plan::keep(shown.plan, plan_columns(shown.columns)));
}

}  // namespace firn::bind
