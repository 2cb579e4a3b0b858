#include "engine/duckdb/scalar/time_forms.h"

#include <fmt/core.h>

#include "engine/duckdb/scalar/register.h"

namespace firn::engine::duck {
namespace {

using kernels::Arguments;

bool is_nanosecond(const plan::ExprRef& unit) {
  return static_cast<DatePart>(as_int64(std::get<plan::Literal>(unit->node).value)) == DatePart::Nanosecond;
}

/// Returns the form of a time that has no more digits than a value of this type.
TimeForm form_from(const Type& source) {
  const bool is_text = source.kind == TypeKind::Varchar || source.is_semi_structured();
  if (!is_text && source.scale <= kMicrosecondScale) return TimeForm::Micros;
  return source.counts_nanoseconds() ? TimeForm::AsArgument : TimeForm::Nanos;
}

TimeForm form_of(const plan::Call& call, const Type& type) {
  if (type.kind == TypeKind::Date) return TimeForm::Date;
  if (type.scale <= kMicrosecondScale) return TimeForm::Micros;
  switch (call.function) {
    case plan::Function::AddTime:
      return is_nanosecond(call.args[0]) ? TimeForm::Nanos : form_from(call.args[2]->type);
    case plan::Function::TruncateTime:
      return is_nanosecond(call.args[0]) ? form_from(call.args[1]->type) : TimeForm::Micros;
    default:
      return form_from(call.args[0]->type);
  }
}

/// Gives each row of the first argument to `body`, in a loop that the compiler sees whole.
template <class Body>
Kernel each_time(std::string_view name, Kernel::Result result, Body body) {
  return {std::string(name), result, Kernel::kVariadic, [body](Arguments args, ColumnWriter& out, idx_t rows) {
            for (idx_t row = 0; row < rows; ++row) {
              if (args[0].is_null(row)) {
                out.set_null(row);
              } else {
                kernels::adapt::write(out, row, body(args, row));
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

}  // namespace

const kernels::Kernels& time_form_kernels() {
  using Result = Kernel::Result;
  static const kernels::Kernels all{
      each_time(kSameTimeFunction, Result::Time, [](Arguments args, idx_t row) { return args[0].time(row); }),
      each_time(kWholeMicrosFunction, Result::Integer,
                [](Arguments args, idx_t row) { return whole_micros(args, row); }),
      each_time(kParquetNanosFunction, Result::Integer, nanos_for_parquet)};
  return all;
}

std::string function_for(const std::string& kernel, const plan::Call& call, const Type& type) {
  const Kernel* own = kernels::find_kernel(call.function);
  const bool gives_time = own != nullptr ? own->result == Kernel::Result::Time : type.counts_nanoseconds();
  return gives_time ? time_function(kernel, form_of(call, type)) : kernel;
}

}  // namespace firn::engine::duck
