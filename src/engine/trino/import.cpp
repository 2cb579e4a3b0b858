#include "engine/trino/import.h"

#include <fmt/core.h>

#include <limits>

#include "base/join.h"
#include "engine/trino/staging.h"
#include "plan/build.h"

namespace firn::engine::trino {

using namespace plan;

namespace {

/// This record's key is the schema of an import that has not finished, and its body is the URL.
constexpr const char* kImportRecord = "trino_import";

/// Drops whatever an unfinished import has left.
void forget_import(Engine& local, const Watch& watch) {
  std::vector<Record> removals = removals_of_inventory(local);
  for (const Record& record : local.records(kImportRecord)) {
    const Address address = Address::parse(record.body.value_or(""));
    try {
      const Client client(address, "firn", watch);
      // Another directory may have taken the schema's name since.
      const Sql claim = fmt::format(
          "SELECT 1 FROM {}.information_schema.tables WHERE table_schema={} AND table_name IN ({})",
          print_name(address.catalog), print_string(record.key),
          join_text(Claim::names_in(local), ",", [](const auto& entry) { return print_string(entry.second); }));
      if (!client.query(claim, {Type::counter()})->drain().empty())
        client.execute(fmt::format("DROP SCHEMA {}.{} CASCADE", print_name(address.catalog), print_name(record.key)));
    } catch (const Error& error) {
      std::ignore = std::fprintf(stderr, "firn: The schema %s is left behind. %s\n", record.key.c_str(), error.what());
    }
    removals.push_back({kImportRecord, record.key});
  }
  local.begin({})->commit(std::move(removals));
}

/// Returns a plan of all the table's row versions: the id, both stamps, and then the fields.
PlanRef every_version(StorageId table, const Layout& layout) {
  Scan scan{.fields = {kRowIdField, kStampField, kRemovalField},
            .state = TableState{table, {std::numeric_limits<Stamp>::max()}},
            .with_removed = true};
  Columns columns{Column::fresh(Type::counter()), Column::fresh(Type::counter()), Column::fresh(Type::counter())};
  for (const auto& [field, type] : layout) {
    scan.fields.push_back(field);
    columns.push_back(Column::fresh(type));
  }
  return make(std::move(scan), std::move(columns));
}

class Import {
 public:
  Import(SharedState& shared, const Watch& watch) : shared_(shared), watch_(watch), writer_(shared, watch) {}

  void copy(StorageId id, const Layout& layout) {
    Table table;
    for (const auto& [field, type] : layout) table.columns[field] = {field_name(field), type};
    const PlanRef rows = every_version(id, layout);
    for (bool is_done = false; !is_done;) {
      table.name = shared_.inventory.new_name(fmt::format("t{}", raw(id)));
      shared_.inventory.set_table(id, table);
      try {
        until_done([&](const Retry& previous) { return write(id, layout, rows, previous); });
        is_done = true;
      } catch (const Error& error) {
        if (error.code() != errc::kNoRoomForNanoseconds) throw;
        writer_.execute("DROP TABLE IF EXISTS " + shared_.inventory.qualified(table.name));
        table.columns.at(static_cast<FieldId>(std::stoi(error.what()))).has_nanoseconds = true;
      }
    }
    check(id, rows);
    entries_.reshaped.insert(id);
  }

  void commit(const std::vector<Record>& records) { writer_.commit(entries_, records); }

 private:
  std::int64_t write(StorageId id, const Layout& layout, const PlanRef& rows, const Retry& previous) {
    const Target target = shared_.inventory.target(id);
    const Writing writing{target, layout};
    const Columns& columns = rows->columns;
    bool exists = false;
    const auto fill = [&](const Sql& query, const Numbering& /*numbering*/) {
      const Sql versions = fmt::format("SELECT {} AS id,{} AS born,{} AS died{} FROM ({})", print_column(columns[0].id),
                                       print_column(columns[1].id), print_column(columns[2].id),
                                       print_stored_values(writing, last_columns(rows, layout.size())), query);
      return writer_.execute(std::exchange(exists, true) ? print_insert(writing, versions)
                                                         : print_create(target.name, versions));
    };
    Staging staging(shared_, writer_, previous);
    const std::int64_t count = staging.write_local(rows, fill);
    return exists ? count : fill(staging.query_of(empty(columns)), {});
  }

  void check(StorageId id, const PlanRef& rows) {
    using enum AggregateFunction;
    const auto of = [&](AggregateFunction function, std::size_t column) {
      return AggregateCall{function, {ref(rows->columns[column])}, Type::number()};
    };
    const Row here =
        fetch_all(shared_.local, aggregate(rows, {}, {count_rows(), of(Max, 0), of(Sum, 1), of(Sum, 2)}), watch_).at(0);
    const Sql totals =
        "SELECT count(*),max(id),sum(CAST(born AS DECIMAL(38,0))),sum(CAST(died AS DECIMAL(38,0))) FROM " +
        shared_.inventory.target(id).name;
    if (writer_.client().query(totals, std::vector(here.size(), Type::number()))->drain().at(0) != here)
      throw internal_error("The cluster's copy of a table differs from the table.");
    if (!is_null(here[1])) entries_.last_row_id = std::max(entries_.last_row_id, as_int64(here[1]));
  }

  SharedState& shared_;
  const Watch& watch_;
  Writer writer_;
  InventoryChange entries_;
};

}  // namespace

void import_tables(Engine& local, const Address& address, const std::map<StorageId, Layout>& tables,
                   const EngineOptions& options, const std::function<std::vector<Record>(const Home&)>& finish,
                   const Watch& watch) {
  forget_import(local, watch);
  local.checkpoint(watch);
  const Home home = settle_at(address);
  local.begin({})->commit({{kImportRecord, home.schema, address.text}});
  SharedState shared(local, address, home.schema, options);
  std::vector<Record> records = finish(home);
  records.push_back({kImportRecord, home.schema});
  Import import(shared, watch);
  try {
    for (const auto& [id, layout] : tables) import.copy(id, layout);
  } catch (const Error&) {
    forget_import(local, {});
    throw;
  }
  import.commit(records);
}

}  // namespace firn::engine::trino
