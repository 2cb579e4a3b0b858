// The formats of types/time_text.h. Text is read by a regular expression, whose groups are then put together.
#include "types/time_text.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "base/join.h"
#include "base/strings.h"
#include "engine/trino/scalar/moments.h"

namespace firn::engine::trino {
namespace {

using Element = TimeToken::Element;
using enum TimeToken::Element;

constexpr std::string_view kMonths =
    "(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
constexpr std::string_view kDays =
    "(?:(?:sun|mon|fri)(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|sat(?:urday)?)";
constexpr std::string_view kTwoDigits = "((?>[0-9]{1,2}))";

Sql element_text(const TimeToken& token, const Wall& wall) {
  static const std::map<Element, std::string_view> kCodes{
      {Year, "%Y"},    {ShortYear, "%y"}, {MonthName, "%M"}, {ShortMonthName, "%b"}, {Month, "%m"},  {Day, "%d"},
      {DayName, "%a"}, {Hour, "%H"},      {Hour12, "%h"},    {Meridiem, "%p"},       {Minute, "%i"}, {Second, "%s"}};
  switch (token.element) {
    case Fraction:
      return fill("substr(CAST(@0 AS VARCHAR),-9,@1)", {wall.time, token.text.empty() ? "9" : Sql(token.text)});
    case ZoneHour:
      return fill("concat(IF(@0<0,'-','+'),lpad(CAST(abs(@0)/60 AS VARCHAR),2,'0'))", {wall.offset});
    case ZoneMinute:
      return wall.offset.empty() ? "'00'" : fill("lpad(CAST(abs(@0)%60 AS VARCHAR),2,'0')", {wall.offset});
    default:
      break;
  }
  const Sql text = fill("date_format(date_trunc('second',@0),'@1')", {wall.time, Sql(kCodes.at(token.element))});
  return token.is_short ? fill(R"(regexp_replace(@0,'\A0|M\z'))", {text}) : text;
}

/// A regular expression, and what each of its groups holds.
class Reader {
 public:
  /// This reader is for formats that are being guessed, whose years must have four digits.
  Reader() = default;
  /// This reader is for a format that the user gave.
  explicit Reader(int century_start) : century_start_(century_start), is_given_(true) {}

  Reader& add(std::string_view piece, std::initializer_list<Element> elements = {}) {
    pattern_ += piece;
    groups_.insert(groups_.end(), elements);
    return *this;
  }

  Reader& add_format(std::string_view format) {
    const std::vector<TimeToken> tokens = time_tokens(format);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].text == "." && i + 1 < tokens.size() && tokens[i + 1].element == Fraction) {
        add(R"((?:\.([0-9]+))?)", {tokens[++i].element});
      } else {
        add_token(tokens[i]);
      }
    }
    return *this;
  }

  /// `HH[:MI[:SS[.FF]]] [AM]`
  Reader& add_clock() {
    add(kTwoDigits, {Hour}).add("(?::").add(kTwoDigits, {Minute}).add("(?::").add(kTwoDigits, {Second});
    return add(R"((?:\.([0-9]+))?)?)? *(?:(am|pm) *)?)", {Fraction, Meridiem});
  }
  Reader& add_offset() { return add("(?:(utc|gmt|z|[+-](?>[0-9]{1,2}))(?::?([0-9]{2}))?)?", {ZoneHour, ZoneMinute}); }
  Reader& add_time_after_date() { return add("(?:(?:t| +)(?:").add_clock().add(")?").add_offset().add(")?"); }

  /// Returns a row of the wall time and the offset, or NULL.
  [[nodiscard]] Sql read(const Sql& text) const {
    const Sql regexp = print_string("(?i)\\A" + pattern_ + "()\\z");
    const Sql parts = fill("IF(regexp_like(@0,@1),split(regexp_replace(lower(@0),@1,x#->array_join(x#,'|','')),'|'))",
                           {text, regexp});
    return with(parts, [&](const Sql& found) { return assembled(found); });
  }

 private:
  Reader& add_token(const TimeToken& token) {
    add(" *+");
    switch (token.element) {
      case Literal:
        if (!token.text.empty() && trimmed(token.text).empty()) return add("(?:(?<![0-9])|(?![0-9]))");
        return add(escaped_characters(trimmed(token.text)));
      case Year:
        return add(is_given_ ? "((?>[0-9]{1,4}))" : "([0-9]{4})", {Year});
      case MonthName:
      case ShortMonthName:
        return add(kMonths, {MonthName});
      case DayName:
        return add(kDays);
      case Meridiem:
        return add(token.is_short ? "([ap])" : "(am|pm)", {Meridiem});
      case Fraction:
        return add("([0-9]++)", {Fraction});
      case ZoneHour:
        return add("(z|(?:[+-]|(?<![0-9]))(?>[0-9]{1,2}))", {ZoneHour});
      default:
        return add(kTwoDigits, {token.element == Hour12 ? Hour : token.element});
    }
  }

  /// Returns the text of an element: that of the last of its groups to have any. It gives NULL without one.
  [[nodiscard]] Sql group(const Sql& found, Element element) const {
    Sql texts;
    for (std::size_t i = groups_.size(); i > 0; --i) {
      if (groups_[i - 1] == element) texts += unless_equal(fmt::format("{}[{}]", found, i), "''") + ',';
    }
    return texts.empty() ? "CAST(NULL AS VARCHAR)" : "coalesce(" + texts + "NULL)";
  }

  [[nodiscard]] Sql assembled(const Sql& found) const {
    const auto text = [&](Element element) { return group(found, element); };
    const auto number = [&](Element element) { return fill("CAST(@0 AS BIGINT)", {text(element)}); };
    const Sql year = fill("coalesce(@0,@1+((@2-@1)%100+100)%100,1970)",
                          {number(Year), std::to_string(century_start_), number(ShortYear)});
    const Sql month = fill("coalesce(@0,(strpos('janfebmaraprmayjunjulaugsepoctnovdec',substr(@1,1,3))+2)/3,1)",
                           {number(Month), text(MonthName)});
    const Sql hour = fill("IF(@1 IS NULL,@0,IF(@0>12,99,@0%12+IF(starts_with(@1,'p'),12,0)))",
                          {"coalesce(" + number(Hour) + ",0)", text(Meridiem)});
    const Sql time = fill(
        "TRY_CAST(format('%04d-%02d-%02d %02d:%02d:%02d.%s',@0,@1,coalesce(@2,1),@3,coalesce(@4,0),"
        "coalesce(@5,0),rpad(coalesce(@6,''),9,'0')) AS TIMESTAMP(9))",
        {year, month, number(Day), hour, number(Minute), number(Second), text(Fraction)});
    const Sql offset = fill(
        "IF(@0 IS NOT NULL,IF(starts_with(@0,'-'),-1,1)*(coalesce(TRY_CAST(ltrim(@0,'+-') AS "
        "BIGINT),0)*60+coalesce(@1,0)))",
        {text(ZoneHour), number(ZoneMinute)});
    return fill("IF(@0 IS NOT NULL AND coalesce(abs(@2),0)<1440,ROW(@1,@2))", {found, time, offset});
  }

  int century_start_ = 1970;
  bool is_given_ = false;
  std::string pattern_;
  std::vector<Element> groups_;
};

Sql from_reading(const Sql& reading, const Type& type, const Sql& zone) {
  return with(reading, [&](const Sql& row) { return temporal_of({row + "[1]", row + "[2]"}, type, zone); });
}

/// Returns a count since the epoch, in a unit chosen by its size, or NULL.
Sql from_count(const Sql& text, const Type& type, const Sql& zone) {
  const Sql time = at_nanos(counted_nanos(text));
  return with(type.kind == TypeKind::Time ? "CAST(date_trunc('second'," + time + ") AS TIMESTAMP(9))" : time,
              [&](const Sql& utc) {
                // A count names no offset, so a TIMESTAMP_TZ takes the zone's.
                return temporal_of(
                    wall_of({utc, Type::timestamp_ltz()}, type.kind == TypeKind::TimestampTz ? zone : kUtcZone), type,
                    zone);
              });
}

}  // namespace

Sql counted_nanos(const Sql& text) {
  const Sql count = fill(R"(TRY_CAST(regexp_extract(@0,'\A-?[0-9]+\z') AS DECIMAL(20,0)))", {text});
  return fill(
      "(@0*CASE WHEN abs(@0)<31536000000 THEN 1000000000 WHEN abs(@0)<31536000000000 THEN 1000000 "
      "WHEN abs(@0)<31536000000000000 THEN 1000 WHEN abs(@0)<DECIMAL '31536000000000000000' THEN 1 END)",
      {count});
}

Sql formatted(const Wall& wall, std::string_view format) {
  std::vector<Sql> pieces{fill("IF(@0 IS NOT NULL,VARCHAR '')", {wall.time})};
  const std::vector<TimeToken> tokens = time_tokens(format);
  const auto is = [&](std::size_t i, Element element) { return i < tokens.size() && tokens[i].element == element; };
  std::string plain;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (is(i, Literal)) {
      plain += tokens[i].text;
    } else if (!is(i, ZoneHour) || !wall.offset.empty()) {
      pieces.push_back(print_string(std::exchange(plain, "")));
      pieces.push_back(element_text(tokens[i], wall));
    } else {
      // One letter stands for the whole offset of a time that has none.
      plain += 'Z';
      if (is(i + 2, ZoneMinute) && tokens[i + 1].text == ":") ++i;
      if (is(i + 1, ZoneMinute)) ++i;
    }
  }
  return "concat(" + join_text(pieces, ",") + "," + print_string(plain) + ")";
}

Sql detected(const Sql& text, const Type& type, const Sql& zone) {
  Reader any;
  any.add("(?:(?:([0-9]{4})-", {Year}).add(kTwoDigits, {Month}).add("-").add(kTwoDigits, {Day});
  for (const std::string_view date : {"DD-MON-YYYY", "MM/DD/YYYY", "DY, DD MON YYYY"}) any.add("|").add_format(date);
  any.add(")").add_time_after_date().add("|").add_format("DY MON DD HH24:MI:SS TZHTZM YYYY");
  if (type.kind == TypeKind::Time) any.add("|(?=[0-9]+:)").add_clock().add_offset();
  any.add(")");
  return with(stripped(text), [&](const Sql& bare) {
    return fill("coalesce(@0,@1)", {from_reading(any.read(bare), type, zone), from_count(bare, type, zone)});
  });
}

Sql parsed(const Sql& text, std::string_view format, int century_start, const Type& type, const Sql& zone) {
  return from_reading(Reader(century_start).add_format(format).read(stripped(text)), type, zone);
}

}  // namespace firn::engine::trino
