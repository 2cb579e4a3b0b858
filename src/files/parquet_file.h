#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "files/inference.h"
#include "files/parquet_schema.h"
#include "plan/plan.h"

namespace firn::files {

/// A Parquet file, made ready for the engine to read.
class ParquetFile {
 public:
  /// Runs a plan, and passes each of its rows to the second argument.
  using Query = std::function<void(const plan::PlanRef&, const std::function<void(const Row&)>&)>;

  /// A file that the engine cannot read as it is gets a copy in `working_folder`, which lasts as long as `source` or a
  /// copy of that. With `bytes_as_text`, bytes inside a struct, list or map are read as text.
  ParquetFile(const std::filesystem::path& path, const std::filesystem::path& working_folder, bool bytes_as_text);

  [[nodiscard]] const plan::FileSource& source() const { return source_; }
  /// Returns the columns that a scan of `source` gives. A decimal of more than 38 digits is a VARIANT of
  /// `exact_decimal`.
  [[nodiscard]] std::vector<DeclaredColumn> scanned_columns(const Query& query) const;
  /// Returns the columns as a table would hold them. It must read any decimals of more than 38 digits to do so.
  [[nodiscard]] std::vector<DeclaredColumn> table_columns(std::vector<DeclaredColumn> scanned,
                                                          const Query& query) const;

 private:
  void make_copy(const std::filesystem::path& working_folder);

  std::filesystem::path path_;
  plan::FileSource source_;
  std::vector<ParquetSchema::Column> columns_;
};

}  // namespace firn::files
