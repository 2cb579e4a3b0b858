#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "files/cell_format.h"
#include "files/records.h"
#include "files/zipped_xml.h"

namespace firn::files {

/// An .xlsx file.
class Workbook {
 public:
  struct Sheet {
    std::string name;
    std::string part;  ///< The sheet's file name in the archive.
    bool hidden = false;
  };

  /// Throws if the file is another kind of zip archive.
  explicit Workbook(const std::filesystem::path& path);

  [[nodiscard]] const std::vector<Sheet>& sheets() const { return sheets_; }
  /// Gives a record for each row that has a cell with a value, up to the last such cell, as `CellFormat` writes them.
  /// Its line is the row's number. The reader must not outlive the workbook.
  [[nodiscard]] std::unique_ptr<RecordReader> read(const Sheet& sheet, bool decimal_comma) const;

 private:
  class SheetRecords;
  void read_strings(const std::string& part);
  void read_styles(const std::string& part);

  ZipArchive archive_;
  std::vector<Sheet> sheets_;
  std::vector<std::string> strings_;  ///< Cells refer to texts and formats by position in these two lists.
  std::vector<CellFormat> formats_;
  bool from_1904_ = false;
};

}  // namespace firn::files
