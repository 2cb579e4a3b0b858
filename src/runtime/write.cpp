#include "runtime/write.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "base/overloaded.h"
#include "columns/id_set.h"
#include "runtime/operators/vector_operations.h"

namespace firn::runtime {
namespace {

/// About what a column costs beyond its values.
constexpr std::size_t kBytesOfColumn = 128;

/// Returns the scan's columns of a write's removed or added rows.
RowBlock columns_for(const Write& write, bool is_removed, const plan::Scan& scan, const plan::Columns& columns) {
  const RowBlock& source = is_removed ? write.removed : write.added;
  const std::size_t first_field = source.columns.size() - write.layout.size();
  RowBlock block{source.rows};
  block.columns.reserve(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const FieldId field = scan.fields[i];
    const auto stored = std::ranges::find(write.layout, field, &engine::StoredField::id);
    if (stored != write.layout.end()) {
      block.columns.push_back(source.columns[first_field + static_cast<std::size_t>(stored - write.layout.begin())]);
    } else if (field == kRowIdField) {
      block.columns.push_back(source.columns[0]);
    } else if (field == plan::kStampField) {
      block.columns.push_back(is_removed ? source.columns[1]
                                         : repeated(Int128{write.stamp}, Type::counter(), source.rows));
    } else {
      block.columns.push_back(repeated({}, columns[i].type, source.rows));
    }
  }
  return block;
}

RowBlock only(const Rows& rows, RowBlock block) {
  return rows.size() == block.rows ? std::move(block) : gather(block, rows);
}

Rows rows_not_in(const IdSet& set, const Words& ids) {
  IdSet::Reader reader(set);
  Rows rows;
  for (std::uint32_t row = 0; row < ids.size(); ++row) {
    if (!reader.contains(ids[row])) rows.push_back(row);
  }
  return rows;
}

/// Adds the versions that were written within the scan's snapshot and outside `except`, newest first.
void add_written(std::span<const WriteRef> writes, const plan::Scan& scan, const plan::Columns& columns,
                 std::vector<RowBlock>& parts) {
  const plan::Snapshot& snapshot = scan.state.value().snapshot;
  IdSet removed_later;
  for (const WriteRef& write : std::views::reverse(writes)) {
    if (!snapshot.contains(write->stamp) || (scan.except && scan.except->contains(write->stamp))) continue;
    if (write->added.rows > 0 && (!scan.written_in || scan.written_in->contains(write->stamp))) {
      RowBlock block = columns_for(*write, false, scan, columns);
      parts.push_back(removed_later.is_empty()
                          ? std::move(block)
                          : only(rows_not_in(removed_later, write->added.columns[0]->words()), std::move(block)));
    }
    if (!scan.with_removed && write->newest_removed >= writes.front()->stamp)
      removed_later.insert(write->removed.columns[0]->words());
  }
}

/// Adds the versions that the scan's snapshot still has, and that `except` has seen removed.
void add_removed(std::span<const WriteRef> writes, const plan::Scan& scan, const plan::Columns& columns,
                 std::vector<RowBlock>& parts) {
  if (scan.written_in) throw internal_error("A scan has both `except` and `written_in`.");
  const plan::Snapshot& snapshot = scan.state.value().snapshot;
  for (const WriteRef& write : writes) {
    if (write->removed.rows == 0 || snapshot.contains(write->stamp) || !scan.except.value().contains(write->stamp))
      continue;
    RowBlock block = columns_for(*write, true, scan, columns);
    parts.push_back(write->newest_removed <= snapshot.complete_through()
                        ? std::move(block)
                        : only(rows_written_in(snapshot, write->removed.columns[1]->words()), std::move(block)));
  }
}

}  // namespace

Write::Write(StorageId storage, Stamp own_stamp, engine::Layout fields, RowBlock removed_rows, RowBlock added_rows)
    : table(storage),
      stamp(own_stamp),
      layout(std::move(fields)),
      removed(std::move(removed_rows)),
      added(std::move(added_rows)) {
  own(removed);
  own(added);
  if (removed.rows > 0) newest_removed = std::ranges::max(removed.columns[1]->words());
  bytes += sizeof(Write) + strings_.reserved_bytes();
}

void Write::own(RowBlock& block) {
  if (block.rows == 0) block.columns.clear();
  auto field = layout.rbegin();
  for (ColumnVectorRef& column : std::views::reverse(block.columns)) {
    const auto* texts = std::get_if<Strings>(&column->values);
    if (field != layout.rend() && (field++)->type.kind == TypeKind::Float) {
      ColumnVector copy = *column;
      copy.clear_negative_zeros();
      column = share(std::move(copy));
    } else if (texts != nullptr && !std::ranges::all_of(*texts, &StringRef::is_inline)) {
      ColumnVector copy{Strings()};
      copy.append(*column, &strings_);
      column = share(std::move(copy));
    }
    bytes += column->bytes() + kBytesOfColumn;
  }
}

StorageId table_of(const Entry& entry) {
  return std::visit(
      Overloaded{[](const WriteRef& write) { return write->table; }, [](const auto& other) { return other.table; }},
      entry);
}

Rows rows_written_in(const plan::Snapshot& snapshot, const Words& stamps) {
  Rows rows(stamps.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < stamps.size(); ++row) {
    rows[count] = row;
    count += snapshot.contains(stamps[row]) ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

RowBlock versions_in(std::span<const WriteRef> writes, const plan::Scan& scan, const plan::Columns& columns) {
  std::vector<RowBlock> parts;
  add_written(writes, scan, columns, parts);
  std::ranges::reverse(parts);
  if (scan.except && !scan.with_removed) add_removed(writes, scan, columns, parts);
  if (parts.size() == 1) return std::move(parts.front());
  std::vector<Type> types;
  for (const plan::Column& column : columns) types.push_back(column.type);
  return concatenated(parts, types);
}

}  // namespace firn::runtime
