// The regular expression functions.

#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

/// Binds a primitive whose last argument is a capture group. If the call gives none, the flags decide.
template <Function Primitive, Type Result, std::size_t Arity>
ExprRef with_group(const Invocation& call) {
  Exprs args = call.args;
  args.resize(Arity, plan::integer(-1));
  return plan::call(Primitive, std::move(args), Result);
}

}  // namespace

FunctionFamily regexp_functions() {
  constexpr std::string_view kSearch =
      "text s, text pattern, [integer position = 1], [integer occurrence = 1], [text flags = 'c'], [integer group]";
  return {
      {"REGEXP_COUNT", "text s, text pattern, [integer position = 1], [text flags = 'c']", "The number of matches.",
       primitive<Function::RegexpCount, kCount>},
      {"REGEXP_INSTR",
       "text s, text pattern, [integer position = 1], [integer occurrence = 1], [integer after = 0], [text flags = "
       "'c'], [integer group]",
       "Where a match starts (or, with `after` 1, what follows it); 0 if there is none.",
       with_group<Function::RegexpPosition, kCount, 7>},
      {"REGEXP_LIKE RLIKE REGEXP", "text s, text pattern, [text flags = 'c']", "Whether the whole text matches.",
       primitive<Function::RegexpMatch, kBoolean>},
      {"REGEXP_REPLACE",
       "text s, text pattern, [text replacement = ''], [integer position = 1], [integer occurrence = 0], [text flags = "
       "'c']",
       "The text with one match, or for occurrence 0 all, replaced. `\\1` stands for a group.",
       primitive<Function::RegexpReplace, kText>},
      {"REGEXP_SUBSTR", kSearch, "A match, or with the flag `e` its first group; NULL if there is none.",
       with_group<Function::RegexpFind, kText, 6>},
      {"REGEXP_SUBSTR_ALL REGEXP_EXTRACT_ALL", kSearch, "An array of the matches; NULL if the pattern lacks the group.",
       with_group<Function::RegexpFindAll, kArray, 6>},
  };
}

}  // namespace firn::bind
