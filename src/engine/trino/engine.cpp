#include "engine/trino/engine.h"

#include <fmt/core.h>

#include "base/uuid.h"
#include "engine/trino/lake/lake.h"
#include "engine/trino/maintenance.h"
#include "engine/trino/placement.h"
#include "engine/trino/transaction.h"

namespace firn::engine::trino {
namespace {

constexpr const char* kSource = "firn";

class TrinoEngine final : public Engine {
 public:
  TrinoEngine(std::unique_ptr<Engine> local, const Home& home, const EngineOptions& options)
      : local_(std::move(local)),
        shared_(*local_, home.address, home.schema, options),
        directory_(options.directory),
        client_(shared_.address, kSource, {}) {}

  ~TrinoEngine() override {
    maintenance_.reset();
    try {
      if (directory_.empty()) client_.execute(fmt::format("DROP SCHEMA {} CASCADE", shared_.inventory.schema()));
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

  void check(const plan::PlanRef& plan) const override { check_printable(plan, shared_.local); }

  Lake* lake() override { return &lake_; }

  [[nodiscard]] bool is_at(std::string_view address) const override {
    return address != kEmbedded && Address::parse(address).same_place(shared_.address);
  }

  std::vector<Record> records(std::string_view kind) override { return shared_.local.records(kind); }

  Stamp adopt(const StoredTables& tables) override {
    shared_.local.adopt({});
    const Stamp highest = shared_.inventory.adopt(tables);
    maintenance_.emplace(shared_);
    return highest;
  }

  void checkpoint(const Watch& watch) override { shared_.local.checkpoint(watch); }

  void copy_to(const std::filesystem::path& /*folder*/, const Watch& /*watch*/) override {
    const Address& address = shared_.address;
    const std::string files =
        address.location.empty()
            ? fmt::format("the location that SHOW CREATE SCHEMA {} names in Trino", shared_.inventory.schema())
            : fmt::format("{}/{}/", address.location, shared_.schema);
    throw Error(
        errc::kUnsupported,
        fmt::format("A data directory on Trino cannot be backed up by itself, since its rows are in the lake. Stop "
                    "Firn, then copy:\n"
                    "  1. the directory {}\n  2. every file under {}\n  3. the entries of the schema {} in the Iceberg "
                    "catalog\n"
                    "Restore all three together, to the same places. Firn makes the views of its dynamic tables again.",
                    std::filesystem::absolute(directory_).string(), files, shared_.inventory.schema()));
  }

 private:
  std::unique_ptr<Engine> local_;
  SharedState shared_;
  TrinoLake lake_{shared_};
  std::filesystem::path directory_;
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
  if (!address.schema.empty()) home.schema = address.schema;
  try {
    require_iceberg(client, address);
    client.execute(print_create_schema(address, home.schema, false));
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
