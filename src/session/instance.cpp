#include "session/instance.h"

#include "access/user_stages.h"
#include "base/forward_clock.h"
#include "introspection/logs/meter.h"
#include "introspection/logs/query_log.h"
#include "objects/account.h"
#include "objects/grants/privileges.h"
#include "session/task_sessions.h"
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

/// Creates the account from a constructor's initializer list, after the store opens and before the scheduler does.
storage::Store& with_account(storage::Store& store) {
  objects::create_account_if_missing(store);
  return store;
}

}  // namespace

Instance::Instance(InstanceOptions options)
    : store_(store_options(options)),
      jobs_(options.on_notice),
      tasks_(with_account(store_), jobs_, task_actions(*this)),
      pipes_(services_),
      dynamic_tables_(store_, background_,
                      {.strict = options.strict,
                       .on_refresh =
                           [this, also = options.on_refresh](const refresh::RefreshRecord& record) {
                             usage_.meter.count(record);
                             if (also) also(record);
                           },
                       .on_clock_moved = [this] { housekeeper_.tidy(); },
                       .on_notice = options.on_notice}),
      connectors_(store_, jobs_, options.memory_limit_bytes),
      services_{store_,
                dynamic_tables_,
                tasks_,
                jobs_,
                connectors_,
                pipes_,
                activity_,
                account_parameters_,
                built_ins_,
                dispatcher_,
                options.strict,
                options.mapped_urls,
                options.memory_limit_bytes},
      publisher_(store_.engine().lake() != nullptr ? std::make_unique<Publisher>(store_, options.on_notice) : nullptr) {
  access::adopt_user_stages(store_);
  if (options.schedule) start_scheduler();
}

Instance::~Instance() {
  connectors_.stop();
  housekeeper_.stop();
  dynamic_tables_.stop();
  if (dynamic_tables_.has_scheduler()) publish({});
  housekeeper_.tidy();
}

void Instance::start_scheduler() {
  std::call_once(scheduling_, [this] {
    dynamic_tables_.start_scheduler();
    connectors_.start();
    if (publisher_) publisher_->start();
  });
}

}  // namespace firn::session
