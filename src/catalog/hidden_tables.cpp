#include "catalog/hidden_tables.h"

namespace firn::catalog {

const Relation* hidden_table_of(const Catalog& catalog, const Object& host) {
  return catalog.find<Relation>(host.id, host.name, host.session);
}

Relation new_hidden_table(const Object& host, ObjectId id, Instant now, Relation::Payload payload) {
  Relation table{{id, host.parent, host.name, host.owner, "", now, host.session}, std::move(payload)};
  table.host = host.id;
  table.change_tracking = true;
  return table;
}

void follow_hosts(Catalog& catalog) {
  for (const Relation* table : catalog.all<Relation>()) {
    if (!table->is_hidden()) continue;
    const auto found = catalog.objects().find(table->host);
    if (found == catalog.objects().end()) {
      catalog.erase(table->id);
      continue;
    }
    const Object& host = base_of(*found->second);
    if (host.parent == table->parent && host.name == table->name && host.owner == table->owner) continue;
    Relation moved = *table;
    moved.parent = host.parent;
    moved.name = host.name;
    moved.owner = host.owner;
    catalog.put(std::move(moved));
  }
}

}  // namespace firn::catalog
