#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "columns/column_batch.h"

namespace firn::execution {

class ResultPages;

/// A bind value as the driver wrote it. An empty optional is NULL.
using BindText = std::optional<std::string_view>;

/// The values that a driver sent for one bind variable, one for each row. All but the last few are kept in a file, so
/// an array of any length takes little memory. Once it is filled, it may be read from any thread.
class BindArray {
 public:
  /// With an empty `working_folder`, all values stay in memory.
  explicit BindArray(std::filesystem::path working_folder = {}) : folder_(std::move(working_folder)) {}

  void add(BindText text);
  /// Moves the values that are still in memory to the file.
  void spill();

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes_in_memory() const { return tail_.bytes(); }
  [[nodiscard]] bool has_null() const { return has_null_; }
  /// Whether every row has the same value.
  [[nodiscard]] bool is_constant() const;

  /// Reads the values in order. It must not outlive the array.
  class Reader {
   public:
    explicit Reader(const BindArray& array) : array_(&array) {}
    /// There must be a next value. Its text lasts until the following call.
    BindText next();

   private:
    const BindArray* array_;
    ColumnBatch page_;
    std::size_t pages_read_ = 0, row_in_page_ = 0, row_in_tail_ = 0;
  };

  /// Whether `test` passes each value that is not NULL. It stops at the first that fails.
  template <class Test>
  [[nodiscard]] bool all_of(Test test) const {
    Reader reader(*this);
    for (std::size_t row = 0; row < size_; ++row) {
      if (const BindText text = reader.next(); text && !test(*text)) return false;
    }
    return true;
  }

  /// The type that the driver declared, in the protocol's words. It is empty for values from a stage, which have none.
  std::string type;

 private:
  std::filesystem::path folder_;
  std::shared_ptr<ResultPages> pages_;
  ColumnBatch tail_{std::vector<ColumnVector>(1)};
  std::size_t size_ = 0;
  bool has_null_ = false;
};

}  // namespace firn::execution
