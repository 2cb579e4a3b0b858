#include <fmt/core.h>

#include <limits>

#include "kernels/kernel.h"
#include "types/time_zone.h"

namespace firn::engine::duck {
namespace {

using plan::Function;

std::int64_t extract(DatePart part, FineTime time) { return extract_part(part, time); }
std::int64_t count(DatePart unit, FineTime from, FineTime to) { return count_boundaries(unit, from.micros, to.micros); }
FineTime period_start(DatePart unit, FineTime time) {
  return unit == DatePart::Nanosecond ? time : FineTime{truncate_time(unit, time.micros)};
}
FineTime last(DatePart unit, FineTime time) { return {last_day(unit, time.micros)}; }
FineTime make_date(std::int64_t year, std::int64_t month, std::int64_t day) {
  return {normalized_date(year, month, day)};
}
FineTime time_of_day(FineTime time) { return {floor_modulo(time.micros, kMicrosPerDay), time.nanos}; }

std::int64_t zone_offset(Int128 packed) { return ZonedTime::unpack(packed).offset_minutes; }
Int128 with_offset(FineTime wall, int minutes) {
  return ZonedTime{ZonedTime::from_wall(wall.micros, minutes).utc, minutes, wall.nanos}.packed();
}

std::string format(FineTime wall, std::optional<int> offset_minutes, std::string_view pattern) {
  return format_time({wall.micros, offset_minutes, wall.nanos}, pattern);
}

/// Gives each row of the first argument to `body`, in a loop that the compiler sees whole.
template <class Body>
Kernel each_time(std::string_view name, Kernel::Result result, Body body) {
  return {std::string(name), result, Kernel::kVariadic, [body](Arguments args, VectorWriter& out, idx_t rows) {
            for (idx_t row = 0; row < rows; ++row) {
              if (args[0].is_null(row)) {
                out.set_null(row);
              } else {
                adapt::write(out, row, body(args, row));
              }
            }
          }};
}

std::int64_t whole_micros(Arguments args, idx_t row) {
  const FineTime time = args[0].time(row);
  if (time.nanos != 0) throw Error(errc::kOutOfRange, std::string(args[1].text(row)));
  return time.micros;
}

std::int64_t nanos_for_parquet(Arguments args, idx_t row) {
  const Int128 count = args[0].nanoseconds(row);
  if (count == static_cast<std::int64_t>(count)) return static_cast<std::int64_t>(count);
  throw Error(
      errc::kOutOfRange,
      fmt::format("Column {} has nanoseconds, which Parquet holds only for the years 1678 to 2261, and also the "
                  "year {}. Cast it to a scale of 6, or to text.",
                  args[1].text(row), civil_date(args[0].time(row).micros).year));
}

Kernel with_time_argument(Kernel made, std::size_t position) {
  made.time_argument = position;
  return made;
}

}  // namespace

Kernels time_kernels() {
  using Result = Kernel::Result;
  return {kernel(Function::Extract, extract),
          with_time_argument(kernel(Function::AddTime, add_units), 2),
          kernel(Function::CountTime, count),
          with_time_argument(kernel(Function::TruncateTime, period_start), 1),
          kernel(Function::LastDay, last),
          kernel(Function::MakeDate, make_date),
          kernel(Function::ZoneOffset, zone_offset),
          kernel(Function::WithOffset, with_offset),
          kernel(Function::FormatTime, format),
          with_time_argument(kernel(kTimeOfDayFunction, time_of_day), 0),
          each_time(kSameTimeFunction, Result::Time, [](Arguments args, idx_t row) { return args[0].time(row); }),
          each_time(kWholeMicrosFunction, Result::Integer,
                    [](Arguments args, idx_t row) { return whole_micros(args, row); }),
          each_time(kParquetNanosFunction, Result::Integer, nanos_for_parquet)};
}

}  // namespace firn::engine::duck
