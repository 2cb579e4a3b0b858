#pragma once

#include <string>
#include <string_view>

#include "types/decimal.h"

// Numbers as text, in the formats of types/number_format.h.
namespace firn {

/// A number that does not fit shows `#` for each digit.
std::string format_number(Decimal number, std::string_view format);
std::string format_float(double number, std::string_view format);

/// The text that a query gets from a FLOAT. As in Snowflake it has nine decimals, but from 10 to 15 digits in all.
std::string rounded_float_text(double number);

}  // namespace firn
