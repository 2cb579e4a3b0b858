#pragma once

#include <filesystem>

#include "execution/account_parameters.h"
#include "refresh/dynamic_tables.h"
#include "storage/store.h"
#include "tasks/job_board.h"
#include "tasks/tasks.h"

namespace firn::connectors {
class Connectors;
}
namespace firn::ingest {
class Pipes;
}  // namespace firn::ingest

namespace firn::execution {

class Activity;
class BuiltIns;
class Executor;

/// The local folder that stands for each cloud URL. Its path is canonical.
using MappedUrls = std::map<std::string, std::filesystem::path>;

/// The parts of a running Firn that statements may use. All sessions share them, and each is safe on any thread.
struct Services {
  storage::Store& store;
  refresh::DynamicTables& dynamic_tables;
  tasks::Tasks& tasks;
  tasks::JobBoard& jobs;
  connectors::Connectors& connectors;
  ingest::Pipes& pipes;
  Activity& activity;
  AccountParameters& account_parameters;
  const BuiltIns& built_ins;
  const Executor& executor;
  bool strict = false;
  MappedUrls mapped_urls;
  std::int64_t memory_limit_bytes = 0;
};

}  // namespace firn::execution
