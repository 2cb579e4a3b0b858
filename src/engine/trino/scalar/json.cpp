#include "engine/trino/scalar/json.h"

#include <fmt/core.h>

namespace firn::engine::trino {
namespace {

constexpr std::string_view kString = R"("(?:[^"\\]++|\\.)*+")";
/// A regular expression cannot count brackets, so it spells out this many levels.
constexpr int kDeepest = 12;

/// Matches what lies between two commas of the outermost level.
const Sql& item_pattern() {
  static const Sql kPattern = [] {
    std::string nested;
    for (int level = 1; level < kDeepest; ++level)
      nested = fmt::format(R"(|[\[{{](?:{}|[^"\[\]{{}}]{})*+[\]}}])", kString, nested);
    return print_string(fmt::format(R"((?:{}|[^",\[\]{{}}]{})++)", kString, nested));
  }();
  return kPattern;
}

/// Splits a text that is too deep for that pattern, more slowly. It counts the brackets, and turns each outermost comma
/// into a character that canonical JSON never has.
Sql deep_items(const Sql& text) {
  const Sql tokens = print_string(fmt::format(R"((?:{}|[^",\[\]{{}}])++|.)", kString));
  return fill(
      "split(reduce(regexp_extract_all(@0,@1),CAST(ROW(0,'') AS ROW(BIGINT,VARCHAR)),"
      "(s#,t#)->ROW(s#[1]+IF(t# IN('[','{'),1,IF(t# IN(']','}'),-1,0)),concat(s#[2],IF(t#=',' AND "
      "s#[1]=0,chr(1),t#))),s#->s#[2]),chr(1))",
      {text, tokens});
}

Sql items(const Sql& json, const char* opener) {
  const Sql inside = fill("IF(starts_with(@0,@1),substr(@0,2,length(@0)-2),substr(@0,1,0))", {json, opener});
  return with(inside, [&](const Sql& text) {
    return fill("IF(array_join(@0,',')<>@1,@2,@0)",
                {fill("regexp_extract_all(@0,@1)", {text, item_pattern()}), text, deep_items(text)});
  });
}

/// The sort key is that of types/json.h: a sign class, then the exponent and the digits, inverted for a negative
/// number.
Sql number_key(const Sql& json) {
  const Sql size = fill(
      "concat(CAST(5000+strpos(concat(@0,'.'),'.')-length(replace(@0,'.'))+length(ltrim(replace(@0,'.'),'0'))+"
      "coalesce(CAST(regexp_extract(@1,'e(.*)',1) AS BIGINT),0) AS VARCHAR),trim(BOTH '0' FROM replace(@0,'.')),'!')",
      {fill("regexp_extract(@0,'[0-9.]+')", {json}), json});
  return fill(
      R"(IF(regexp_like(@0,'\A0[0.]*(e|\z)'),'B3',IF(starts_with(@0,'-'),concat('B2',translate(@1,'0123456789!','9876543210~')),concat('B4',@1))))",
      {json, size});
}

/// Returns a word outside quotes as canonical JSON, or NULL.
Sql canonical_word(const Sql& word) {
  const Sql exact = without_trailing_zeros(
      fill(R"(regexp_replace(regexp_replace(@0,'\A\+?(-?)0*(?=[0-9])','$1'),'\A\+?(-?)\.','$1\0.'))", {word}));
  const Sql other = fill(
      R"(CASE WHEN lower(@0) IN('true','false','null','undefined') THEN lower(@0) )"
      R"(WHEN regexp_like(@0,'\A[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)\z') AND length(regexp_replace(@1,'\A-?0?|\.'))<=38 )"
      R"(THEN IF(@1='-0','0',@1) ELSE @2 END)",
      {word, exact, json_float(parsed_float(word))});
  return fill(R"(IF(regexp_like(@0,'\A(0|-?[1-9][0-9]{0,37})\z'),@0,@1))", {word, other});
}

/// Returns strict JSON in which every scalar is a string that starts with `s`, if it was one, or else with `w`.
Sql tagged(const Sql& text) {
  const Sql tokens = print_string(fmt::format(
      R"(({})|'((?:[^'\\]++|\\.)*+)'|([^\s\[\]{{}},:"']++)(\s*:)?|,(?=\s*\}})|(,(?=\s*[,\]])|\[(?=\s*,)))", kString));
  const Sql token = fill(R"(CASE WHEN x[1] IS NOT NULL THEN concat('"s',substr(x[1],2)) )"
                         R"(WHEN x[2] IS NOT NULL THEN concat('"s',regexp_replace(x[2],'\\(.)|"',)"
                         R"(e->IF(e[1]='''','''',concat('\',coalesce(e[1],'"')))),'"') )"
                         R"(WHEN x[4] IS NOT NULL THEN concat('"s',x[3],'":') )"
                         R"(WHEN x[3] IS NOT NULL THEN coalesce(concat('"w',@0,'"'),'?') )"
                         R"(ELSE coalesce(concat(x[5],'"wundefined"'),'') END)",
                         {canonical_word("x[3]")});
  return fill("regexp_replace(@0,@1,x->@2)", {text, tokens, token});
}

}  // namespace

Sql json_string(const Sql& text) {
  return fill(R"(concat('"',regexp_replace(@0,'(["\\\x00-\x1F])',x#->substr(json_format(CAST(x#[1] AS JSON)),2,)"
              R"(length(json_format(CAST(x#[1] AS JSON)))-2)),'"'))",
              {text});
}

Sql json_float(const Sql& number) {
  return fill(
      "CASE WHEN is_finite(@0) THEN IF(CAST(format('%.15e',@0) AS "
      "DOUBLE)=@0,format('%.15e',@0+0e0),format('%.16e',@0)) "
      "WHEN is_nan(@0) THEN 'NaN' WHEN @0>0 THEN 'Infinity' WHEN @0<0 THEN '-Infinity' END",
      {number});
}

Sql json_array(const Sql& elements) { return fill("concat('[',array_join(@0,',','undefined'),']')", {elements}); }

Sql json_object(const Sql& members) {
  const Sql keyed =
      each(members, [](const Sql& member) { return fill("ROW(@0,@1)", {json_unquoted(json_key(member)), member}); });
  return with("array_sort(" + keyed + ")", [](const Sql& sorted) {
    const Sql twice = fill(
        "element_at(filter(zip_with(@0,slice(@0,2,2147483647),(a#,b#)->IF(a#[1]=b#[1],a#[1])),k#->k# IS NOT NULL),1)",
        {sorted});
    return with(twice, [&](const Sql& key) {
      return fill("IF(@0 IS NOT NULL,@1,concat('{',array_join(transform(@2,x#->x#[2]),','),'}'))",
                  {key, failure(errc::kDuplicateKey, fill("concat('Duplicate field key ''',@0,'''')", {key})), sorted});
    });
  });
}

// Trino checks the structure and sorts the keys. It keeps the last of two members with the same key, which a count
// shows.
Sql json_parsed(const Sql& text, bool allow_duplicates) {
  const Sql strings = print_string(fmt::format("({})", kString));
  const Sql untagged = fill(R"(IF(starts_with(x[1],'"w'),substr(x[1],3,length(x[1])-3),@0))",
                            {json_string("substr(" + json_unquoted("x[1]") + ",2)")});
  // Trino sorts by UTF-16, so each character beyond it goes behind its last one meanwhile.
  const Sql shifted =
      fill(R"(regexp_replace(@0,'([\x{10000}-\x{10FFFF}]|(?<!\\)\\u[dD][89abAB])',U&'\FFFF$1'))", {tagged(text)});
  const Sql parsed = with(shifted, [&](const Sql& before) {
    const Sql after = fill("json_format(try(json_parse(@0)))", {before});
    if (allow_duplicates) return fill("regexp_replace(@0,@1,x->@2)", {after, strings, untagged});
    return fill("IF(regexp_count(@0,@2)=regexp_count(@1,@2),regexp_replace(@1,@2,x->@3))",
                {before, after, strings, untagged});
  });
  return fill(R"(regexp_replace(@0,'\x{FFFF}(?=[\x{10000}-\x{10FFFF}])'))", {parsed});
}

Sql json_plain(const Sql& json) { return fill(R"(regexp_replace(@0,'"\\/[^;]*;','"'))", {json}); }

Sql json_by_instants(const Sql& json) {
  return fill(R"(regexp_replace(@0,'("\\/)[YZ]([0-9]+;)[^"]*','$1Z$2'))", {json});
}

Sql json_unquoted(const Sql& json) { return fill(R"(IF(starts_with(@0,'"'),json_extract_scalar(@0,'$'),@0))", {json}); }

Sql json_text(const Sql& json) {
  return with(json_plain(json), [](const Sql& value) {
    return fill(R"(IF(regexp_like(@0,'\A(-?[0-9.]+e|-?I|N)'),@1,@2))",
                {value, text_of({"CAST(" + value + " AS DOUBLE)", Type::floating()}, ""), json_unquoted(value)});
  });
}

Sql json_elements(const Sql& json) { return items(json, "'['"); }
Sql json_members(const Sql& json) { return items(json, "'{'"); }
Sql json_key(const Sql& member) { return fill("regexp_extract(@0,@1)", {member, print_string(kString)}); }
Sql json_value(const Sql& member) {
  return fill("regexp_replace(@0,@1)", {member, print_string(fmt::format("\\A{}:", kString))});
}

Sql sortable(const Sql& value, const Type& type) {
  if (!type.is_semi_structured()) return value;
  const Sql tokens = print_string(fmt::format(R"(({}|[^"\[\]{{}},:]++|[\[\]{{}}])[,:]?)", kString));
  const Sql key =
      fill(R"(CASE substr(x[1],1,1) WHEN '"' THEN IF(substr(x[1],2,2)='\/',)"
           R"(concat('D',replace(substr(x[1],4,1),'Y','Z'),substr(x[1],5),substr(x[1],4,1)),concat('C',@0,chr(0))) )"
           R"(WHEN '{' THEN 'E' WHEN '[' THEN 'F' )"
           R"(WHEN '}' THEN chr(0) WHEN ']' THEN chr(0) WHEN 'f' THEN 'Af' WHEN 't' THEN 'At' WHEN 'n' THEN 'G' )"
           R"(WHEN 'u' THEN 'H' WHEN 'I' THEN 'B5' WHEN 'N' THEN 'B6' ELSE IF(x[1]='-Infinity','B1',@1) END)",
           {json_unquoted("x[1]"), number_key("x[1]")});
  return fill("regexp_replace(@0,@1,x->@2)", {value, tokens, key});
}

Sql json_sorted(const Sql& elements) {
  const Sql keyed =
      each(elements, [](const Sql& item) { return fill("ROW(@0,@1)", {sortable(item, Type::variant()), item}); });
  return fill("transform(array_sort(@0),x#->x#[2])", {keyed});
}

}  // namespace firn::engine::trino
