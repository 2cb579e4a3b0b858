#include "engine/duckdb/scalar/time_forms.h"

#include "kernels/kernel.h"

namespace firn::engine::duck {
namespace {

bool is_nanosecond(const plan::ExprRef& unit) {
  return static_cast<DatePart>(as_int64(std::get<plan::Literal>(unit->node).value)) == DatePart::Nanosecond;
}

/// The form of a time that has no more digits than a value of this type.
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

}  // namespace

std::string function_for(const std::string& kernel, const plan::Call& call, const Type& type) {
  const Kernel* own = find_kernel(call.function);
  const bool gives_time = own != nullptr ? own->result == Kernel::Result::Time : type.counts_nanoseconds();
  return gives_time ? time_function(kernel, form_of(call, type)) : kernel;
}

}  // namespace firn::engine::duck
