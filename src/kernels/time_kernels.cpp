// Parts, sums, differences and formats of dates and times.

#include "kernels/kernel.h"
#include "types/time_zone.h"

namespace firn::kernels {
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

Kernel with_time_argument(Kernel made, std::size_t position) {
  made.time_argument = position;
  return made;
}

}  // namespace

Kernels time_kernels() {
  return {
      kernel(Function::Extract, extract),        with_time_argument(kernel(Function::AddTime, add_units), 2),
      kernel(Function::CountTime, count),        with_time_argument(kernel(Function::TruncateTime, period_start), 1),
      kernel(Function::LastDay, last),           kernel(Function::MakeDate, make_date),
      kernel(Function::ZoneOffset, zone_offset), kernel(Function::WithOffset, with_offset),
      kernel(Function::FormatTime, format),      with_time_argument(kernel(kTimeOfDayFunction, time_of_day), 0)};
}

}  // namespace firn::kernels
