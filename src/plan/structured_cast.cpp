#include "plan/structured_cast.h"

#include "types/structure.h"

namespace firn::plan {

ExprRef structured_cast(Exprs args, const Type& type, FieldMatch match) {
  const Type from = args.front()->type;
  if (from.kind == TypeKind::Null) return null_of(type);
  // The kernel reads JSON, and refuses any that is no array or object.
  if (!from.is_semi_structured()) args.front() = call(Function::Cast, {args.front()}, Type::variant());
  if (args.size() < 2) args.push_back(text("UTC"));
  if (args.size() < 3) args.push_back(text(""));
  args.insert(args.end(), {text(encoded_type(from)), text(encoded_type(type)), integer(static_cast<int>(match))});
  return call(Function::StructuredCast, std::move(args), type);
}

}  // namespace firn::plan
