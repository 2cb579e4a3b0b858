// Prints the functions of strings as Trino's SQL.

#include <map>
#include <span>

#include "base/join.h"
#include "base/letter_case.h"
#include "base/strings.h"
#include "engine/trino/scalar/json.h"

namespace firn::engine::trino {
namespace {

using enum plan::Function;

std::string_view pattern_of(plan::Function function) {
  static const std::map<plan::Function, std::string_view> kPatterns{
      {Length, "length(@0)"},
      {Lower, "lower(@0)"},
      {TrimStart, "ltrim(@0,@1)"},
      {TrimEnd, "rtrim(@0,@1)"},
      {TrimBoth, "trim(BOTH @1 FROM @0)"},
      {Right, "substr(@0,greatest(length(@0)-@1,0)+1)"},
      {Replace, "IF(@1='',concat(@0,substr(@2,1,0)),replace(@0,@1,@2))"},
      {Position,
       "IF(@2>greatest(length(@1),1) AND @0 IS NOT NULL,0,transform(ARRAY[strpos(substr(@1,greatest(@2,1)),@0)],"
       "p#->IF(p#=0,0,p#+greatest(@2,1)-1))[1])"},
      {StartsWith, "starts_with(@0,@1)"},
      {EndsWith, "starts_with(reverse(@0),reverse(@1))"},
      {Contains, "(strpos(@0,@1)>0)"},
      {Like, "(@0 LIKE @1)"},
      {ILike, "(lower(@0) LIKE lower(@1))"},
      {PadStart, "IF(@2='',substr(@0,1,@1),lpad(@0,greatest(@1,0),@2))"},
      {PadEnd, "IF(@2='',substr(@0,1,@1),rpad(@0,greatest(@1,0),@2))"},
      {Repeat, "IF(@0='' AND @1 IS NOT NULL,'',rpad(VARCHAR '',greatest(@1,0)*length(@0),@0))"},
      {Reverse, "reverse(@0)"},
      {SplitPart,
       "IF(@0 IS NULL OR @1 IS NULL OR @2 IS NULL,NULL,"
       "coalesce(element_at(IF(@1='',ARRAY[@0],split(@0,@1)),IF(@2=0,1,@2)),''))"},
      {Translate, "translate(@0,@1,@2)"},
      {CodePoint, "IF(@0='',BIGINT '0',codepoint(CAST(substr(@0,1,1) AS VARCHAR(1))))"},
      {FirstByte, "IF(@0='',0,from_base(substr(to_hex(to_utf8(@0)),1,2),16))"},
      {Character, "CAST(chr(@0) AS VARCHAR)"},
      {EditDistance, "levenshtein_distance(@0,@1)"},
      {BytesAsText, "regexp_replace(to_hex(@0),'(..)',x#->CAST(chr(from_base(x#[1],16)) AS VARCHAR))"},
      {TextAsBytes,
       "from_hex(regexp_replace(@0,'(?s)(.)',x#->lpad(to_base(codepoint(CAST(x#[1] AS VARCHAR(1))),16),2,'0')))"},
  };
  const auto found = kPatterns.find(function);
  return found == kPatterns.end() ? "" : found->second;
}

/// A long concatenation is split in halves, since Trino limits a call's arguments.
Sql concatenation(std::span<const Operand> parts, const Type& type) {
  constexpr std::size_t kMostArguments = 100;
  if (parts.size() == 1) return parts.front().as(type);
  if (parts.size() <= kMostArguments)
    return "concat(" + join_text(parts, ",", [&](const Operand& part) { return part.as(type); }) + ")";
  const std::size_t half = parts.size() / 2;
  return fill("concat(@0,@1)", {concatenation(parts.first(half), type), concatenation(parts.subspan(half), type)});
}

/// Trino lets an escape come only before a wildcard or itself, so it is dropped before anything else.
Sql like_escaped(const Site& call) {
  const std::string& escape = call.text(2);
  if (utf8::length(escape) != 1) throw Lacking("its escape is not one character");
  const Sql mark = print_string(escape);
  const Sql pattern = fill("regexp_replace(@0,@1,x#->IF(x#[1] IN('%','_',@2),concat(@2,x#[1]),x#[1]))",
                           {call[1].sql, print_string("(?s)" + escaped_characters(escape) + "(.)"), mark});
  return fill(call.function == LikeEscaped ? "(@0 LIKE @1 ESCAPE @2)" : "(lower(@0) LIKE lower(@1) ESCAPE lower(@2))",
              {call[0].sql, pattern, mark});
}

/// Trino gives one capital for each letter, so those that have several are replaced first. All are below U+10000.
Sql upper_case(const Sql& text) {
  static const auto kSpecial = [] {
    std::pair<std::string, std::string> special;
    for (char32_t c = 0x80; c < 0x10000; ++c) {
      if (c >= 0xD800 && c < 0xE000) continue;
      const std::string letter = utf8::encode(std::u32string(1, c));
      const std::string capitals = full_upper(letter);
      if (utf8::length(capitals) == 1) continue;
      special.first += letter;
      special.second += capitals + ',';
    }
    return special;
  }();
  const auto& [letters, capitals] = kSpecial;
  return fill("upper(regexp_replace(@0,@1,x#->split_part(@2,',',strpos(@3,x#[1]))))",
              {text, print_string("([" + letters + "])"), print_string(capitals), print_string(letters)});
}

/// Returns a pattern for a run of any characters but these.
Sql run_without(const std::string& characters) {
  return print_string(characters.empty() ? "(?s)(.+)" : "([^" + escaped_characters(characters) + "]+)");
}

Sql digest(const Site& call) {
  const std::string name = ascii_lower(call.text(1));
  if (name == "sha224" || name == "sha384") throw Lacking("Trino has no such digest");
  return fill(call[0].type.kind == TypeKind::Binary ? "@0(@1)" : "@0(to_utf8(@1))", {name, call[0].sql});
}

Sql checked(const Site& call, const Sql& attempt, const Sql& message, bool lenient) {
  if (lenient) return attempt;
  return fill("coalesce(@0,IF(@1 IS NOT NULL,@2))",
              {attempt, call[0].sql, failure(errc::kBadEncoding, message, call.origin)});
}

Sql utf8_text(const Site& call, bool lenient) {
  return checked(call, call.fill("IF(to_utf8(from_utf8(@0))=@0,from_utf8(@0))"),
                 call.fill("concat('Invalid UTF8 detected in the bytes ',to_hex(substr(@0,1,100)))"), lenient);
}

Sql coding(const Site& call) {
  const std::string name = ascii_lower(call.text(1));
  const bool is_utf8 = name == "utf-8" || name == "utf8";
  if (!is_utf8 && name != "hex" && name != "base64") {
    if (call.function == Decode && call.flag(2)) return print_literal({}, call.type);
    throw Lacking("its format must be HEX, BASE64 or UTF-8");
  }
  if (call.function == Encode) {
    const bool is_bytes = call[0].type.kind == TypeKind::Binary;
    if (is_utf8) return is_bytes ? utf8_text(call, false) : call[0].sql;
    return call.fill("to_" + name + (is_bytes ? "(@0)" : "(to_utf8(@0))"));
  }
  if (is_utf8) return call.fill("to_utf8(@0)");
  return checked(call, call.fill(name == "hex" ? "try(from_hex(@0))" : R"(try(from_base64(regexp_replace(@0,'\s'))))"),
                 call.fill("concat('The following string is not a legal " + name + "-encoded value: ''',@0,'''')"),
                 call.flag(2));
}

std::optional<Sql> text_function(const Site& call) {
  switch (call.function) {
    case Concat:
      return concatenation(call.args, call.type);
    case Upper:
      return upper_case(call[0].sql);
    case ByteLength:
      return call.fill(call[0].type.kind == TypeKind::Binary ? "length(@0)" : "length(to_utf8(@0))");
    case Substring:
      return call.fill(call.args.size() > 2 ? "substr(@0,IF(@1=0,1,@1),@2)" : "substr(@0,IF(@1=0,1,@1))");
    case LikeEscaped:
    case ILikeEscaped:
      return like_escaped(call);
    case Split:
      return json_array(each(call.fill("IF(@1='' AND @0 IS NOT NULL,ARRAY[@0],split(@0,@1))"), json_string));
    case Tokenize:
      return json_array(each(fill("regexp_extract_all(@0,@1)", {call[0].sql, run_without(call.text(1))}), json_string));
    case InitCap:
      return fill("regexp_replace(@0,@1,x#->concat(replace(upper(substr(x#[1],1,1)),'ß','ẞ'),lower(substr(x#[1],2))))",
                  {call[0].sql, run_without(call.text(1))});
    case Digest:
      return digest(call);
    case Encode:
    case Decode:
      return coding(call);
    case Utf8Text:
      return utf8_text(call, call.flag(1));
    default:
      break;
  }
  const std::string_view pattern = pattern_of(call.function);
  return pattern.empty() ? std::nullopt : std::optional(call.fill(pattern));
}

}  // namespace

std::optional<Sql> print_text_function(const Site& call) {
  // Calls of REPLACE come in long chains, so the usual one reads its text only once.
  const auto* sought = call.function == Replace ? std::get_if<std::string>(call[1].value) : nullptr;
  if (sought != nullptr && !sought->empty()) return call.fill("replace(@0,@1,@2)");
  const std::optional<Sql> sql = text_function(call);
  return sql && call.type.kind == TypeKind::Number ? call.from_whole(*sql) : sql;
}

}  // namespace firn::engine::trino
