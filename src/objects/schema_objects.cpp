#include "objects/schema_objects.h"

#include "access/checks.h"

namespace firn::session {

catalog::Object new_in_schema(const Run& run, const catalog::Catalog& catalog, const sql::Create& create) {
  const bind::Names names = run.state.names(catalog, fmt::format("CREATE {}", sql::keyword_of(create.kind)));
  catalog::Object object = new_object(run, create.name.last(), names.schema_for(create.name).id);
  if (create.temporary) object.session = run.state.id;
  give_first_grants(run, catalog, create, object);
  return object;
}

Cells object_cells(const catalog::Object& object) {
  return {{"created_on", object.created_on},
          {"name", object.name},
          {"owner", object.owner},
          {"comment", object.comment},
          {"owner_role_type", "ROLE"}};
}

Cells object_cells(const catalog::Catalog& catalog, const catalog::Object& object) {
  Cells cells = object_cells(object);
  cells.emplace_back("database_name", catalog.database_of(object).name);
  cells.emplace_back("schema_name", catalog.schema_of(object).name);
  return cells;
}

}  // namespace firn::session
