// The functions of text and BINARY values.

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "bind/coercion.h"
#include "bind/functions/definition.h"
#include "bind/functions/lowering.h"
#include "bind/functions/operators.h"
#include "types/decimal.h"

namespace firn::bind {
namespace {

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

constexpr Type kPosition = Type::number(9);
/// This length exceeds that of any text.
constexpr std::int64_t kWholeText = 999'999'999;

ExprRef length(const Invocation& call) {
  return call.to(call[0]->type.kind == TypeKind::Binary ? Function::ByteLength : Function::Length, kCount);
}

ExprRef substring(const Invocation& call) {
  return plan::call(Function::Substring, {call[0], call[1], call.has(2) ? call[2] : plan::integer(kWholeText)},
                    call[0]->type);
}

ExprRef concat_with_separator(const Invocation& call) {
  Exprs parts{call[1]};
  for (std::size_t i = 2; call.has(i); ++i) parts.insert(parts.end(), {call[0], call[i]});
  if (call.has(2)) return bind_concat(parts, call.context);
  bind_concat(call.args, call.context);  // Refuses a mix of text and BINARY.
  return only_if(plan::is_not_null(call[0]), call[1]);
}

ExprRef insert(const Invocation& call) {
  const ExprRef before = bind_arithmetic(Arithmetic::Subtract, call[1], plan::integer(1), call.context);
  const ExprRef resume = bind_arithmetic(Arithmetic::Add, call[1], call[2], call.context);
  return bind_concat({call.apply("LEFT", {call[0], before}), call[3], call.apply("SUBSTR", {call[0], resume})},
                     call.context);
}

ExprRef init_cap(const Invocation& call) {
  const ExprRef delimiters = call.has(1) ? call[1] : plan::text(" \t\n\r\f\v!?@\"^#$&~_,.:;+-*%/|\\[](){}<>");
  return plan::call(Function::InitCap, {call[0], delimiters}, call[0]->type);
}

ExprRef token(const Invocation& call) {
  const auto from_zero = [&](const ExprRef& number) {
    ExprRef before = bind_arithmetic(Arithmetic::Subtract, number, plan::integer(1), call.context);
    if (constant_integer(number).value_or(0) > 0) return before;
    return only_if(bind_comparison(Function::Greater, number, plan::integer(0), call.context), before);
  };
  const ExprRef index = with_value(call[2], from_zero);
  return to_text(bind_subscript(call.apply("STRTOK_TO_ARRAY", {call[0], call[1]}), index, call.context), call.context);
}

ExprRef edit_distance(const Invocation& call) {
  const ExprRef distance = plan::call(Function::EditDistance, {call[0], call[1]}, kPosition);
  return call.has(2) ? call.apply("LEAST", {distance, call.apply("GREATEST", {call[2], plan::integer(0)})}) : distance;
}

ExprRef upper_case(const Invocation& call) {
  constexpr int kMostGrowth = 3;
  const int length = call[0]->type.length;
  return call.to(Function::Upper,
                 Type::varchar(std::max(length, std::min(length * kMostGrowth, kDefaultVarcharLength))));
}

ExprRef translate_characters(const Invocation& call) {
  const std::string* from = constant_text(call[1]);
  const std::string* to = constant_text(call[2]);
  ExprRef translated = call.to(Function::Translate, call[0]->type);
  if (from != nullptr && to != nullptr && utf8::length(*to) <= utf8::length(*from)) return translated;
  const ExprRef is_longer = bind_comparison(Function::Greater, call.apply("LENGTH", {call[2]}),
                                            call.apply("LENGTH", {call[1]}), call.context);
  const ExprRef message = bind_concat(
      {string_literal("String '"), call[2], string_literal("' is too long and would be truncated")}, call.context);
  return plan::if_else(is_longer, plan::fail(errc::kTooLong, message, translated->type), translated);
}

template <PatternKind Kind>
ExprRef like(const Invocation& call) {
  return bind_like(Kind, call[0], {call[1]}, false, call.has(2) ? call[2] : nullptr, call.context);
}

ExprRef encode(const ExprRef& bytes, const char* encoding, const Type& type = kText) {
  return plan::call(Function::Encode, {bytes, plan::text(encoding)}, type);
}

ExprRef hex_encode(const Invocation& call) {
  const ExprRef hex = encode(call[0], "HEX");
  const Invocation setting{call.name, {call[0], explicit_cast(call[1], kInteger, call.context)}, call.context};
  return setting.constant(1, 0, 1) == 1 ? hex : call.apply("LOWER", {hex});
}

/// Binds HEX_DECODE_STRING and the similar functions. The function's name says which encoding it takes, and how.
ExprRef decode_text(const Invocation& call) {
  const ExprRef lenient = plan::boolean(call.name.starts_with("TRY_"));
  const ExprRef encoding = plan::text(call.name.find("HEX") != std::string_view::npos ? "HEX" : "BASE64");
  const ExprRef bytes = plan::call(Function::Decode, {call[0], encoding, lenient}, Type::binary());
  return call.name.ends_with("BINARY") ? bytes : plan::call(Function::Utf8Text, {bytes, lenient}, kText);
}

ExprRef digest(const Invocation& call, std::string algorithm, int size) {
  const ExprRef bytes = plan::call(Function::Digest, {call[0], plan::text(std::move(algorithm))}, Type::binary(size));
  return call.name.ends_with("BINARY") ? bytes : call.apply("LOWER", {encode(bytes, "HEX", Type::varchar(size * 2))});
}

ExprRef md5(const Invocation& call) { return digest(call, "MD5", 16); }
ExprRef sha1(const Invocation& call) { return digest(call, "SHA1", 20); }

ExprRef sha2(const Invocation& call) {
  const std::int64_t bits = call.constant(1, 224, 512);
  if (bits != 224 && bits % 128 != 0) throw call.error("the size must be 224, 256, 384 or 512");
  return digest(call, fmt::format("SHA{}", bits), 64);
}

/// Lets a function of text take BINARY too, by giving it a character for each byte.
template <ScalarBinder OfText>
ExprRef or_bytes(const Invocation& call) {
  const auto is = [](TypeKind kind) { return [kind](const ExprRef& arg) { return arg->type.kind == kind; }; };
  if (std::ranges::none_of(call.args, is(TypeKind::Binary))) return OfText(call);
  Invocation texts = call;
  for (ExprRef& arg : texts.args) {
    const auto* constant = arg->as<plan::Literal>();
    if (is(TypeKind::Varchar)(arg) && (constant == nullptr || !is_null(constant->value))) {
      throw argument_types_error(call.name, call.args, call.context);
    }
    if (is(TypeKind::Binary)(arg)) arg = plan::call(Function::BytesAsText, {arg}, kText);
  }
  const ExprRef result = OfText(texts);
  return is(TypeKind::Varchar)(result) ? plan::call(Function::TextAsBytes, {result}, Type::binary()) : result;
}

ExprRef left(const Invocation& call) { return call.apply("SUBSTR", {call[0], plan::integer(1), call[1]}); }

/// Returns the last three characters of Base64, completed from those given.
ExprRef base64_alphabet(const Invocation& call, std::size_t index) {
  constexpr std::string_view kUsual = "+/=";
  const std::string* given = constant_text(call[index]);
  if (given == nullptr || given->size() > kUsual.size())
    throw call.error("the alphabet needs to be a constant of up to three characters");
  return plan::text(*given + std::string(kUsual.substr(given->size())));
}

ExprRef base64_encode(const Invocation& call) {
  constexpr std::int64_t kLongestLine = 1000;
  if (const std::string* second = constant_text(call[1]); second != nullptr && !call.has(2) && !is_number_text(*second))
    return call.apply(call.name, {call[0], plan::integer(0), call[1]});
  ExprRef text = encode(call[0], "BASE64");
  if (call.has(2)) text = call.apply("TRANSLATE", {text, plan::text("+/="), base64_alphabet(call, 2)});
  const Invocation setting{call.name, {call[0], to_integer(call[1], call.context)}, call.context};
  const std::int64_t width = setting.constant(1, 0, kLongestLine);
  if (width == 0) return text;
  const ExprRef lines = call.apply("REGEXP_SUBSTR_ALL", {text, plan::text(fmt::format(".{{1,{}}}", width))});
  return call.apply("ARRAY_TO_STRING", {lines, plan::text("\n")});
}

ExprRef base64_decode(const Invocation& call) {
  if (!call.has(1)) return decode_text(call);
  return decode_text(
      {call.name, {call.apply("TRANSLATE", {call[0], base64_alphabet(call, 1), plan::text("+/=")})}, call.context});
}

/// Returns eight of the digest's bytes as an unsigned number.
template <int FirstDigit>
ExprRef md5_number(const Invocation& call) {
  const ExprRef digits =
      call.apply("SUBSTR", {call.apply("MD5", call.args), plan::integer(FirstDigit), plan::integer(16)});
  return call.apply("TO_NUMBER", {digits, plan::text(std::string(16, 'X')), plan::integer(20)});
}

template <bool KeepSecond>
ExprRef soundex(const Invocation& call) {
  return plan::call(Function::Soundex, {call[0], plan::boolean(KeepSecond)}, Type::varchar(7));
}

}  // namespace

FunctionFamily string_functions() {
  using Call = const Invocation&;
  return {
      {"ASCII", "text s", "The first byte, or 0 for an empty text.", primitive<Function::FirstByte, Type::number(4)>},
      {"BASE64_DECODE_BINARY", "text encoded, [text alphabet]", "The bytes that Base64 text stands for.",
       base64_decode},
      {"BASE64_DECODE_STRING", "text encoded, [text alphabet]", "The text that Base64 text stands for.", base64_decode},
      {"BASE64_ENCODE", "string s, [any line_length = 0], [text alphabet]",
       "In Base64. The alphabet stands in for `+/=`, and may come without a line length.", base64_encode},
      {"BIT_LENGTH", "string s", "The length in bits.",
       [](Call c) {
         return bind_arithmetic(Arithmetic::Multiply, c.to(Function::ByteLength, kCount), number_literal("8"),
                                c.context);
       }},
      {"CHR CHAR", "integer code", "The character with a Unicode code point.",
       primitive<Function::Character, Type::varchar(1)>},
      {"CONCAT", "string s...", "The texts joined; NULL if any is NULL.",
       [](Call c) { return bind_concat(c.args, c.context); }},
      {"CONCAT_WS", "string separator, string s...", "The texts joined by a separator; NULL if any is NULL.",
       concat_with_separator},
      {"CONTAINS", "string s, string part", "Whether the text contains the part.",
       or_bytes<primitive<Function::Contains, kBoolean>>},
      {"EDITDISTANCE", "text a, text b, [integer most]", "The Levenshtein distance.", edit_distance},
      {"ENDSWITH", "string s, string suffix", "Whether the text ends with the suffix.",
       or_bytes<primitive<Function::EndsWith, kBoolean>>},
      {"HEX_DECODE_BINARY", "text encoded", "The bytes that hexadecimal text stands for.", decode_text},
      {"HEX_DECODE_STRING", "text encoded", "The text that hexadecimal text stands for.", decode_text},
      {"HEX_ENCODE", "string s, [any upper = 1]", "In hexadecimal; in lower case if `upper` is 0 or FALSE.",
       hex_encode},
      {"ILIKE", "text s, text pattern, [text escape]", "The ILIKE operator.", like<PatternKind::ILike>},
      {"INITCAP", "text s, [text delimiters]", "Each word with a capital, and the rest in lower case.", init_cap},
      {"INSERT", "string s, integer position, integer length, string replacement", "The text with a stretch replaced.",
       or_bytes<insert>},
      {"JAROWINKLER_SIMILARITY", "text a, text b", "How alike they are, from 0 to 100, ignoring case.",
       primitive<Function::JaroWinkler, kPosition>},
      {"LEFT", "string s, integer count", "The first characters.", or_bytes<left>},
      {"LENGTH LEN", "string s", "The number of characters, or of bytes in a BINARY.", length},
      {"LIKE", "text s, text pattern, [text escape]", "The LIKE operator.", like<PatternKind::Like>},
      {"LOWER", "text s", "In lower case.", same_type<Function::Lower>},
      {"LPAD", "string s, integer length, [string pad = ' ']", "Padded on the left, or cut, to a length.",
       or_bytes<primitive<Function::PadStart, kText>>},
      {"LTRIM", "text s, [text characters = ' ']", "Without these characters at its start.",
       same_type<Function::TrimStart>},
      {"MD5 MD5_HEX", "string s", "The MD5 digest in hexadecimal.", md5},
      {"MD5_BINARY", "string s", "The MD5 digest.", md5},
      {"MD5_NUMBER_LOWER64", "string s", "The last eight bytes of the MD5 digest, as a number.", md5_number<17>},
      {"MD5_NUMBER_UPPER64", "string s", "The first eight bytes of the MD5 digest, as a number.", md5_number<1>},
      {"OCTET_LENGTH", "string s", "The number of bytes.", primitive<Function::ByteLength, kCount>},
      {"PARSE_IP", "text address, text type, [boolean permissive = FALSE]",
       "The parts of an 'INET' or 'CIDR' address. If permissive, a bad one gives an object with an `error`.",
       primitive<Function::ParseIp, kObject>},
      {"PARSE_URL", "text url, [boolean permissive = FALSE]",
       "The parts of a URL. If permissive, a bad one gives an object with an `error`.",
       primitive<Function::ParseUrl, kObject>},
      {"POSITION CHARINDEX", "string part, string s, [integer start = 1]",
       "Where the part first occurs, from 1; 0 if it does not.", or_bytes<primitive<Function::Position, kPosition>>},
      {"REPEAT", "text s, integer count", "The text repeated.", primitive<Function::Repeat, kText>},
      {"REPLACE", "text s, text part, [text replacement = '']", "The text with every occurrence replaced.",
       primitive<Function::Replace, kText>},
      {"REVERSE", "string s", "The characters backwards.", or_bytes<same_type<Function::Reverse>>},
      {"RIGHT", "string s, integer count", "The last characters.", or_bytes<same_type<Function::Right>>},
      {"RPAD", "string s, integer length, [string pad = ' ']", "Padded on the right, or cut, to a length.",
       or_bytes<primitive<Function::PadEnd, kText>>},
      {"RTRIM", "text s, [text characters = ' ']", "Without these characters at its end.",
       same_type<Function::TrimEnd>},
      {"RTRIMMED_LENGTH", "text s", "The length without trailing spaces.",
       [](Call c) { return c.apply("LENGTH", {c.apply("RTRIM", c.args)}); }},
      {"SHA1 SHA1_HEX", "string s", "The SHA-1 digest in hexadecimal.", sha1},
      {"SHA1_BINARY", "string s", "The SHA-1 digest.", sha1},
      {"SHA2 SHA2_HEX", "string s, [integer bits = 256]", "The SHA-2 digest in hexadecimal.", sha2},
      {"SHA2_BINARY", "string s, [integer bits = 256]", "The SHA-2 digest.", sha2},
      {"SOUNDEX", "text s", "A code for how an English word sounds.", soundex<false>},
      {"SOUNDEX_P123", "text s", "SOUNDEX, but keeping a second letter that sounds like the first.", soundex<true>},
      {"SPACE", "integer count", "So many spaces.", [](Call c) { return c.apply("REPEAT", {plan::text(" "), c[0]}); }},
      {"SPLIT", "text s, text separator", "An array of the pieces between separators.",
       primitive<Function::Split, kArray>},
      {"SPLIT_PART", "text s, text separator, integer index",
       "One piece, from 1; negative counts from the end. Empty if there is none.", same_type<Function::SplitPart>},
      {"STARTSWITH", "string s, string prefix", "Whether the text starts with the prefix.",
       or_bytes<primitive<Function::StartsWith, kBoolean>>},
      {"STRTOK", "text s, [text delimiters = ' '], [integer index = 1]", "One token, from 1; NULL if there is none.",
       token},
      {"STRTOK_TO_ARRAY", "text s, [text delimiters = ' ']", "An array of the tokens between any of the delimiters.",
       primitive<Function::Tokenize, kArray>},
      {"SUBSTR SUBSTRING", "string s, integer start, [integer length]",
       "Part of a text, from 1; a negative start counts from the end.", or_bytes<substring>},
      {"TRANSLATE", "text s, text from, text to",
       "Each character replaced by its counterpart, or dropped if it has none. `to` cannot be the longer.",
       translate_characters},
      {"TRIM", "text s, [text characters = ' ']", "Without these characters at either end.",
       same_type<Function::TrimBoth>},
      {"TRY_BASE64_DECODE_BINARY", "text encoded, [text alphabet]",
       "BASE64_DECODE_BINARY, with NULL in place of an error.", base64_decode},
      {"TRY_BASE64_DECODE_STRING", "text encoded, [text alphabet]",
       "BASE64_DECODE_STRING, with NULL in place of an error.", base64_decode},
      {"TRY_HEX_DECODE_BINARY", "text encoded", "HEX_DECODE_BINARY, with NULL in place of an error.", decode_text},
      {"TRY_HEX_DECODE_STRING", "text encoded", "HEX_DECODE_STRING, with NULL in place of an error.", decode_text},
      {"UNICODE", "text s", "The first character's code point, or 0 for an empty text.",
       primitive<Function::CodePoint, kCount>},
      {"UPPER", "text s", "In upper case, which may be longer: `ß` becomes `SS`.", upper_case},
  };
}

}  // namespace firn::bind
