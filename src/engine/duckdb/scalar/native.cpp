#include "engine/duckdb/scalar/native.h"

#include <algorithm>
#include <array>

#include "base/join.h"
#include "engine/duckdb/scalar/register.h"

namespace firn::engine::duck {
namespace {

using enum plan::Function;

struct Native {
  plan::Function function;
  std::string_view sql;
};

constexpr auto kComparisons = std::to_array<Native>({
    {Equal, " = "},
    {NotEqual, " <> "},
    {Less, " < "},
    {LessEqual, " <= "},
    {Greater, " > "},
    {GreaterEqual, " >= "},
    {Same, " IS NOT DISTINCT FROM "},
});

constexpr auto kPatterns = std::to_array<Native>({
    {Not, "(NOT {0})"},
    {IsNull, "({0} IS NULL)"},
    {Fails, "(TRY({0} IS NULL) IS NULL)"},
    {NullIf, "nullif({*})"},
    {Greatest, "greatest({*})"},
    {Least, "least({*})"},

    {Uuid, "uuid()::VARCHAR"},
    {Sign, "sign({0})::BIGINT"},
    {Exp, "exp({0})"},
    {Atan, "atan({0})"},
    {Atan2, "atan2({0}+0::DOUBLE,{1}+0::DOUBLE)"},
    {Sinh, "sinh({0})"},
    {Cosh, "cosh({0})"},
    {Tanh, "tanh({0})"},
    {Asinh, "asinh({0})"},
    {Length, "length({0})"},
    {Lower, "lower({0})"},
    {TrimStart, "ltrim({*})"},
    {TrimEnd, "rtrim({*})"},
    {TrimBoth, "trim({*})"},
    {Replace, "replace({*})"},
    {StartsWith, "starts_with({*})"},
    {EndsWith, "ends_with({*})"},
    {Contains, "contains({*})"},
    {Like, "({0} LIKE {1})"},
    {ILike, "({0} ILIKE {1})"},
    {LikeEscaped, "({0} LIKE {1} ESCAPE {2})"},
    {ILikeEscaped, "({0} ILIKE {1} ESCAPE {2})"},
    {Translate, "translate({*})"},
    {CodePoint, "ascii({0})::BIGINT"},
});

std::string_view find_sql(std::span<const Native> table, plan::Function function) {
  const auto found = std::ranges::find(table, function, &Native::function);
  return found == table.end() ? "" : found->sql;
}

}  // namespace

std::string_view comparison_operator(plan::Function function) { return find_sql(kComparisons, function); }

std::string_view native_pattern(plan::Function function) { return find_sql(kPatterns, function); }

std::string fill_pattern(std::string_view pattern, const std::vector<std::string>& args) {
  std::string text;
  for (std::size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    const char which = pattern.at(open + 1);
    text += pattern.substr(0, open);
    text += which == '*' ? join_text(args, ",") : args.at(static_cast<std::size_t>(which - '0'));
    pattern.remove_prefix(open + 3);
  }
  text += pattern;
  return text;
}

std::string sortable(const std::string& value, const Type& type) {
  return type.is_semi_structured() ? std::string(kernels::kSortKeyFunction) + '(' + value + ')' : value;
}

}  // namespace firn::engine::duck
