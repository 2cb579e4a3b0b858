// Binds the next number of a sequence or an AUTOINCREMENT field.

#include "bind/binder.h"

namespace firn::bind {

plan::ExprRef next_value(ObjectId owner, FieldId field, const catalog::Numbering& numbering) {
  constexpr Type kWord = Type::number(19);
  return plan::call(plan::Function::NextValue,
                    {plan::integer(raw(owner)), plan::integer(raw(field)),
                     plan::literal(Int128{numbering.start}, kWord), plan::literal(Int128{numbering.step}, kWord)},
                    kWord);
}

plan::ExprRef bind_next_value(Binder& binder, const sql::Name& name) {
  const auto& sequence = binder.place().names.object<catalog::Sequence>(name);
  binder.place().names.access().require(sequence, catalog::kUsage);
  binder.depend_on(sequence.id);
  binder.note(Construct::Kind::VolatileFunction, "NEXTVAL", name.location);
  return next_value(sequence.id, {}, sequence.numbering);
}

}  // namespace firn::bind
