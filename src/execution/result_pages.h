#pragma once

#include <filesystem>
#include <vector>

#include "columns/column_batch.h"
#include "files/folder.h"

namespace firn::execution {

/// The rows of a large result or array bind, in a file that goes with this object. Once written, they may be read from
/// any thread.
class ResultPages {
 public:
  struct Page {
    std::size_t rows = 0;
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };

  ResultPages(const std::filesystem::path& folder, std::size_t width) : file_(folder), wide_(width) {}

  void add(const ColumnBatch& batch);
  [[nodiscard]] ColumnBatch read(std::size_t page) const;

  [[nodiscard]] const std::vector<Page>& pages() const { return pages_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t bytes() const { return pages_.empty() ? 0 : pages_.back().offset + pages_.back().bytes; }
  /// Whether the column has a number that needs more than 64 bits.
  [[nodiscard]] bool is_wide(std::size_t column) const { return wide_[column]; }

 private:
  files::WorkingFile file_;
  std::vector<Page> pages_;
  std::vector<bool> wide_;
  std::size_t rows_ = 0;
};

struct Result;
/// Estimates the memory that a result's rows take, without its pages.
std::size_t memory_of(const Result& result);

}  // namespace firn::execution
