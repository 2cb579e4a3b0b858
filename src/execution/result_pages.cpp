#include "execution/result_pages.h"

#include <fstream>

#include "base/error.h"
#include "execution/result.h"

namespace firn::execution {

void ResultPages::add(const ColumnBatch& batch) {
  std::ofstream file(file_.path(), std::ios::binary | std::ios::app);
  batch.write(file);
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    if (batch.columns[i].is_wide()) wide_[i] = true;
  }
  if (!file.flush()) throw Error(errc::kResource, "Cannot store the statement's rows. The disk may be full.");
  pages_.push_back({batch.rows(), bytes(), static_cast<std::size_t>(file.tellp()) - bytes()});
  rows_ += batch.rows();
}

ColumnBatch ResultPages::read(std::size_t page) const {
  std::ifstream file(file_.path(), std::ios::binary);
  file.seekg(static_cast<std::streamoff>(pages_.at(page).offset));
  ColumnBatch batch = ColumnBatch::read(file, wide_.size());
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
