// An error crosses Trino as the message of its function `fail`: a mark, then fields between colons, of which the last
// may hold anything.
#include <fmt/core.h>
#include <re2/re2.h>

#include "base/strings.h"
#include "engine/error_text.h"
#include "engine/trino/scalar/pattern.h"
#include "types/convert.h"
#include "types/decimal.h"

namespace firn::engine::trino {
namespace {

std::string quotation(const plan::Origin* origin) {
  return origin == nullptr ? "" : hex_encode("\nin expression " + quoted(*origin));
}

Error unconverted(const std::string& text, TypeKind from, const Type& to) {
  if (from == TypeKind::Number && to.kind == TypeKind::Number) return number_out_of_range(to, text);
  if (from == TypeKind::Float) return conversion_error(parse_float(text).value_or(0), {Type::floating(), to});
  return conversion_error(text, {Type{from}.is_semi_structured() ? Type::variant() : Type::varchar(), to});
}

}  // namespace

Sql failure(ErrorCode code, const Sql& message, const plan::Origin* origin) {
  return fmt::format("fail(concat({},coalesce({},'')))",
                     print_string(fmt::format("firn-error:{}:{}:{}:", code.number, code.sqlstate, quotation(origin))),
                     message);
}

Sql cast_failure(const Sql& text, const Type& from, const Type& to, const Sql& prefix, const plan::Origin* origin) {
  return fmt::format("fail(concat('firn-cast:{}:{}:{}:{}:{}:{}:',to_hex(to_utf8({})),':',substr({},1,1000)))",
                     static_cast<int>(from.kind), static_cast<int>(to.kind), to.precision, to.scale, to.length,
                     quotation(origin), prefix, text);
}

std::optional<Error> raised_error(std::string_view message) {
  static const RE2 kPlain(R"((?s)firn-error:(\d+):(\w{5}):(\w*):(.*))");
  static const RE2 kCast(R"((?s)firn-cast:(\d|1[0-3]):(\d|1[0-3]):(\d+):(\d+):(\d+):(\w*):(\w*):(.*))");
  const std::string whole(message);
  const auto decoded = [](const std::string& hex) { return hex_decode(hex).value_or(""); };
  int number = 0;
  std::string state;
  std::string origin;
  std::string text;
  if (RE2::FullMatch(whole, kPlain, &number, &state, &origin, &text))
    return Error(lasting_code(number, state), text + decoded(origin));
  int from = 0;
  Type to;
  std::string prefix;
  if (!RE2::FullMatch(whole, kCast, &from, &number, &to.precision, &to.scale, &to.length, &origin, &prefix, &text))
    return std::nullopt;
  to.kind = static_cast<TypeKind>(number);
  const Error error = unconverted(text, static_cast<TypeKind>(from), to);
  return Error(error.code(), decoded(prefix) + error.what() + decoded(origin));
}

Error refusal(std::string_view what) {
  return compilation_error(errc::kUnsupported, fmt::format("The Trino engine does not support {}.", what));
}

}  // namespace firn::engine::trino
