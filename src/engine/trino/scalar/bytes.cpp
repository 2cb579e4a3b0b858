// Trino has no bitwise operations on VARBINARY, so they go through hexadecimal or binary digits.
#include "base/strings.h"
#include "engine/error_text.h"
#include "engine/trino/scalar/pattern.h"

namespace firn::engine::trino {
namespace {

Sql combined_bytes(const Site& call) {
  const std::string& side = call.text(3);
  return with(call[0].sql, [&](const Sql& a) {
    return with(call[1].sql, [&](const Sql& b) {
      const auto digits = [&](const Sql& own, const Sql& other) {
        return fill("regexp_extract_all(@2(to_hex(@0),2*greatest(length(@0),length(@1)),'0'),'.')",
                    {own, other, side == "LEFT" ? "lpad" : "rpad"});
      };
      Sql result = fill(
          "from_hex(array_join(zip_with(@0,@1,(x#,y#)->to_base(bitwise_@2(from_base(x#,16),from_base(y#,16)),16)),''))",
          {digits(a, b), digits(b, a), ascii_lower(call.text(2))});
      if (!side.empty()) return result;
      const Sql message = fill(
          "concat('The lengths of two variable-sized fields do not match: first length ',CAST(length(@0) AS VARCHAR),"
          "', second length ',CAST(length(@1) AS VARCHAR))",
          {a, b});
      return fill("IF(length(@0)<>length(@1),@2,@3)",
                  {a, b, failure(errc::kUnequalLengths, message, call.origin), result});
    });
  });
}

Sql shifted_bytes(const Site& call) {
  const Sql bits =
      fill("regexp_replace(to_hex(@0),'(.)',x#->lpad(to_base(from_base(x#[1],16),2),4,'0'))", {call[0].sql});
  const Sql count = fill(
      "IF(@0<0,@1,@0)",
      {call[1].whole(), failure(errc::kOutOfRange, "'The count of bits to shift by cannot be negative'", call.origin)});
  const Sql moved = fill(call.flag(2) ? "rpad(substr(@0,least(@1,length(@0))+1),length(@0),'0')"
                                      : "lpad(substr(@0,1,greatest(length(@0)-@1,0)),length(@0),'0')",
                         {bits, count});
  return fill("from_hex(regexp_replace(@0,'(....)',x#->to_base(from_base(x#[1],2),16)))", {moved});
}

}  // namespace

std::optional<Sql> print_bytes_function(const Site& call) {
  if (call.function == plan::Function::CombineBytes) return combined_bytes(call);
  return call.function == plan::Function::ShiftBytes ? std::optional(shifted_bytes(call)) : std::nullopt;
}

}  // namespace firn::engine::trino
