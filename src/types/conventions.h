#pragma once

#include <string>
#include <string_view>

#include "base/stored_members.h"
#include "types/type.h"
#include "types/value.h"

namespace firn {

/// The session parameters, besides the time zone, that bear on what a query means. A dynamic table keeps those that it
/// was created under. An empty format is AUTO for input, and the default for output.
struct Conventions {
  int week_start = 0;  ///< 1 for Monday to 7 for Sunday. Zero is Monday too, with DAYOFWEEK counting from Sunday.
  int week_of_year_policy = 0;
  int century_start = 1970;
  bool nulls_lowest = false;
  bool fold_quoted_names = false;
  bool day_is_24_hours = false;                      ///< Also across a change of the clocks.
  TypeKind timestamp_kind = TypeKind::TimestampNtz;  ///< What TIMESTAMP means.
  std::string date_input, time_input, timestamp_input, binary_input;
  std::string date_output, time_output, ntz_output, ltz_output, tz_output, binary_output;

  [[nodiscard]] std::string_view input_format(TypeKind kind) const;
  [[nodiscard]] std::string_view output_format(TypeKind kind) const;

  FIRN_STORED_MEMBERS(week_start, week_of_year_policy, century_start, nulls_lowest, fold_quoted_names, timestamp_kind,
                      date_input, time_input, timestamp_input, binary_input, date_output, time_output, ntz_output,
                      ltz_output, tz_output, binary_output, day_is_24_hours)
};

/// Does what value_text does, but in the output format for the type.
std::string output_text(const Value& value, const Type& type, std::string_view time_zone,
                        const Conventions& conventions);

}  // namespace firn
