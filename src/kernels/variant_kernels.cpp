// Functions of VARIANT, OBJECT and ARRAY values, which are held as canonical JSON.

#include <fmt/core.h>

#include <array>
#include <forward_list>
#include <map>
#include <set>

#include "base/join.h"
#include "base/strings.h"
#include "kernels/kernel.h"
#include "types/json.h"
#include "types/value_limits.h"

namespace firn::kernels {
namespace {

using plan::Function;
using Text = std::string_view;
using Texts = std::vector<Text>;
using MaybeText = std::optional<Text>;

constexpr std::int64_t kMostElements = 16'000'000;

/// Returns SQL NULL, as an array holds it.
Text as_element(MaybeText value) { return value.value_or(json::kUndefined); }

/// Gives the elements of two documents keys that are equal where the elements are. Only a FLOAT or an instant can equal
/// an element that is spelt otherwise, so without them the text is the key.
class ElementKeys {
 public:
  ElementKeys(Text first, Text second) : by_value_(has_other_spellings(first) || has_other_spellings(second)) {}

  Text operator()(Text element) {
    return by_value_ ? Text(made_.emplace_front(json::sort_key(json::by_instants(element)))) : element;
  }

 private:
  static bool has_other_spellings(Text text) {
    return text.find("e+") != Text::npos || text.find("e-") != Text::npos || json::has_instant(text);
  }

  bool by_value_;
  std::forward_list<std::string> made_;
};

template <bool AllowDuplicates>
std::optional<std::string> parse(Text text, bool lenient) {
  if (trimmed(text).empty()) return std::nullopt;
  std::string problem;
  std::optional<std::string> parsed = json::parse(text, &problem, AllowDuplicates);
  if (!parsed && !lenient) throw Error(errc::kBadJson, "Error parsing JSON: " + problem);
  return parsed == json::kUndefined ? std::nullopt : parsed;
}

std::optional<std::string> check(Text text) {
  std::string problem;
  if (trimmed(text).empty() || json::parse(text, &problem)) return std::nullopt;
  return problem;
}

MaybeText element(Text array, std::int64_t index) {
  if (index < 0)
    throw Error(errc::kBadVariant,
                fmt::format("Invalid extraction path '{}': an array index cannot be negative", index));
  return json::element(array, static_cast<std::size_t>(index));
}

void make_array(Arguments args, ColumnWriter& out, std::size_t count) {
  Texts elements(args.size());
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t i = 0; i < args.size(); ++i) elements[i] = as_element(adapt::read<MaybeText>(args[i], row));
    out.set_text(row, json::array_of_views(elements));
  }
}

std::optional<std::int64_t> size(Text array) {
  if (json::kind_of(array) != json::Kind::Array) return std::nullopt;
  return std::ssize(json::elements(array));
}

std::string concat(Text left, Text right) {
  Texts all = json::elements(left);
  std::ranges::copy(json::elements(right), std::back_inserter(all));
  return json::array_of_views(all);
}

std::string slice(Text array, std::int64_t from, std::int64_t to) {
  const Texts all = json::elements(array);
  const auto place = [&](std::int64_t i) {
    return std::clamp<std::int64_t>(i < 0 ? i + std::ssize(all) : i, 0, std::ssize(all));
  };
  return json::array_of_views({all.begin() + place(from), all.begin() + std::max(place(from), place(to))});
}

std::optional<std::int64_t> position(MaybeText value, Text array) {
  const Texts all = json::elements(array);
  ElementKeys key(array, as_element(value));
  const Text wanted = key(as_element(value));
  const auto found = std::ranges::find_if(all, [&](Text item) { return key(item) == wanted; });
  return found == all.end() ? std::nullopt : std::optional(found - all.begin());
}

template <class Keep>
std::string keep_if(Text array, Keep keep) {
  Texts kept;
  std::ranges::copy_if(json::elements(array), std::back_inserter(kept), keep);
  return json::array_of_views(kept);
}

std::string without(Text array, MaybeText value) {
  ElementKeys key(array, as_element(value));
  const Text unwanted = key(as_element(value));
  return keep_if(array, [&](Text item) { return key(item) != unwanted; });
}

std::string distinct(Text array) {
  ElementKeys key(array, {});
  std::set<Text> seen;
  return keep_if(array, [&](Text item) { return seen.insert(key(item)).second; });
}

/// Each element of `other` pairs with at most one of `array`.
std::string by_pairing(Text array, Text other, bool paired) {
  ElementKeys key(array, other);
  std::map<Text, int> left;
  for (const Text item : json::elements(other)) ++left[key(item)];
  return keep_if(array, [&](Text item) { return (left[key(item)]-- > 0) == paired; });
}

std::string sort(Text array, bool ascending, bool nulls_first) {
  std::vector<std::pair<std::string, Text>> keyed;
  for (const Text item : json::elements(array)) keyed.emplace_back(json::sort_key(item), item);
  std::ranges::sort(keyed);
  if (!ascending) std::ranges::reverse(keyed);
  std::ranges::stable_partition(keyed,
                                [&](const auto& item) { return (item.second == json::kUndefined) == nulls_first; });
  return '[' + join_text(keyed, ",", &std::pair<std::string, Text>::second) + ']';
}

std::string reverse(Text array) {
  const Texts all = json::elements(array);
  return json::array_of_views({all.rbegin(), all.rend()});
}

std::optional<std::string> flatten(Text array) {
  Texts all;
  for (const Text inner : json::elements(array)) {
    if (inner == json::kUndefined) return std::nullopt;
    if (json::kind_of(inner) != json::Kind::Array)
      throw Error(errc::kNotAnArray, "Not an array: ARRAY_FLATTEN takes an array of arrays");
    std::ranges::copy(json::elements(inner), std::back_inserter(all));
  }
  return json::array_of_views(all);
}

std::string range(std::int64_t start, std::int64_t stop, std::int64_t step) {
  if (step == 0 || (Int128{stop} - start) / step > kMostElements) {
    throw Error(errc::kBadVariant,
                "ARRAY_GENERATE_RANGE needs a step other than zero, and gives at most 16 million elements");
  }
  std::vector<std::string> all;
  for (Int128 i = start; step > 0 ? i < stop : i > stop; i += step) all.push_back(json::number(i));
  return json::array(all);
}

std::string join(Text array, Text separator) {
  const Texts all = json::elements(array);
  require_room(Int128{std::ssize(separator)} * (std::ssize(all) - 1));
  return join_text(all, separator, [](Text item) {
    if (item == json::kUndefined || item == json::kNull) return std::string();
    return std::get<std::string>(
        convert(std::string(item), {Type::variant(), Type::varchar(std::numeric_limits<int>::max())})
            .value_or(std::string()));
  });
}

std::string repeat(MaybeText value, std::int64_t count) {
  if (count > kMostElements) throw Error(errc::kBadVariant, "ARRAY_REPEAT gives at most 16 million elements");
  return json::array_of_views(Texts(static_cast<std::size_t>(std::max<std::int64_t>(count, 0)), as_element(value)));
}

std::optional<std::string> zip(Text arrays) {
  std::vector<Texts> columns;
  std::size_t count = 0;
  for (const Text array : json::elements(arrays)) {
    if (array == json::kUndefined) return std::nullopt;
    count = std::max(count, columns.emplace_back(json::elements(array)).size());
  }
  if (count == 0) return "[{}]";
  std::vector<std::string> rows;
  for (std::size_t row = 0; row < count; ++row) {
    json::Members members;
    for (const Texts& column : columns) {
      const bool present = row < column.size() && column[row] != json::kUndefined;
      members.emplace_back(fmt::format("${}", members.size() + 1), present ? column[row] : json::kNull);
    }
    rows.push_back(json::object(std::move(members)));
  }
  return json::array(rows);
}

std::string pair_up(Text key_array, Text value_array) {
  const Texts names = json::elements(key_array);
  const Texts values = json::elements(value_array);
  if (names.size() != values.size()) {
    throw Error(errc::kUnequalArrays, "Key array and value array had unequal lengths in ARRAYS_TO_OBJECT");
  }
  json::Members members;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == json::kUndefined || names[i] == json::kNull) continue;
    if (json::kind_of(names[i]) != json::Kind::String) {
      throw Error(errc::kKeyIsNoString, "Key supplied for ARRAYS_TO_OBJECT does not have string type");
    }
    members.emplace_back(json::unquote(names[i]), values[i] == json::kUndefined ? json::kNull : values[i]);
  }
  return json::object(std::move(members));
}

/// Returns each element as often as the array that has most of it.
std::string multiset_union(Text arrays) {
  Texts all;
  std::map<Text, int> kept;
  for (const Text array : json::elements(arrays)) {
    std::map<Text, int> seen;
    for (const Text item : json::elements(array)) {
      if (item == json::kUndefined || ++seen[item] <= kept[item]) continue;
      ++kept[item];
      all.push_back(item);
    }
  }
  return sort(json::array_of_views(all), true, false);
}

/// Returns the most frequent elements, as [element, count]. Of those that tie, the least comes first.
std::string top_counts(Text array, std::int64_t most) {
  std::map<Text, std::int64_t> counts;
  for (const Text item : json::elements(array)) ++counts[item];
  std::vector<std::tuple<std::int64_t, std::string, Text>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [item, count] : counts) ranked.emplace_back(-count, json::sort_key(item), item);
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), static_cast<std::size_t>(most)));
  return '[' +
         join_text(ranked, ",",
                   [](const auto& entry) { return fmt::format("[{},{}]", std::get<2>(entry), -std::get<0>(entry)); }) +
         ']';
}

MaybeText member_of_any_case(Text object, Text key) {
  if (const MaybeText exact = json::member(object, key)) return exact;
  const std::string wanted = utf8::upper(key);
  for (const auto& [name, value] : json::member_views(object)) {
    if (utf8::upper(name) == wanted) return value;
  }
  return std::nullopt;
}

std::string make_object(Text pairs, bool keep_nulls) {
  json::Members members;
  for (const Text pair : json::elements(pairs)) {
    const MaybeText key = json::element(pair, 0);
    const MaybeText value = json::element(pair, 1);
    if (key && (value || keep_nulls)) members.emplace_back(json::unquote(*key), value.value_or(json::kNull));
  }
  return json::object(std::move(members));
}

std::string keys(Text object) {
  std::vector<std::string> all;
  for (const auto& [key, value] : json::member_views(object)) all.push_back(json::string(key));
  return json::array(all);
}

std::string insert(Text object, MaybeText key, MaybeText value, bool update) {
  json::Members members = json::members(object);
  if (update) std::erase_if(members, [&](const auto& member) { return member.first == key; });
  if (key && value) members.emplace_back(*key, *value);
  return json::object(std::move(members));
}

std::string select_keys(Text object, Text key_array, bool keep) {
  std::set<std::string> named;
  for (const Text key : json::elements(key_array)) named.insert(json::unquote(key));
  json::Members members = json::members(object);
  std::erase_if(members, [&](const auto& member) { return named.contains(member.first) != keep; });
  return json::object(std::move(members));
}

}  // namespace

Kernels variant_kernels() {
  return {
      kernel(
          kSortKeyFunction, +[](Text value) { return Bytes{json::sort_key(value)}; }),
      kernel(Function::ParseJson, parse<false>),
      kernel(Function::ParseJsonLastKey, parse<true>),
      kernel(Function::CheckJson, check),
      kernel(Function::ToJson, json::plain),
      kernel(Function::TypeOf, json::type_name),
      kernel(Function::ByInstants, json::by_instants),
      kernel(Function::Member, json::member),
      kernel(Function::Element, element),
      kernel(Function::Path, json::at_path),
      {kernel_name(Function::MakeArray), Kernel::Result::Text, Kernel::kVariadic, make_array},
      kernel(Function::ArraySize, size),
      kernel(Function::ArrayConcat, concat),
      kernel(Function::ArraySlice, slice),
      kernel(Function::ArrayPosition, position),
      kernel(Function::ArrayRemove, without),
      kernel(Function::ArrayDistinct, distinct),
      kernel(Function::ArraySort, sort),
      kernel(Function::ArrayReverse, reverse),
      kernel(Function::ArrayFlatten, flatten),
      kernel(
          Function::ArrayIntersect, +[](Text array, Text other) { return by_pairing(array, other, true); }),
      kernel(
          Function::ArrayExcept, +[](Text array, Text other) { return by_pairing(array, other, false); }),
      kernel(Function::ArrayRange, range),
      kernel(Function::ArrayJoin, join),
      kernel(Function::ArrayRepeat, repeat),
      kernel(Function::ArraysZip, zip),
      kernel(Function::ArraysToObject, pair_up),
      kernel(Function::ArrayUnion, multiset_union),
      kernel(Function::TopCounts, top_counts),
      kernel(Function::MemberOfAnyCase, member_of_any_case),
      kernel(Function::MakeObject, make_object),
      kernel(Function::ObjectKeys, keys),
      kernel(Function::ObjectInsert, insert),
      kernel(Function::ObjectSelect, select_keys),
  };
}

}  // namespace firn::kernels
