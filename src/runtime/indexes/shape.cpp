#include "runtime/indexes/shape.h"

#include <algorithm>

#include "plan/build.h"
#include "runtime/indexes/sort_keys.h"
#include "runtime/operators/casts.h"
#include "runtime/operators/evaluate.h"

namespace firn::runtime {
namespace {

/// Evaluates the terms of a key on an index's rows.
class Terms {
 public:
  Terms(const IndexShape& shape, const RowBlock& rows) : rows_(rows.rows, shape.fields.size()) {
    auto column = rows.columns.begin();
    for (const auto& [field, type] : shape.fields) rows_.add(key_column(field, type).id, *column++);
  }

  std::vector<ColumnVectorRef> to_equate(const plan::Exprs& terms) {
    std::vector<ColumnVectorRef> values;
    for (const plan::ExprRef& term : terms) values.push_back(comparable(evaluate(term, rows_, workspace_), term->type));
    return values;
  }
  Rows passing(const plan::Exprs& tests) { return rows_where(plan::all_of(tests), rows_, workspace_); }
  ColumnVectorRef to_sort(const plan::ExprRef& term) {
    return sortable(evaluate(term, rows_, workspace_), term->type, workspace_.arena);
  }

 private:
  RowSet rows_;
  Workspace workspace_;
};

}  // namespace

IndexShape IndexShape::of(const plan::Plan& scan, IndexKey key) {
  IndexShape shape{.name = key.name()};
  shape.key = std::move(key);
  const std::vector<FieldId>& fields = std::get<plan::Scan>(scan.node).fields;
  for (std::size_t i = 0; i < fields.size(); ++i) shape.fields.emplace(fields[i], scan.columns[i].type);
  return shape;
}

bool IndexShape::covers(const IndexShape& wanted) const {
  return std::ranges::all_of(wanted.fields, [&](const auto& field) {
    const auto own = fields.find(field.first);
    return own != fields.end() && own->second.kind == field.second.kind &&
           (field.second.kind != TypeKind::Number || own->second.scale == field.second.scale);
  });
}

std::size_t IndexShape::column_of(FieldId field) const {
  return static_cast<std::size_t>(std::distance(fields.begin(), fields.find(field)));
}

std::vector<Type> IndexShape::types() const {
  std::vector<Type> all;
  all.reserve(fields.size());
  for (const auto& [field, type] : fields) all.push_back(type);
  if (key.is_ordered) all.push_back(Type::binary());
  return all;
}

plan::PlanRef IndexShape::scan(const plan::TableState& state, std::optional<plan::Snapshot> except) const {
  plan::Scan node{.state = state, .except = std::move(except)};
  plan::Columns columns;
  for (const auto& [field, type] : fields) {
    node.fields.push_back(field);
    columns.push_back(plan::Column::fresh(type));
  }
  return plan::make(std::move(node), std::move(columns));
}

RowBlock IndexShape::admitted(const RowBlock& rows) const {
  return key.filters.empty() || rows.rows == 0 ? rows : gather(rows, Terms(*this, rows).passing(key.filters));
}

Words IndexShape::words_of(const RowBlock& rows) const {
  return key.is_ordered ? Words(rows.rows, 0) : key_words(Terms(*this, rows).to_equate(key.equal), rows.rows);
}

RowBlock IndexShape::with_sort_keys(RowBlock rows, StringArena& arena) const {
  if (!key.is_ordered || rows.columns.size() > fields.size()) return rows;
  Terms terms(*this, rows);
  const std::vector<ColumnVectorRef> equal = terms.to_equate(key.equal);
  std::vector<ColumnVectorRef> order;
  order.reserve(key.order.size());
  for (const IndexKey::SortTerm& term : key.order) order.push_back(terms.to_sort(term.value));
  const ColumnVectorRef ends = key.interval_end ? terms.to_sort(key.interval_end) : nullptr;
  Strings keys(rows.rows);
  std::string bytes;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    bytes.clear();
    for (const ColumnVectorRef& values : equal) append_term(bytes, *values, row);
    if (ends) {
      const bool is_empty = ends->is_null(row) || order[0]->is_null(row);
      bytes += static_cast<char>(is_empty ? kNoInterval : length_class(order[0]->integer(row), ends->integer(row)));
    }
    for (std::size_t i = 0; i < order.size(); ++i)
      append_term(bytes, *order[i], row, key.order[i].descending, key.order[i].nulls_first);
    keys[row] = arena.keep(StringRef::of(bytes));
  }
  rows.columns.push_back(share({std::move(keys)}));
  return rows;
}

}  // namespace firn::runtime
