#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "types/time_text.h"
#include "types/type.h"
#include "types/value.h"

// Values as people and spreadsheets write them in files, which is in more ways than a cast takes.
namespace firn {

/// How one column of one file is written.
struct Spelling {
  bool decimal_comma = false;
  bool day_first = false;
  /// The type was inferred, so a value is refused if it would be rounded, or lose a leading zero or its time of day.
  bool exact = false;
  // A spelling may come from a sample. These refuse a later value that raises a question which the sample did not.
  bool refuses_thousands = false;     ///< `1,234` and `123 456`.
  bool refuses_either_point = false;  ///< `1.234`, whose point may set apart decimals or thousands.
  bool refuses_either_order = false;  ///< `03/04/2026`, and any other date that depends on `day_first`.

  /// Returns the spelling as one number, which is how a plan holds it.
  [[nodiscard]] int code() const;
  static Spelling from_code(int code);
};

/// Whether the text is blank, `NULL`, `NA` or the like, which means NULL in any column but one of text.
bool is_missing_value(std::string_view text);
/// Whether the text is a common unit of measure or of money: `kg`, `km/h`, `%`, `EUR`.
bool is_unit_name(std::string_view text);

struct NumberField {
  std::string plain;  ///< As a cast reads it.
  int leading_digits = 0;
  int scale = 0;
  int separators = 0;        ///< Between thousands.
  bool approximate = false;  ///< It has an exponent, or is NaN or infinite.
  bool is_code = false;      ///< Such as `007` or `+4915112345678`, which would lose something as a number.
  /// Whether a whole number is as likely a dialling code, a footnote or an ordinal: `+44`, `(5)`, `5-`, `5.`.
  bool has_odd_sign = false;
  /// Whether the text is as likely an identifier or a list: `12E3`, `555 123 456`, `100,200,300`.
  bool has_odd_shape = false;

  /// Whether a FLOAT would change the number.
  [[nodiscard]] bool is_too_long_for_float() const;
};
/// Thousands may be set apart by whichever of comma and point is not the decimal mark, by a space or by an apostrophe.
std::optional<NumberField> read_number_field(std::string_view text, bool decimal_comma);

/// Reads a date, and perhaps a time. `day_first` settles `03/04/2026`.
std::optional<WallTime> read_time_field(std::string_view text, bool day_first);
/// Returns the mark between a date's day and month, if it begins with their numbers in either order.
std::optional<char> mark_between_day_and_month(std::string_view text);
/// Whether `time` was read from a year of two digits that is as likely one of the last century.
bool has_doubtful_century(std::string_view text, const WallTime& time);
/// Whether a field has more than a date.
bool shows_time_of_day(std::string_view text);

/// Returns nothing if the text is no value of the type.
std::optional<Value> read_field(std::string_view text, const Type& type, Spelling spelling, std::string_view time_zone);

}  // namespace firn
