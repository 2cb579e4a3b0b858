#include "columns/column_batch.h"

#include <istream>
#include <ostream>
#include <string>

namespace firn {
namespace {

template <class Items>
std::streamsize bytes_in(const Items& items) {
  return static_cast<std::streamsize>(items.size() * sizeof(typename Items::value_type));
}

template <class Items>
void write_items(std::ostream& file, const Items& items) {
  const std::size_t count = items.size();
  file.write(reinterpret_cast<const char*>(&count), sizeof count);
  file.write(reinterpret_cast<const char*>(items.data()), bytes_in(items));
}

template <class Items>
void read_items(std::istream& file, Items& items) {
  std::size_t count = 0;
  file.read(reinterpret_cast<char*>(&count), sizeof count);
  items.resize(file ? count : 0);
  file.read(reinterpret_cast<char*>(items.data()), bytes_in(items));
}

/// The addresses in the strings mean nothing in a file, so the long strings' bytes follow, end to end.
void write_long_strings(std::ostream& file, const Strings& strings) {
  std::string bytes;
  for (const StringRef& text : strings) {
    if (!text.is_inline()) bytes += text.view();
  }
  file.write(bytes.data(), bytes_in(bytes));
}

void read_long_strings(std::istream& file, Strings& strings, StringArena& arena) {
  std::size_t size = 0;
  for (const StringRef& text : strings) size += text.is_inline() ? 0 : text.size;
  if (size == 0) return;
  char* next = arena.allocate(size);
  file.read(next, static_cast<std::streamsize>(size));
  for (StringRef& text : strings) {
    if (text.is_inline()) continue;
    text = StringRef::of({next, text.size});
    next += text.size;
  }
}

constexpr char kWords = 'n';
constexpr char kWideWords = 'w';
constexpr char kStrings = 's';

}  // namespace

ColumnBatch ColumnBatch::of(const std::vector<Row>& rows, std::size_t width) {
  ColumnBatch batch{std::vector<ColumnVector>(width)};
  for (const Row& row : rows) batch.add(row);
  return batch;
}

std::size_t ColumnBatch::bytes() const {
  std::size_t total = strings.used_bytes();
  for (const ColumnVector& column : columns) total += column.bytes();
  return total;
}

void ColumnBatch::add(const Row& row) {
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i].add(row[i], strings);
}

void ColumnBatch::append_to(std::vector<Row>& out, const std::vector<Type>& types) const {
  const std::size_t count = rows();
  for (std::size_t row = 0; row < count; ++row) {
    Row& values = out.emplace_back();
    values.reserve(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) values.push_back(columns[i].value(row, types[i]));
  }
}

void ColumnBatch::clear() {
  for (ColumnVector& column : columns) column.clear();
  strings = {};
}

void ColumnBatch::write(std::ostream& file) const {
  for (const ColumnVector& column : columns) {
    const auto* texts = std::get_if<Strings>(&column.values);
    const char integers = column.is_wide() ? kWideWords : kWords;
    file.put(texts != nullptr ? kStrings : integers);
    write_items(file, column.nulls);
    std::visit([&](const auto& all) { write_items(file, all); }, column.values);
    if (texts != nullptr) write_long_strings(file, *texts);
  }
}

ColumnBatch ColumnBatch::read(std::istream& file, std::size_t width) {
  ColumnBatch batch{std::vector<ColumnVector>(width)};
  for (ColumnVector& column : batch.columns) {
    const int form = file.get();
    if (form == kWideWords) column.values = WideWords();
    if (form == kStrings) column.values = Strings();
    read_items(file, column.nulls);
    std::visit([&](auto& all) { read_items(file, all); }, column.values);
    if (form == kStrings && file) read_long_strings(file, std::get<Strings>(column.values), batch.strings);
  }
  return batch;
}

}  // namespace firn
