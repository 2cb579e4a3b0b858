#include "columns/column_batch.h"

#include <bit>

#include "base/overloaded.h"

namespace firn {

void ColumnCells::add_float(double value) { add_word(std::bit_cast<std::int64_t>(value)); }

void ColumnCells::add_wide(Int128 value) {
  for (std::size_t row = high.size(); row < words.size(); ++row) high.push_back(words[row] < 0 ? -1 : 0);
  nulls.push_back(0);
  words.push_back(static_cast<std::int64_t>(value));
  high.push_back(static_cast<std::int64_t>(value >> 64));
}

void ColumnCells::add(const Value& value) {
  std::visit(Overloaded{[&](std::monostate) { add_null(); }, [&](bool truth) { add_word(truth ? 1 : 0); },
                        [&](Int128 number) { add_integer(number); }, [&](double number) { add_float(number); },
                        [&](const std::string& string) { add_text(string); }},
             value);
}

std::string_view ColumnCells::text(std::size_t row) const {
  return {bytes.data() + (row == 0 ? 0 : words[row - 1]), bytes.data() + words[row]};
}

Value ColumnCells::value(std::size_t row, const Type& type) const {
  if (nulls[row] != 0) return {};
  if (type.kind == TypeKind::Boolean) return words[row] != 0;
  if (type.kind == TypeKind::Float) return std::bit_cast<double>(words[row]);
  if (type.kind == TypeKind::Varchar || type.kind == TypeKind::Binary || type.is_semi_structured()) {
    return std::string(text(row));
  }
  return integer(row);
}

ColumnBatch ColumnBatch::of(const std::vector<Row>& rows, std::size_t width) {
  ColumnBatch batch{std::vector<ColumnCells>(width)};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < width; ++i) batch.columns[i].add(row[i]);
  }
  return batch;
}

std::size_t ColumnBatch::bytes() const {
  std::size_t total = 0;
  for (const ColumnCells& cells : columns) {
    total +=
        cells.nulls.size() + ((cells.words.size() + cells.high.size()) * sizeof(std::int64_t)) + cells.bytes.size();
  }
  return total;
}

void ColumnBatch::append_to(std::vector<Row>& out, const std::vector<Type>& types) const {
  for (std::size_t row = 0; row < rows(); ++row) {
    Row& values = out.emplace_back();
    values.reserve(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) values.push_back(columns[i].value(row, types[i]));
  }
}

void ColumnBatch::clear() {
  for (ColumnCells& cells : columns) {
    cells.nulls.clear();
    cells.words.clear();
    cells.high.clear();
    cells.bytes.clear();
  }
}

}  // namespace firn
