#include "files/column_profile.h"

#include <algorithm>

#include "base/strings.h"
#include "base/words.h"
#include "files/inference.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/time_zone.h"

namespace firn::files {
namespace {

using Doubt = ColumnReading::Doubt;

/// Once a way of reading has refused this many values, it is not tried again.
constexpr int kEnoughMisses = 20;
/// Only this many values are searched for version numbers.
constexpr std::int64_t kDecimalsKept = 1000;

// These endings of a column's name suggest what it holds.
constexpr std::string_view kCodeNames =
    "CODE VERSION RELEASE REVISION SECTION CHAPTER CLAUSE SKU ZIP PHONE ISBN SERIAL";
constexpr std::string_view kQuantityNames =
    "AMOUNT PRICE COST TOTAL BALANCE RATE REVENUE SALES QTY QUANTITY COUNT POPULATION WEIGHT DELTA CHANGE";
constexpr std::string_view kTimeNames = "DATE DAY TIME DATUM _AT _ON DOB";

bool ends_with_one_of(std::string_view name, std::string_view endings) {
  return std::ranges::any_of(split_words(endings), [&](std::string_view each) { return name.ends_with(each); });
}

bool has(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

/// Reads the text in each way that is still in question, and counts the refusals.
template <class Misses, class Read>
auto read_both_ways(std::array<Misses*, 2> misses, std::string_view text, std::int64_t line, Read read) {
  std::array<decltype(read(false)), 2> found;
  for (std::size_t way = 0; way < found.size(); ++way) {
    Misses& missed = *misses.at(way);
    if (missed.count >= kEnoughMisses) continue;
    found.at(way) = read(way == 1);
    if (!found.at(way) && missed.count++ == 0) missed.first.keep(text, line);
  }
  return found;
}

/// Returns whether the values call for the second way of reading them, or nothing if they do not say.
template <class Misses>
std::optional<bool> verdict(const Misses& first, const Misses& second) {
  return first.count == second.count ? std::nullopt : std::optional(second.count < first.count);
}

bool is_number_with_unit(std::string_view text) {
  const std::size_t first = text.find_first_of("0123456789");
  if (first == std::string_view::npos) return false;
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::string_view digits = text.substr(first, end - first);
  std::string unit = std::string(text.substr(0, first)) + std::string(text.substr(end));
  std::erase(unit, '-');
  return is_unit_name(unit) && (read_number_field(digits, false) || read_number_field(digits, true));
}

/// Whether a date is as likely a version or a part number: `10.11.12`, `2024.1.15`, `1001-02-03`.
bool is_odd_date(std::string_view text, const WallTime& time) {
  constexpr int kFirstUsualYear = 1600;
  constexpr int kLastUsualYear = 2200;
  constexpr int kEndOfTime = 9999;
  if (has(text, ':')) return false;
  const std::int64_t year = extract_part(DatePart::Year, time.time);
  if ((year < kFirstUsualYear && year != 1) || (year > kLastUsualYear && year != kEndOfTime)) return true;
  if (!has(text, '.') || std::ranges::any_of(text, is_ascii_letter)) return false;
  const bool year_first = text.find('.') == 4;
  return year_first ? text.find(".0") == std::string_view::npos : text.size() - text.rfind('.') <= 3;
}

Type json_type(std::string_view json) {
  switch (json::kind_of(json)) {
    case json::Kind::Boolean:
      return Type::boolean();
    case json::Kind::String:
    case json::Kind::Typed:
      return Type::varchar();
    case json::Kind::Object:
      return Type::object();
    case json::Kind::Array:
      return Type::array();
    case json::Kind::Null:
    case json::Kind::Undefined:
      return {};
    case json::Kind::Double:
    case json::Kind::Integer:
    case json::Kind::Decimal:
      break;
  }
  return Type::number();
}

/// Gives the reading this type, unless there is cause to keep the column as text.
void settle(ColumnReading& reading, const Type& type, Doubt doubt, const Example& cause) {
  reading.type = cause ? Type::varchar() : type;
  reading.doubt = cause ? doubt : Doubt::None;
  reading.cause = cause;
}

}  // namespace

void Example::keep(std::string_view value, std::int64_t at) {
  if (text.empty()) *this = {std::string(utf8::prefix(value, 60)), at};
}

void ColumnProfile::Numbers::add(const NumberField& number, std::string_view text, std::int64_t line) {
  leading_digits = std::max(leading_digits, number.leading_digits);
  scale = std::max(scale, number.scale);
  approximate = approximate || number.approximate;
  too_long_for_float = too_long_for_float || number.is_too_long_for_float();
  has_code = has_code || number.is_code;
  has_usual_sign = has_usual_sign || !number.has_odd_sign;
  has_thousands = has_thousands || number.separators > 0;
  has_both_marks = has_both_marks || (number.separators > 0 && number.scale > 0);
  const bool is_whole = number.scale == 0 && number.separators == 0 && !number.approximate;
  shows_quantity = shows_quantity || (!is_whole && !number.has_odd_shape);
  if (number.has_odd_sign) odd_sign.keep(text, line);
  if (number.has_odd_shape) odd_shape.keep(text, line);
  if (!is_whole || number.has_odd_sign) more_than_digits.keep(text, line);
}

Type ColumnProfile::Numbers::type() const {
  if (!approximate && leading_digits + scale <= kMaxPrecision && scale < kMaxPrecision)
    return Type::number(std::max(leading_digits + scale, 1), scale);
  return too_long_for_float ? Type::varchar() : Type::floating();
}

ColumnProfile::ColumnProfile(std::string_view name, Forms forms) : forms_(forms), topic_(Topic::None) {
  const std::string upper = ascii_upper(trimmed(name));
  if (ends_with_one_of(upper, kCodeNames)) topic_ = Topic::Code;
  if (ends_with_one_of(upper, kQuantityNames)) topic_ = Topic::Quantity;
  if (ends_with_one_of(upper, kTimeNames)) topic_ = Topic::Time;
}

void ColumnProfile::add_text(std::string_view text, std::int64_t line) {
  if (forms_ == Forms::Any) {
    if (is_missing_value(text)) {
      has_missing_marks_ = has_missing_marks_ || !text.empty();
      return;
    }
    text = trimmed(text);
  }
  has_values_ = true;
  all_booleans_ = all_booleans_ && (same_ignoring_case(text, "true") || same_ignoring_case(text, "false"));
  all_times_of_day_ = all_times_of_day_ && add_time_of_day(text, line);
  const bool is_number = add_number(text, line);
  if (add_date(text, line) || is_number) {
    ++readable_;
  } else {
    ++strays_;
    stray_.keep(text, line);
  }
}

void ColumnProfile::add_json(std::string_view json, std::int64_t line) {
  const Type type = json_type(json);
  if (type.kind == TypeKind::Null) return;
  has_values_ = true;
  const bool alike = json_type_.kind == TypeKind::Null || json_type_.kind == type.kind;
  json_type_ = alike || forms_ == Forms::Cast ? wider_type(json_type_, type) : Type::variant();
  all_json_strings_ = all_json_strings_ && type.kind == TypeKind::Varchar;
  if (type.kind == TypeKind::Number) {
    json_numbers_.add(read_number_field(json, false).value_or(NumberField{.approximate = true}), json, line);
  } else if (type.kind == TypeKind::Varchar) {
    const std::string text = json::unquote(json);
    has_missing_marks_ = has_missing_marks_ || is_missing_value(text);
    if (is_missing_value(text)) return;
    // A JSON string is never inferred to be a number, but the table's column may be one.
    add_number(text, line);
    add_date(text, line);
    all_times_of_day_ = all_times_of_day_ && add_time_of_day(text, line);
  }
}

bool ColumnProfile::add_number(std::string_view text, std::int64_t line) {
  const auto found = read_both_ways<Misses>({&numbers_[0].misses, &numbers_[1].misses}, text, line, [&](bool comma) {
    return forms_ == Forms::Cast && (comma || !is_number_text(text)) ? std::nullopt : read_number_field(text, comma);
  });
  const auto& [point, comma] = found;
  if (point) numbers_[0].add(*point, text, line);
  if (comma) numbers_[1].add(*comma, text, line);
  if (point && comma && point->plain != comma->plain) disputed_number_.keep(text, line);
  if (point && point->scale > 0 && !point->approximate && readable_ < kDecimalsKept && json_type_ == Type{})
    decimals_.emplace(text, line);
  return point || comma;
}

bool ColumnProfile::add_date(std::string_view text, std::int64_t line) {
  const auto found = read_both_ways<Misses>({date_misses_.data(), &date_misses_[1]}, text, line, [&](bool day_first) {
    if (forms_ == Forms::Any) return read_time_field(text, day_first);
    return day_first || is_number_text(text) ? std::nullopt : detect_timestamp(text);
  });
  const auto& [month_first, day_first] = found;
  if (!month_first && !day_first) return false;
  const WallTime& time = day_first ? *day_first : *month_first;
  if (mark_between_day_and_month(text) == '.') {
    dotted_date_.keep(text, line);
  } else if (month_first && day_first && month_first->time != day_first->time) {
    disputed_date_.keep(text, line);
  }
  const bool odd = is_odd_date(text, time);
  has_usual_date_ = has_usual_date_ || !odd;
  if (odd) odd_date_.keep(text, line);
  if (text.find('-') != 4) spelt_date_.keep(text, line);
  if (has_doubtful_century(text, time)) doubtful_century_.keep(text, line);
  const Type timestamp = time.offset_minutes ? Type::timestamp_tz() : Type::timestamp_ntz();
  date_type_ = wider_type(date_type_, shows_time_of_day(text) ? timestamp : Type::date());
  return true;
}

bool ColumnProfile::add_time_of_day(std::string_view text, std::int64_t line) {
  if (!has(text, ':') || !read_field(text, Type::time(), {.exact = true}, kUtc)) return false;
  // A time that is shorter than `09:30` is as likely a score, a ratio or a verse.
  const bool odd = text.size() < 5;
  has_usual_time_ = has_usual_time_ || !odd;
  if (odd) odd_time_.keep(text, line);
  return true;
}

ColumnReading ColumnProfile::reading(const ColumnHints& hints) const {
  ColumnReading reading{.type = hints.type.value_or(Type{}), .spelling = spelling(hints)};
  if (!hints.type) infer(reading, hints);
  ask(reading, hints);
  return reading;
}

Spelling ColumnProfile::spelling(const ColumnHints& hints) const {
  const std::optional<bool> comma =
      hints.decimal_comma ? hints.decimal_comma : verdict(numbers_[0].misses, numbers_[1].misses);
  std::optional<bool> day_first = hints.day_first ? hints.day_first : verdict(date_misses_[0], date_misses_[1]);
  // Those who write dates with dots put the day first.
  if (!day_first && dotted_date_ && !disputed_date_) day_first = true;
  Spelling spelling{.decimal_comma = comma.value_or(false),
                    .day_first = day_first.value_or(false),
                    .exact = !hints.type,
                    .refuses_thousands = !comma && !numbers_[0].has_thousands,
                    .refuses_either_order = !day_first};
  if (!all_json_strings_) {
    // JSON's own numbers have a decimal point, so strings among them cannot have a comma.
    spelling.refuses_thousands = spelling.refuses_thousands || spelling.decimal_comma;
    spelling.decimal_comma = false;
  } else if (!hints.decimal_comma) {
    spelling.refuses_either_point = hints.among_semicolons ? !comma : comma == true && !numbers_[1].has_both_marks;
  }
  return spelling;
}

void ColumnProfile::infer(ColumnReading& reading, const ColumnHints& hints) const {
  const bool is_json = json_type_.kind != TypeKind::Null;
  const Numbers& numbers = numbers_.at(reading.spelling.decimal_comma ? 1 : 0);
  if (!has_values_) {
    reading.type = has_missing_marks_ ? Type::varchar() : Type{};
  } else if (is_json && (!all_json_strings_ || has_missing_marks_)) {
    reading.type = json_type_.kind == TypeKind::Number ? json_numbers_.type() : json_type_;
  } else if (!is_json && all_booleans_) {
    reading.type = Type::boolean();
  } else if (!is_json && numbers.misses.count == 0) {
    // A column of nothing but `Nan` or `Inf` holds names.
    const bool is_text = numbers.has_code || numbers.leading_digits + numbers.scale == 0;
    settle(reading, is_text ? Type::varchar() : numbers.type(), Doubt::NumberOrCode,
           is_text ? Example{} : number_like_a_code(numbers));
  } else if (date_misses_.at(reading.spelling.day_first ? 1 : 0).count == 0 && date_type_.kind != TypeKind::Null) {
    infer_date(reading, hints);
  } else if (all_times_of_day_ && (has_usual_time_ || odd_time_) && (!is_json || forms_ == Forms::Cast)) {
    settle(reading, Type::time(), Doubt::TimeOrCode, has_usual_time_ || topic_ == Topic::Time ? Example{} : odd_time_);
  } else {
    settle(reading, Type::varchar(), Doubt::Stray, stray(reading.spelling));
  }
}

void ColumnProfile::infer_date(ColumnReading& reading, const ColumnHints& hints) const {
  if (doubtful_century_) {
    settle(reading, date_type_, Doubt::Century, doubtful_century_);
    return;
  }
  Example cause;
  if (!hints.day_first) {
    if (!has_usual_date_ && topic_ != Topic::Time) cause = odd_date_;
    if (!cause && !reading.spelling.day_first) cause = dotted_date_;
    if (!cause && topic_ == Topic::Code) cause = spelt_date_;
  }
  settle(reading, date_type_, Doubt::DateOrCode, cause);
}

Example ColumnProfile::number_like_a_code(const Numbers& numbers) const {
  if (topic_ == Topic::Quantity) return {};
  if (topic_ == Topic::Code) return numbers.more_than_digits;
  if (!numbers.has_usual_sign) return numbers.odd_sign;
  if (numbers.odd_shape && !numbers.shows_quantity) return numbers.odd_shape;
  return version_number();
}

/// Finds a value such as `1.10` beside `1.1` or `1.9`. It must be a version number, since no writer of quantities both
/// pads and trims its decimals.
Example ColumnProfile::version_number() const {
  for (const auto& [text, line] : decimals_) {
    const std::size_t point = text.find('.');
    if (!text.ends_with('0') || text.size() < point + 3 || text[point + 1] == '0') continue;
    const bool follows_nine = text.ends_with(".10") && decimals_.contains(text.substr(0, point) + ".9");
    if (follows_nine || decimals_.contains(text.substr(0, text.size() - 1))) return {text, line};
  }
  return {};
}

/// Returns the value that makes a column text, if the column seems meant to hold numbers or dates.
Example ColumnProfile::stray(const Spelling& spelling) const {
  if (numbers_[0].has_code) return {};
  if (strays_ > 0) return readable_ >= strays_ || is_number_with_unit(stray_.text) ? stray_ : Example{};
  if (readable_ == 0) return {};
  // Every value is a number or a date, but not all in one way.
  return date_type_.kind == TypeKind::Null ? numbers_.at(spelling.decimal_comma ? 1 : 0).misses.first
                                           : date_misses_.at(spelling.day_first ? 1 : 0).first;
}

void ColumnProfile::ask(ColumnReading& reading, const ColumnHints& hints) const {
  const auto doubt = [&](Doubt kind, const Example& cause) {
    if (!cause) return;
    reading.doubt = kind;
    reading.cause = cause;
  };
  const Spelling& spelling = reading.spelling;
  if ((reading.type.kind == TypeKind::Date || reading.type.is_timestamp()) && spelling.refuses_either_order)
    doubt(Doubt::DayOrMonth, disputed_date_);
  if (!reading.type.is_numeric() || hints.decimal_comma) return;
  if (spelling.decimal_comma && spelling.refuses_either_point) {
    // The only evidence for decimal commas is a comma between digits, and a list has those too.
    doubt(hints.type ? Doubt::DecimalsOrThousands : Doubt::DecimalsOrList,
          hints.type ? disputed_number_ : numbers_[0].misses.first);
  } else if (!verdict(numbers_[0].misses, numbers_[1].misses)) {
    // Without other evidence, 1.234 has a decimal point, unless semicolons separate the fields.
    if (hints.among_semicolons || numbers_[0].has_thousands) doubt(Doubt::DecimalsOrThousands, disputed_number_);
  }
}

Type ColumnProfile::type_of_wide_decimal(int declared_scale) const {
  // A scale beyond this is the most that the writer allows, and would leave later values little room.
  constexpr int kLargestUsualScale = 18;
  const Numbers& numbers = numbers_[0];
  const bool keeps_scale =
      declared_scale <= kLargestUsualScale && numbers.leading_digits + declared_scale <= kMaxPrecision;
  const int scale = keeps_scale ? declared_scale : numbers.scale;
  return numbers.leading_digits + scale <= kMaxPrecision ? Type::number(kMaxPrecision, scale) : Type::varchar();
}

}  // namespace firn::files
