// The bitwise functions.

#include <algorithm>

#include "base/strings.h"
#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

bool is_bytes(const ExprRef& value) { return value->type.kind == TypeKind::Binary; }

/// Returns an argument as a whole number. Text that is no number counts as NULL.
ExprRef whole_operand(const Invocation& call, std::size_t index) {
  const ExprRef& value = call[index];
  if (value->type.kind == TypeKind::Varchar) return try_cast(value, kInteger, call.context);
  if (!converts_implicitly(value->type, kInteger)) throw argument_types_error(call.name, call.args, call.context);
  return to_integer(value, call.context);
}

/// Returns an argument that must be BINARY. Nothing but NULL converts to it.
ExprRef bytes_operand(const Invocation& call, std::size_t index) {
  if (call[index]->type.kind == TypeKind::Null) return plan::null_of(Type::binary(1));
  if (!is_bytes(call[index])) throw argument_types_error(call.name, call.args, call.context);
  return call[index];
}

std::string padded_side(const Invocation& call) {
  if (!call.has(2)) return "";
  const std::string* given = constant_text(call[2]);
  std::string side = given != nullptr ? ascii_upper(*given) : "";
  if (side != "LEFT" && side != "RIGHT") throw call.error("the side to pad must be 'LEFT' or 'RIGHT'");
  return side;
}

ExprRef combine_bits(const Invocation& call, Function of_numbers, const char* operation) {
  if (std::ranges::none_of(call.args, is_bytes)) {
    if (call.has(2)) throw call.error("only BINARY values take a side to pad");
    return plan::call(of_numbers, {whole_operand(call, 0), whole_operand(call, 1)}, kInteger);
  }
  const ExprRef a = bytes_operand(call, 0);
  const ExprRef b = bytes_operand(call, 1);
  return plan::call(Function::CombineBytes, {a, b, plan::text(operation), plan::text(padded_side(call))},
                    Type::binary(std::max(a->type.length, b->type.length)));
}

ExprRef invert_bits(const Invocation& call) {
  if (!is_bytes(call[0])) return plan::call(Function::BitXor, {whole_operand(call, 0), plan::integer(-1)}, kInteger);
  const ExprRef digits = call.apply("TRANSLATE", {call.apply("HEX_ENCODE", call.args), plan::text("0123456789ABCDEF"),
                                                  plan::text("FEDCBA9876543210")});
  return plan::call(Function::Decode, {digits, plan::text("HEX"), plan::boolean(false)}, call[0]->type);
}

template <Function OfNumbers>
ExprRef shift_bits(const Invocation& call) {
  const ExprRef bits = whole_operand(call, 1);
  if (!is_bytes(call[0])) return plan::call(OfNumbers, {whole_operand(call, 0), bits}, kInteger);
  return plan::call(Function::ShiftBytes, {call[0], bits, plan::boolean(OfNumbers == Function::ShiftLeft)},
                    call[0]->type);
}

}  // namespace

FunctionFamily bitwise_functions() {
  using Call = const Invocation&;
  constexpr std::string_view kPair = "any a, any b, [text padside]";
  return {
      {"BITAND BIT_AND", kPair,
       "The bits set in both integers or both BINARY values. Text that is no number counts as NULL. The shorter BINARY "
       "is padded with zeros on the 'LEFT' or 'RIGHT'.",
       [](Call c) { return combine_bits(c, Function::BitAnd, "AND"); }},
      {"BITNOT BIT_NOT", "any a", "An integer or BINARY with every bit inverted.", invert_bits},
      {"BITOR BIT_OR", kPair, "The bits set in either, with arguments as for BITAND.",
       [](Call c) { return combine_bits(c, Function::BitOr, "OR"); }},
      {"BITSHIFTLEFT BIT_SHIFTLEFT", "any a, any bits",
       "The bits moved left, within a signed integer of 128 bits or within the BINARY's length.",
       shift_bits<Function::ShiftLeft>},
      {"BITSHIFTRIGHT BIT_SHIFTRIGHT", "any a, any bits",
       "The bits moved right. An integer keeps its sign, and a BINARY its length.", shift_bits<Function::ShiftRight>},
      {"BITXOR BIT_XOR", kPair, "The bits set in exactly one, with arguments as for BITAND.",
       [](Call c) { return combine_bits(c, Function::BitXor, "XOR"); }},
      {"GETBIT", "integer a, integer position", "One bit, counted from 0 at the lowest.",
       [](Call c) { return c.apply("BITAND", {c.apply("BITSHIFTRIGHT", c.args), plan::integer(1)}); }},
  };
}

}  // namespace firn::bind
