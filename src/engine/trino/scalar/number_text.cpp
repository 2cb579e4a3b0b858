// The formats of types/number_format.h, but for the elements that format_of refuses.
#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "engine/trino/scalar/pattern.h"
#include "types/number_format.h"
#include "types/number_reading.h"

namespace firn::engine::trino {
namespace {

using SignPlace = NumberFormat::Sign;

NumberFormat format_of(std::string_view text) {
  NumberFormat format = parse_number_format(text);
  if (format.hex || format.percent || format.exact || format.fraction.size() >= kMaxPrecision)
    throw Lacking("its numeric format has X, % or FX");
  return format;
}

std::int64_t places_in(std::string_view places) { return std::ranges::count_if(places, is_ascii_digit); }

/// Returns the digits before the point in their places, without leading blanks.
Sql filled(const Sql& digits, const std::string& places) {
  const std::size_t first_zero = std::min(places.find('0'), places.size());
  Sql pieces = "''";
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::int64_t left = places_in(std::string_view(places).substr(i + 1));
    const Sql shown = places[i] == ',' ? "','" : fmt::format("substr(@0,{},1)", -left - 1);
    const char* blank = places[i] == ',' ? "','" : "'0'";
    pieces += fmt::format(",IF(length(@0)>{},{},{})", left, shown, i >= first_zero ? blank : "''");
  }
  return fill("concat(substr(@0,1,0)," + pieces + ")", {digits});
}

/// `rounded` has the format's decimals. It is NULL if the number is too large for that, or not finite.
Sql digits_text(const Sql& rounded, const NumberFormat& format) {
  const Sql point = format.point ? "." : "";
  std::string overflow = format.whole + point + format.fraction;
  std::ranges::replace_if(overflow, is_ascii_digit, '#');
  // Zeros at the end go blank, as far as the format has nines.
  const std::size_t kept = format.fraction.find_last_of('0') + 1;
  return with(fill("CAST(abs(@0) AS VARCHAR)", {rounded}), [&](const Sql& text) {
    const Sql whole = fill(
        format.blank_zero || format.whole.empty() ? "ltrim(split_part(@0,'.',1),'0')" : "split_part(@0,'.',1)", {text});
    const Sql fraction = fill("rpad(concat(substr(@0,1,@1),rtrim(substr(@0,@1+1),'0')),@2,' ')",
                              {fill("coalesce(split_part(@0,'.',2),'')", {text}), std::to_string(kept),
                               std::to_string(format.fraction.size())});
    return with(whole, [&](const Sql& digits) {
      return fill("IF(@0 IS NULL OR length(@0)>@1,@2,concat(@3,@4,@5))",
                  {digits, std::to_string(places_in(format.whole)), print_string(overflow),
                   filled(digits, format.whole), print_string(point), fraction});
    });
  });
}

Sql minimal_number(const Operand& number, const NumberFormat& format) {
  if (format.notation != NumberFormat::Notation::Positional || format.most_decimals || format.group_size > 0 ||
      format.sign != SignPlace::Implied || format.dollar || format.blank_zero)
    throw Lacking("of the TM formats, Trino has only a plain TM9");
  if (number.type.kind == TypeKind::Number) return text_of(number, "");
  return without_trailing_zeros(fill("CAST(CAST(@0 AS DECIMAL(38,15)) AS VARCHAR)", {number.sql}));
}

Sql fixed_number(const Operand& number, const NumberFormat& format) {
  const auto has_text = [](const auto& literal) { return !literal.second.empty(); };
  if (format.exponent_letters > 0 || std::ranges::any_of(format.inner, has_text))
    throw Lacking("it writes an exponent, or text among the digits");
  const std::size_t width = format.places().size() + (format.dollar ? 1 : 0);
  return with(number.sql, [&](const Sql& value) {
    return with(fmt::format("TRY_CAST({} AS DECIMAL(38,{}))", value, format.fraction.size()), [&](const Sql& rounded) {
      const Sql sign =
          fill("IF(coalesce(@0<0,@1<0),'-',@2)", {rounded, value, print_string(std::string(1, format.plus))});
      const Sql digits = fill("concat(@0,@1)", {format.dollar ? "'$'" : "''", digits_text(rounded, format)});
      std::string_view layout = "lpad(concat(@0,@1),@2+1,' ')";
      if (format.sign == SignPlace::Leading) layout = "concat(@0,lpad(@1,@2,' '))";
      if (format.sign == SignPlace::Trailing) layout = "concat(lpad(@1,@2,' '),@0)";
      return fill(format.compact ? "IF(@0 IS NOT NULL,replace(@1,' '))" : "IF(@0 IS NOT NULL,@1)",
                  {value, fill(layout, {sign, digits, std::to_string(width)})});
    });
  });
}

Sql formatted_number(const Site& call) {
  const NumberFormat format = format_of(call.text(1));
  return fill("concat(@0,@1,@2)",
              {print_string(format.before),
               format.is_minimal() ? minimal_number(call[0], format) : fixed_number(call[0], format),
               print_string(format.after)});
}

/// Returns what one alternative of a format reads, or NULL.
Sql read_number(const Sql& text, std::string_view format) {
  if (same_ignoring_case(format, "AUTO")) return fill("IF(@1 IS NOT NULL,@0)", {text, parsed_float(text)});
  const Sql parts = fill("IF(regexp_like(@0,@1),translate(regexp_replace(@0,@1,x#->array_join(x#,'')),', ',''))",
                         {text, print_string(number_pattern(format_of(format)))});
  return fill(R"(regexp_extract(regexp_replace(@0,'\A(.*)([+-])\z','$2$1'),'\A[+-]?\.?[0-9].*'))", {parts});
}

Sql plain_number(const Site& call) {
  return with(call[0].sql, [&](const Sql& text) {
    const Sql plain = with(stripped(text), [&](const Sql& bare) {
      Sql readings;
      for (const std::string_view format : format_alternatives(call.text(1)))
        readings += read_number(bare, format) + ',';
      return "coalesce(" + readings + "NULL)";
    });
    const Sql message = fill("concat('Can''t parse ''',@0,''' as number with format ''',@1,'''')", {text, call[1].sql});
    return fill("coalesce(@0,IF(@1 IS NOT NULL,@2))",
                {plain, text, call.flag(2) ? "NULL" : failure(errc::kNumberFormatMismatch, message, call.origin)});
  });
}

}  // namespace

std::optional<Sql> print_number_format(const Site& call) {
  if (call.function == plan::Function::FormatNumber || call.function == plan::Function::FormatFloat)
    return formatted_number(call);
  return call.function == plan::Function::PlainNumber ? std::optional(plain_number(call)) : std::nullopt;
}

}  // namespace firn::engine::trino
