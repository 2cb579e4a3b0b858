#include "engine/trino/engine.h"

#include <fmt/core.h>

#include "base/uuid.h"
#include "engine/trino/maintenance.h"
#include "engine/trino/placement.h"
#include "engine/trino/transaction.h"

namespace firn::engine::trino {
namespace {

constexpr const char* kSource = "firn";

class TrinoEngine final : public Engine {
 public:
  TrinoEngine(std::unique_ptr<Engine> local, const Home& home, const EngineOptions& options)
      : shared_(std::move(local), home.address, home.schema, options.counters),
        keeps_nothing_(options.directory.empty()),
        client_(shared_.address, kSource, {}) {}

  ~TrinoEngine() override {
    maintenance_.reset();
    try {
      if (keeps_nothing_) client_.execute(fmt::format("DROP SCHEMA {} CASCADE", shared_.inventory.schema()));
    } catch (const std::exception& error) {
      std::ignore = std::fprintf(stderr, "firn: The schema %s is left behind. %s\n", shared_.inventory.schema().c_str(),
                                 error.what());
    }
  }
  TrinoEngine(const TrinoEngine&) = delete;
  TrinoEngine& operator=(const TrinoEngine&) = delete;

  std::unique_ptr<Transaction> begin(const Watch& watch, const Retry& previous) override {
    return begin_transaction(shared_, watch, previous);
  }

  void check(const plan::PlanRef& plan) const override { check_printable(plan, *shared_.local); }

  [[nodiscard]] std::optional<Exposure> expose(const plan::TableState& state) const override {
    const Target table = shared_.inventory.target(state.storage);
    Exposure exposure{table.name, {}, print_visibility({.state = state}, table.void_stamps)};
    for (const auto& [field, column] : table.columns) exposure.columns[field] = column.name;
    return exposure;
  }

  std::optional<FileTotals> files_of(StorageId table) override {
    const Sql files = shared_.inventory.qualified(shared_.inventory.table(table).name + "$files");
    const Row totals = client_.query(print_file_totals(files), {Type::counter(), Type::counter()})->drain().at(0);
    return FileTotals{as_int64(totals.at(0)), as_int64(totals.at(1))};
  }

  [[nodiscard]] bool is_at(std::string_view address) const override {
    return address != kEmbedded && Address::parse(address).same_place(shared_.address);
  }

  std::vector<Record> records(std::string_view kind) override { return shared_.local->records(kind); }

  Stamp adopt(const StoredTables& tables) override {
    shared_.local->adopt({});
    const Stamp highest = shared_.inventory.adopt(tables);
    maintenance_.emplace(shared_);
    return highest;
  }

  void checkpoint(const Watch& watch) override { shared_.local->checkpoint(watch); }

  void copy_to(const std::filesystem::path& /*folder*/, const Watch& /*watch*/) override {
    throw Error(
        errc::kUnsupported,
        "A data directory on Trino cannot be backed up by itself, since its rows are on the cluster. Stop Firn, then "
        "copy the directory and the Iceberg schema together.");
  }

 private:
  SharedState shared_;
  bool keeps_nothing_;
  Client client_;
  std::optional<Maintenance> maintenance_;
};

void require_iceberg(const Client& client, const Address& address) {
  const Sql find =
      "SELECT connector_name FROM system.metadata.catalogs WHERE catalog_name=" + print_string(address.catalog);
  for (const Row& row : client.query(find, {Type::varchar()})->drain()) {
    const auto* connector = std::get_if<std::string>(&row.front());
    if (connector == nullptr || *connector == "iceberg") continue;
    throw Error(errc::kResource,
                fmt::format("The Trino cluster at {} has no Iceberg catalog '{}'. Its connector is '{}'.",
                            address.authority(), address.catalog, *connector));
  }
}

}  // namespace

Home settle_at(const Address& address) {
  const Client client(address, kSource, {});
  const std::string name = random_uuid();
  Home home{address, "firn_" + name.substr(name.rfind('-') + 1)};
  const Sql location = address.location.empty()
                           ? ""
                           : fmt::format(" WITH (location={})", print_string(address.location + '/' + home.schema));
  try {
    require_iceberg(client, address);
    client.execute(
        fmt::format("CREATE SCHEMA {}.{}{}", print_name(address.catalog), print_name(home.schema), location));
  } catch (const Failure& failure) {
    const std::string what = failure.name == "CATALOG_NOT_FOUND" || failure.name == "NOT_FOUND"
                                 ? fmt::format("has no Iceberg catalog '{}'", address.catalog)
                                 : "did not create Firn's schema";
    throw Error(errc::kResource,
                fmt::format("The Trino cluster at {} {}. Trino says: {}", address.authority(), what, failure.cause));
  }
  client.execute(fmt::format("CREATE TABLE {}.{}.{} (unused BOOLEAN)", print_name(address.catalog),
                             print_name(home.schema), Claim::kFirstName));
  return home;
}

Home move_to(const Address& address, const Home& old) {
  const Sql find = fmt::format("SELECT schema_name FROM {}.information_schema.schemata WHERE schema_name={}",
                               print_name(address.catalog), print_string(old.schema));
  if (!address.same_place(old.address) &&
      Client(address, kSource, {}).query(find, {Type::varchar()})->drain().empty()) {
    throw Error(errc::kResource,
                fmt::format("The data directory has its tables in the schema {} at {}, and {} has no such schema.",
                            old.schema, old.address.text, address.text));
  }
  return {address, old.schema};
}

std::unique_ptr<Engine> open_cluster(std::unique_ptr<Engine> local, const Home& home, const EngineOptions& options) {
  return std::make_unique<TrinoEngine>(std::move(local), home, options);
}

}  // namespace firn::engine::trino
