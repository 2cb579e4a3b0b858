// Prints the functions of VARIANT, OBJECT and ARRAY values as Trino's SQL.

#include <fmt/core.h>

#include "base/join.h"
#include "engine/trino/scalar/json.h"
#include "types/json.h"

namespace firn::engine::trino {
namespace {

using enum plan::Function;

/// `key` is JSON.
Sql member(const Sql& object, const Sql& key) {
  return fill("substr(element_at(filter(@0,x#->starts_with(x#,concat(@1,':'))),1),length(@1)+2)",
              {json_members(object), key});
}

Sql element(const Sql& array, const Sql& index) {
  return unless_equal(fill("element_at(@0,@1+1)", {json_elements(array), index}), "'undefined'");
}

Sql as_json(const Operand& text) {
  const auto* known = std::get_if<std::string>(text.value);
  return known != nullptr ? print_string(json::string(*known)) : json_string(text.sql);
}

Sql as_element(const Operand& value) { return fill("coalesce(@0,'undefined')", {value.as(Type::variant())}); }

Sql followed(const Site& call) {
  Sql value = call[0].sql;
  for (const json::Step& step : json::path_steps(call.text(1))) {
    const auto* key = std::get_if<std::string_view>(&step);
    value = key != nullptr ? member(value, print_string(json::string(*key)))
                           : element(value, std::to_string(std::get<std::size_t>(step)));
  }
  return value;
}

Sql parse(const Site& call) {
  return with(call[0].sql, [&](const Sql& text) {
    const Sql error =
        failure(errc::kBadJson, fill("concat('Error parsing JSON: ',substr(@0,1,200))", {text}), call.origin);
    return unless_equal(fill("coalesce(@0,IF(@1<>'',@2))", {json_parsed(text, call.function == ParseJsonLastKey),
                                                            stripped(text), call.flag(1) ? "NULL" : error}),
                        "'undefined'");
  });
}

Sql slice(const Site& call) {
  return with(json_elements(call[0].sql), [&](const Sql& all) {
    const auto place = [&](const Operand& index) {
      return fill("greatest(0,least(IF(@0<0,@0+cardinality(@1),@0),cardinality(@1)))", {index.whole(), all});
    };
    return json_array(fill("slice(@0,@1+1,greatest(@2-@1,0))", {all, place(call[1]), place(call[2])}));
  });
}

Sql sorted(const Site& call) {
  return with(json_elements(call[0].sql), [&](const Sql& all) {
    const Sql values =
        fill("IF(@1,@0,reverse(@0))", {json_sorted(fill("array_remove(@0,'undefined')", {all})), call[1].sql});
    return json_array(fill("IF(@2,concat(@1,@0),concat(@0,@1))",
                           {values, fill("filter(@0,x#->x#='undefined')", {all}), call[2].sql}));
  });
}

Sql joined(const Site& call) {
  const Sql texts = each(json_elements(call[0].sql), [](const Sql& item) {
    return fill("IF(@0 IN('null','undefined'),'',@1)", {item, json_text(item)});
  });
  return fill("array_join(@0,@1)", {texts, call[1].sql});
}

Sql make_object(const Site& call) {
  const Sql pairs = each(json_elements(call[0].sql), json_elements);
  return json_object(
      fill("transform(filter(@0,p#->p#[1]<>'undefined' AND (@1 OR p#[2]<>'undefined')),"
           "q#->concat(q#[1],':',IF(q#[2]='undefined','null',q#[2])))",
           {pairs, call[1].sql}));
}

Sql insert_member(const Site& call) {
  return json_object(
      fill("filter(concat(filter(@0,x#->NOT coalesce(@3 AND starts_with(x#,concat(@1,':')),false)),"
           "ARRAY[concat(@1,':',@2)]),y#->y# IS NOT NULL)",
           {json_members(call[0].sql), as_json(call[1]), call[2].as(Type::variant()), call[3].sql}));
}

Sql select_members(const Site& call) {
  return with(json_elements(call[1].sql), [&](const Sql& keys) {
    return fill("concat('{',array_join(filter(@0,m->contains(@1,@2)=@3),','),'}')",
                {json_members(call[0].sql), keys, json_key("m"), call[2].sql});
  });
}

/// Returns a key for each of the elements, which are equal where the elements are, however those are spelt.
Sql element_keys(const Sql& elements) {
  return each(elements, [](const Sql& item) {
    return fill(R"(IF(regexp_like(@0,'\A"(?!\\/)'),@0,@1))", {item, sortable(json_by_instants(item), Type::variant())});
  });
}

Sql key_of_element(const Operand& value) { return element_keys("ARRAY[" + as_element(value) + "]") + "[1]"; }

Sql without_element(const Site& call) {
  return with(json_elements(call[0].sql), [&](const Sql& all) {
    return with(key_of_element(call[1]), [&](const Sql& key) {
      return json_array(
          fill("filter(zip_with(@0,@1,(x#,k#)->IF(k#<>@2,x#)),y#->y# IS NOT NULL)", {all, element_keys(all), key}));
    });
  });
}

Sql distinct_elements(const Site& call) {
  return with(json_elements(call[0].sql), [](const Sql& all) {
    return with(element_keys(all), [&](const Sql& keys) {
      return json_array(fill("transform(array_distinct(@1),k#->@0[array_position(@1,k#)])", {all, keys}));
    });
  });
}

std::optional<Sql> array_function(const Site& call) {
  const auto all = [&](std::size_t index) { return json_elements(call[index].sql); };
  switch (call.function) {
    case MakeArray:
      return call.args.empty() ? "VARCHAR '[]'" : json_array("ARRAY[" + join_text(call.args, ",", as_element) + "]");
    case ArraySize:
      return call.from_whole(with(call[0].sql, [](const Sql& json) {
        return fill("IF(starts_with(@0,'['),cardinality(@1))", {json, json_elements(json)});
      }));
    case ArrayConcat:
      return json_array(fill("concat(@0,@1)", {all(0), all(1)}));
    case ArraySlice:
      return slice(call);
    case ArrayPosition:
      return call.from_whole(
          unless_equal(fill("array_position(@0,@1)-1", {element_keys(all(1)), key_of_element(call[0])}), "-1"));
    case ArrayRemove:
      return without_element(call);
    case ArrayDistinct:
      return distinct_elements(call);
    case ArrayReverse:
      return json_array(fill("reverse(@0)", {all(0)}));
    case ArraySort:
      return sorted(call);
    case ArrayJoin:
      return joined(call);
    default:
      return std::nullopt;
  }
}

Sql step_to(const Sql& path, const Sql& key) {
  return fill(
      R"(IF(regexp_like(@1,'\A[A-Za-z_][0-9A-Za-z_]*\z'),concat(@0,IF(@0='','','.'),@1),concat(@0,'[''',@1,''']')))",
      {path, key});
}

/// The indexes are made a thousand at a time, since `sequence` is limited to ten thousand.
Sql indexes_of(const Sql& array) {
  return fill(
      "slice(flatten(transform(sequence(0,cardinality(@0)/"
      "1000),k#->transform(sequence(0,least(cardinality(@0),999)),i#->k#*1000+i#))),1,cardinality(@0))",
      {array});
}

}  // namespace

std::optional<Sql> print_variant_function(const Site& call) {
  switch (call.function) {
    case ParseJson:
    case ParseJsonLastKey:
      return parse(call);
    case ToJson:
      return json_plain(call[0].sql);
    case ByInstants:
      return json_by_instants(call[0].sql);
    case TypeOf:
      return call.fill(
          R"(CAST(CASE WHEN starts_with(@0,'"\/') THEN ARRAY['BINARY','DATE','TIME','TIMESTAMP_NTZ','TIMESTAMP_LTZ',)"
          R"('TIMESTAMP_TZ'][strpos('BDHNYZ',substr(@0,4,1))] )"
          R"(WHEN regexp_like(@0,'\A["{\[tfnu]') THEN CASE substr(@0,1,1) WHEN '"' THEN 'VARCHAR' WHEN '{' THEN 'OBJECT' )"
          R"(WHEN '[' THEN 'ARRAY' WHEN 't' THEN 'BOOLEAN' WHEN 'f' THEN 'BOOLEAN' ELSE 'NULL_VALUE' END )"
          R"(WHEN regexp_like(@0,'[eNI]') THEN 'DOUBLE' WHEN strpos(@0,'.')>0 THEN 'DECIMAL' WHEN @0<>'' THEN 'INTEGER' END AS VARCHAR))");
    case Member:
      return member(call[0].sql, as_json(call[1]));
    case Element:
      return element(call[0].sql,
                     fill("IF(@0<0,@1,@0)",
                          {call[1].whole(),
                           failure(errc::kBadVariant, "'Invalid extraction path: an array index cannot be negative'",
                                   call.origin)}));
    case Path:
      return followed(call);
    case MakeObject:
      return make_object(call);
    case ObjectKeys:
      return json_array(each(json_members(call[0].sql), json_key));
    case ObjectInsert:
      return insert_member(call);
    case ObjectSelect:
      return select_members(call);
    default:
      return array_function(call);
  }
}

Sql print_flatten(const plan::Flatten& flatten) {
  using Mode = plan::Flatten::Mode;
  if (flatten.recursive) throw refusal("FLATTEN with RECURSIVE => TRUE");
  const Sql value = print_column(flatten.value.id);
  const Sql path = print_literal(flatten.path, Type::varchar());
  const Sql members = each(json_members(value), [&](const Sql& item) {
    return with(json_unquoted(json_key(item)), [&](const Sql& key) {
      return fill("ROW(@0,@1,CAST(NULL AS BIGINT),@2)", {key, step_to(path, key), json_value(item)});
    });
  });
  const Sql elements = with(json_elements(value), [&](const Sql& all) {
    return fill(
        "filter(zip_with(@0,@1,(x#,i#)->ROW(CAST(NULL AS VARCHAR),concat(@2,'[',CAST(i# AS "
        "VARCHAR),']'),i#,x#)),r#->r#[4]<>'undefined')",
        {all, indexes_of(all), path});
  });
  Sql entries = flatten.mode == Mode::Array ? elements : members;
  if (flatten.mode == Mode::Both) entries = fill("IF(starts_with(@0,'['),@1,@2)", {value, elements, members});
  return with(entries, [&](const Sql& found) {
    Sql rows = fill("zip_with(@0,@1,(r#,n#)->ROW(r#[1],r#[2],r#[3],r#[4],n#))", {found, indexes_of(found)});
    if (!flatten.outer) return rows;
    return fill("IF(cardinality(@0)>0,@1,ARRAY[ROW(NULL,IF(@2 IS NOT NULL,@3),NULL,NULL,0)])",
                {found, rows, value, path});
  });
}

}  // namespace firn::engine::trino
