#include "engine/trino/lake/lake.h"

#include "base/strings.h"
#include "net/http_client.h"

namespace firn::engine::trino {

Exposure TrinoLake::expose(const plan::TableState& state) const {
  const Target table = shared_.inventory.target(state.storage);
  Exposure exposure{table.name, {}, print_visibility({.state = state}, table.void_stamps)};
  for (const auto& [field, column] : table.columns) exposure.columns[field] = column.name;
  return exposure;
}

FileTotals TrinoLake::files_of(StorageId table, const Watch& watch) {
  const Sql files = shared_.inventory.qualified(shared_.inventory.table(table).name + "$files");
  const Row totals = client(watch).query(print_file_totals(files), {Type::counter(), Type::counter()})->drain().at(0);
  return {as_int64(totals.at(0)), as_int64(totals.at(1))};
}

bool TrinoLake::reads_buckets_of(const std::string& endpoint) const {
  const auto place = [](const std::string& text) {
    const std::optional<net::Url> url = net::Url::parse(text);
    return url ? ascii_lower(url->host) + ':' + url->port + url->target.substr(0, url->target.find_last_not_of('/') + 1)
               : "";
  };
  return shared_.address.takes_files() && place(endpoint) == place(shared_.address.s3_endpoint);
}

}  // namespace firn::engine::trino
