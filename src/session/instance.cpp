#include "session/instance.h"

#include "access/checks.h"
#include "base/forward_clock.h"
#include "execution/statement_context.h"
#include "introspection/meter.h"
#include "introspection/query_log.h"
#include "objects/privileges.h"
#include "storage/transaction.h"

namespace firn::session {
namespace {

storage::StoreOptions store_options(InstanceOptions& options) {
  std::vector<std::filesystem::path> folders;
  for (const auto& [url, folder] : options.mapped_urls) folders.push_back(folder);
  return {std::move(options.directory),
          options.clock ? options.clock : std::make_shared<ForwardClock>(),
          std::move(options.readable_files),
          options.memory_limit_bytes,
          std::move(folders),
          options.optimizations,
          options.engine};
}

void add_default_objects(storage::Store& store, catalog::Catalog& catalog) {
  const auto object = [&](const char* name, ObjectId parent) {
    return catalog::Object{store.new_object_id(), parent, name, kDefaultRole, "", store.now()};
  };
  const catalog::Database database{object(kDefaultDatabase, {})};
  catalog::Warehouse warehouse{object(kDefaultWarehouse, {})};
  warehouse.updated_on = warehouse.created_on;
  // Many scripts make their own of this name.
  warehouse.owner = catalog::kSysAdmin;
  catalog.put(std::move(warehouse));
  for (catalog::AnyObject each :
       std::vector<catalog::AnyObject>{database, catalog::Schema{object(kDefaultSchema, database.id)}}) {
    for (const std::string& privilege : all_privileges(kind_of(each)))
      base_of(each).grants.push_back({privilege, catalog::kSysAdmin, kDefaultRole, store.now()});
    catalog.put(std::move(each));
  }
}

storage::Store& with_defaults(storage::Store& store) {
  const bool is_new = store.is_new();
  if (!store.catalog()->all<catalog::Account>().empty()) return store;
  storage::Transaction(store).run_and_commit({}, [&](storage::Statement& statement) {
    statement.edit_catalog([&](catalog::Catalog& catalog) {
      if (is_new) add_default_objects(store, catalog);
      add_system_roles(store, catalog);
    });
  });
  return store;
}

refresh::ServiceOptions service_options(Instance& instance, const InstanceOptions& options) {
  const auto on_refresh = [&instance, also = options.on_refresh](const refresh::RefreshRecord& record) {
    instance.meter().count(record);
    if (also) also(record);
  };
  const auto on_tidy = [&instance] {
    instance.query_log().flush();
    instance.meter().flush();
  };
  return {options.strict, task_actions(instance), on_refresh, on_tidy};
}

}  // namespace

Instance::Instance(InstanceOptions options)
    : strict_(options.strict),
      mapped_urls_(options.mapped_urls),
      memory_limit_bytes_(options.memory_limit_bytes),
      store_(store_options(options)),
      meter_(std::make_unique<Meter>(store_)),
      query_log_(std::make_unique<QueryLog>(store_)),
      dynamic_tables_(with_defaults(store_), service_options(*this, options)) {
  adopt_user_stages(store_);
  if (options.schedule) start_scheduler();
}

Instance::~Instance() = default;

void Instance::start_scheduler() {
  std::call_once(scheduling_, [this] { dynamic_tables_.start_scheduler(); });
}

}  // namespace firn::session
