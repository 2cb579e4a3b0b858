// The engine reads a decimal of more than 38 digits as a double, and renames members whose names differ only in case.
// So for a file that has either, it is given a copy whose schema is changed to get past both. The data pages stay the
// same.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace firn::files {

/// In a changed schema, this mark and a number follow the name of a member whose name clashes with another's.
inline constexpr std::string_view kNamesakeMark = "\x01namesake ";
/// A wide decimal becomes a struct whose one member holds its bytes. That member's name is this, and the scale.
inline constexpr std::string_view kWideDecimalMark = "\x01scale ";
/// The engine gives an INT96 as a struct of these members. If a file has a struct of its own that looks the same, its
/// first member gets kNamesakeMark.
inline constexpr std::array<std::string_view, 2> kInt96Members{"date", "time"};

struct ParquetSchema {
  struct Column {
    std::string name;
    /// The scale is set only for a decimal of more than 38 digits.
    std::optional<int> wide_scale;
  };

  std::vector<Column> columns;
  /// This is empty if the engine can read the file as it is.
  std::string changed_footer;
};

/// With `bytes_as_text`, bytes inside a struct, list or map are declared to be text. Throws Malformed, or an Error
/// whose message is a clause about the file.
ParquetSchema read_parquet_schema(std::string_view footer, bool bytes_as_text);

}  // namespace firn::files
