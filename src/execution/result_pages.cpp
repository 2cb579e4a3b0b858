#include "execution/result_pages.h"

#include <fstream>

#include "base/error.h"
#include "execution/result.h"

namespace firn::execution {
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

}  // namespace

void ResultPages::add(const ColumnBatch& batch) {
  std::ofstream file(file_.path(), std::ios::binary | std::ios::app);
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    const ColumnCells& cells = batch.columns[i];
    write_items(file, cells.nulls);
    write_items(file, cells.words);
    write_items(file, cells.high);
    write_items(file, cells.bytes);
    if (cells.is_wide()) wide_[i] = true;
  }
  if (!file.flush()) throw Error(errc::kResource, "Cannot store the statement's rows. The disk may be full.");
  pages_.push_back({batch.rows(), bytes(), static_cast<std::size_t>(file.tellp()) - bytes()});
  rows_ += batch.rows();
}

ColumnBatch ResultPages::read(std::size_t page) const {
  std::ifstream file(file_.path(), std::ios::binary);
  file.seekg(static_cast<std::streamoff>(pages_.at(page).offset));
  ColumnBatch batch{std::vector<ColumnCells>(wide_.size())};
  for (ColumnCells& cells : batch.columns) {
    read_items(file, cells.nulls);
    read_items(file, cells.words);
    read_items(file, cells.high);
    read_items(file, cells.bytes);
  }
  if (!file) throw Error(errc::kResource, "Cannot read the statement's stored rows.");
  return batch;
}

std::size_t memory_of(const Result& result) {
  std::size_t bytes = 0;
  for (const Row& row : result.rows) {
    for (const Value& value : row) {
      const auto* text = std::get_if<std::string>(&value);
      bytes += sizeof(Value) + (text != nullptr ? text->size() : 0);
    }
  }
  return bytes;
}

}  // namespace firn::execution
