// The views through which other programs read dynamic tables by name.

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/hash.h"
#include "base/join.h"
#include "base/strings.h"
#include "engine/trino/lake/lake.h"
#include "engine/trino/lake/lake_columns.h"
#include "engine/trino/printer.h"

namespace firn::engine::trino {
namespace {

/// Trino's names have no case, and its catalogs take few characters. So a name that would lose something gets a hash
/// after three underscores, which no plain name has.
std::string lake_name(const std::string& name) {
  constexpr std::size_t kLongest = 60;
  std::string plain = ascii_lower(name);
  if (name.size() <= kLongest && RE2::FullMatch(name, "[A-Z0-9]+(_[A-Z0-9]+)*")) return plain;
  for (char& c : plain) c = is_ascii_letter(c) || (c >= '0' && c <= '9') ? c : '_';
  return fmt::format("{}___{:08x}", plain.substr(0, kLongest), stable_hash(name) & 0xFFFFFFFFU);
}

}  // namespace

std::string TrinoLake::view_schema(const PublicName& name) const {
  return fmt::format("{}__{}__{}", shared_.schema, lake_name(name.database), lake_name(name.schema));
}

std::string TrinoLake::view_name(const PublicName& name) const {
  return fmt::format("{}.{}.{}", print_name(shared_.address.catalog), print_name(view_schema(name)),
                     print_name(lake_name(name.table)));
}

void TrinoLake::publish(const PublicName& name, const plan::PlanRef& rows, const std::vector<std::string>& columns,
                        const Watch& watch) {
  shared_.claim.require(watch);
  std::vector<Sql> items;
  std::set<std::string> taken;
  for (const plan::Column& column : rows->columns) {
    const std::string& own = columns.at(items.size());
    const std::string title =
        taken.insert(ascii_lower(own)).second ? own : fmt::format("{}___{}", own, items.size() + 1);
    items.push_back(fmt::format("{} AS {}", print_for_readers(column), print_name(title)));
  }
  const Sql select = print_plan(rows, rows->columns, {}, [&](const plan::Scan& scan, const plan::Columns& read) {
    return print_scan(scan, read, shared_.inventory.target(scan.state.value().storage));
  });
  const Sql create =
      fmt::format("CREATE OR REPLACE VIEW {} AS SELECT {} FROM ({})", view_name(name), join_text(items, ","), select);
  const Client cluster = client(watch);
  try {
    cluster.execute(create);
  } catch (const Failure& failure) {
    // Catalogs differ in how they say that a schema is missing.
    if (failure.name == "NOT_SUPPORTED") throw;
    cluster.execute(print_create_schema(shared_.address, view_schema(name), true));
    cluster.execute(create);
  }
}

void TrinoLake::withdraw(const PublicName& name, const Watch& watch) {
  shared_.claim.require(watch);
  const Client cluster = client(watch);
  cluster.execute("DROP VIEW IF EXISTS " + view_name(name));
  try {
    cluster.execute(
        fmt::format("DROP SCHEMA IF EXISTS {}.{}", print_name(shared_.address.catalog), print_name(view_schema(name))));
  } catch (const Failure& failure) {
    if (failure.name != "SCHEMA_NOT_EMPTY") throw;
  }
}

}  // namespace firn::engine::trino
