#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace firn::files {

/// What a workbook's number format says about the number in a cell. Dates and times are numbers too: they count days.
class CellFormat {
 public:
  /// Makes the General format.
  CellFormat() = default;
  /// Parses a format code, such as `0.00` or `dd/mm/yyyy`.
  explicit CellFormat(std::string_view code);
  static CellFormat built_in(std::int64_t id);

  /// Returns the stored number as text: a date or a time in ISO form, a code with its leading zeros, or else the number
  /// in full, however the format would round it.
  [[nodiscard]] std::string text_of(std::string_view stored, bool from_1904, bool decimal_comma) const;

 private:
  [[nodiscard]] std::string time_text(double days, bool from_1904) const;

  bool has_date_ = false, has_time_ = false;
  bool is_duration_ = false;
  /// A format of nothing but zeros pads whole numbers to that width.
  std::size_t padded_width_ = 0;
};

}  // namespace firn::files
