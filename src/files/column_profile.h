// Infers a column's type from its own name and values, for INFER_SCHEMA and for `firn load`.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "types/field_text.h"

namespace firn::files {

/// The first value of some kind in a column.
struct Example {
  std::string text;
  std::int64_t line = 0;

  explicit operator bool() const { return !text.empty(); }
  /// Records the value, unless an example is already recorded.
  void keep(std::string_view value, std::int64_t at);
};

/// What is known about a column before its values are read.
struct ColumnHints {
  std::optional<bool> decimal_comma, day_first;
  /// The type of the table's column, if it is not to be inferred.
  std::optional<Type> type;
  /// Semicolons separate the file's fields, as they do where commas come before decimals.
  bool among_semicolons = false;
};

/// How a column is to be read.
struct ColumnReading {
  enum class Doubt : std::uint8_t {
    None,
    // The column cannot be read without a hint.
    DecimalsOrThousands,  ///< `1,234`
    DecimalsOrList,       ///< `4,5`
    DayOrMonth,           ///< `03/04/2026`
    // The column is text, though it may have been meant otherwise.
    Stray,         ///< `#DIV/0!` among numbers.
    NumberOrCode,  ///< `12E3`
    DateOrCode,    ///< `10.11.12`
    TimeOrCode,    ///< `3:16`
    Century,       ///< `31/12/65`
  };

  Type type;  ///< The kind is Null if the column has no value.
  Spelling spelling;
  Doubt doubt = Doubt::None;
  Example cause;

  [[nodiscard]] bool needs_hint() const { return doubt != Doubt::None && doubt <= Doubt::DayOrMonth; }
};

/// What the values seen in one column of a file allow it to be. No inferred type changes a value.
class ColumnProfile {
 public:
  enum class Forms : std::uint8_t {
    Cast,  ///< Text is a number or a date only if a cast reads it so.
    Any,   ///< Text may also have the forms that people write, such as `1,234`.
  };
  explicit ColumnProfile(std::string_view name = {}, Forms forms = Forms::Any);

  void add_text(std::string_view text, std::int64_t line);
  /// Adds a JSON value, which keeps its own type, except that a string may also be a date.
  void add_json(std::string_view json, std::int64_t line);

  [[nodiscard]] ColumnReading reading(const ColumnHints& hints = {}) const;
  /// Returns the type that holds the values seen, for a decimal that is declared wider than any NUMBER.
  [[nodiscard]] Type type_of_wide_decimal(int declared_scale) const;
  [[nodiscard]] bool has_values() const { return has_values_; }

 private:
  /// The values that one way of reading refuses.
  struct Misses {
    int count = 0;
    Example first;
  };
  /// The values as numbers, with one of the two decimal marks.
  struct Numbers {
    Misses misses;
    int leading_digits = 0, scale = 0;
    bool approximate = false, too_long_for_float = false;
    bool has_code = false, has_usual_sign = false, has_thousands = false, has_both_marks = false;
    /// A value has decimals or thousands, in a form that only a quantity takes.
    bool shows_quantity = false;
    Example odd_sign, odd_shape, more_than_digits;

    void add(const NumberField& number, std::string_view text, std::int64_t line);
    [[nodiscard]] Type type() const;
  };
  /// What a column's name suggests.
  enum class Topic : std::uint8_t { None, Code, Quantity, Time };

  // Each of these returns whether the text can be read that way.
  bool add_number(std::string_view text, std::int64_t line);
  bool add_date(std::string_view text, std::int64_t line);
  bool add_time_of_day(std::string_view text, std::int64_t line);

  [[nodiscard]] Spelling spelling(const ColumnHints& hints) const;
  void infer(ColumnReading& reading, const ColumnHints& hints) const;
  void infer_date(ColumnReading& reading, const ColumnHints& hints) const;
  void ask(ColumnReading& reading, const ColumnHints& hints) const;
  [[nodiscard]] Example number_like_a_code(const Numbers& numbers) const;
  [[nodiscard]] Example version_number() const;
  [[nodiscard]] Example stray(const Spelling& spelling) const;

  Forms forms_;
  Topic topic_;
  bool has_values_ = false, has_missing_marks_ = false;
  bool all_booleans_ = true, all_times_of_day_ = true;

  /// The values are read with a decimal point at index 0, and with a decimal comma at index 1.
  std::array<Numbers, 2> numbers_;
  /// The first values with a decimal point, as they are written, and their lines.
  std::map<std::string, std::int64_t, std::less<>> decimals_;
  /// The values are read with the month first at index 0, and with the day first at index 1.
  std::array<Misses, 2> date_misses_;
  Type date_type_;
  /// The first values that the two ways read differently.
  Example disputed_number_, disputed_date_;
  Example dotted_date_, odd_date_, spelt_date_, doubtful_century_, odd_time_;
  bool has_usual_date_ = false, has_usual_time_ = false;

  /// These count the values that are numbers or dates, and those that are neither.
  std::int64_t readable_ = 0;
  std::int64_t strays_ = 0;
  Example stray_;

  /// The type of the JSON values that are not null. NUMBER stands for all numbers, which `json_numbers_` describes.
  Type json_type_;
  Numbers json_numbers_;
  bool all_json_strings_ = true;
};

}  // namespace firn::files
