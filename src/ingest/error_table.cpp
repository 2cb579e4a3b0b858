#include "ingest/error_table.h"

#include <fmt/format.h>

#include <vector>

#include "base/strings.h"
#include "catalog/hidden_tables.h"
#include "execution/statements/dml.h"
#include "plan/build.h"

namespace firn::ingest {
namespace {

/// A character takes at least a byte, so a text that is cut to this many bytes fits a VARCHAR.
constexpr std::size_t kMostKeptBytes = std::size_t{16} << 20U;

plan::ExprRef valid_text(std::string_view bytes) {
  return plan::literal(utf8::encode(utf8::decode(bytes.substr(0, kMostKeptBytes))), Type::varchar());
}

}  // namespace

void create_error_table(storage::Store& store, storage::Statement& statement, const catalog::Object& host) {
  catalog::Relation table = new_hidden_table(host, store.new_object_id(), statement.now(), catalog::Table{});
  table.fields = {{FieldId{1}, "TIMESTAMP", Type::timestamp_ltz()},
                  {FieldId{2}, "ERROR_CODE", Type::number()},
                  {FieldId{3}, "ERROR_MESSAGE", Type::varchar()},
                  {FieldId{4}, "ERROR_METADATA", Type::variant()},
                  {FieldId{5}, "ERROR_DATA", Type::varchar()}};
  statement.replace(table, execution::no_rows(table));
  statement.edit_catalog([table](catalog::Catalog& catalog) { catalog.put(table); });
}

void lock_error_table(storage::Store& store, storage::Transaction& transaction, const catalog::Object& host,
                      const Watch& watch) {
  const catalog::CatalogRef catalog = store.catalog();
  if (const catalog::Relation* table = hidden_table_of(*catalog, host))
    transaction.lock(table->id, storage::LockMode::Append, store.clock().longest_lock_wait(), watch);
}

void record_rejected(storage::Statement& statement, const catalog::Object& host, std::span<const Rejected> rows) {
  if (rows.empty()) return;
  const catalog::Relation* table = hidden_table_of(statement.catalog(), host);
  if (table == nullptr) throw Error(errc::kNoSuchObject, fmt::format("'{}' has been dropped.", host.name));
  std::vector<plan::Exprs> values;
  values.reserve(rows.size());
  for (const Rejected& row : rows) {
    values.push_back({plan::timestamp(statement.now()), plan::literal(Int128{row.code.number}, Type::number()),
                      valid_text(row.reason),
                      plan::literal(utf8::encode(utf8::decode(json::object(row.origin))), Type::variant()),
                      row.data ? valid_text(*row.data) : plan::null_of(Type::varchar())});
  }
  statement.append(*table, plan::values(std::move(values), execution::no_rows(*table)->columns));
}

}  // namespace firn::ingest
