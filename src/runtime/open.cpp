#include "runtime/open.h"

#include <fmt/core.h>

#include "engine/trino/engine.h"
#include "engine/trino/import.h"
#include "engine/trino/placement.h"
#include "runtime/runtime.h"

namespace firn::runtime {

using namespace engine;

namespace {

/// This record's key is the schema, and its body is the URL. A directory without one is the embedded engine's.
constexpr const char* kClusterRecord = "cluster";

Error belongs_to(const EngineOptions& options, std::string_view engine) {
  return {
      errc::kResource,
      fmt::format(
          "The data directory '{}' belongs to the engine {}. Leave out --engine, or name a new directory with --data.",
          options.directory.string(), engine)};
}

}  // namespace

void check_address(std::string_view address) {
  if (address != kEmbedded) trino::Address::parse(address);
}

std::unique_ptr<Engine> open_engine(const EngineOptions& options) {
  auto [local, is_blank] = open_embedded(options);
  std::optional<trino::Home> home;
  if (!is_blank) {
    for (const Record& record : local->records(kClusterRecord))
      home = {trino::Address::parse(record.body.value_or("")), record.key};
  }
  if (home && options.address == kEmbedded) throw belongs_to(options, home->address.text);
  if (!options.address.empty() && options.address != kEmbedded && (!home || home->address.text != options.address)) {
    if (!home && !is_blank) throw belongs_to(options, fmt::format("'{}'", kEmbedded));
    const trino::Address address = trino::Address::parse(options.address);
    home = home ? trino::move_to(address, *home) : trino::settle_at(address);
    local->begin({})->commit({{kClusterRecord, home->schema, address.text}});
  }
  return home ? trino::open_cluster(std::move(local), *home, options) : std::move(local);
}

void check_for_cluster(Engine& embedded, const plan::PlanRef& plan) { trino::check_printable(plan, embedded); }

void move_to_cluster(Engine& embedded, const EngineOptions& options, const std::map<StorageId, Layout>& tables,
                     const std::vector<Record>& records, const Watch& watch) {
  const auto finish = [&](const trino::Home& home) {
    std::vector<Record> all = records;
    all.push_back({kClusterRecord, home.schema, home.address.text});
    return all;
  };
  trino::import_tables(embedded, trino::Address::parse(options.address), tables, options, finish, watch);
}

}  // namespace firn::runtime
