// Expressions, and the functions that every type has: logic, comparisons and choices.
#include <fmt/core.h>

#include <array>
#include <span>

#include "base/join.h"
#include "engine/trino/scalar/json.h"

namespace firn::engine::trino {
namespace {

using plan::ExprRef;
using enum plan::Function;

Sql list(std::span<const Operand> operands, const Type& type, std::string_view separator = ",") {
  return join_text(operands, separator, [&](const Operand& operand) { return operand.as(type); });
}

/// Returns the type in which all of them can be compared.
Type common_type(std::span<const Operand> operands) {
  Type common;
  for (const Operand& operand : operands) {
    const Type& type = operand.type;
    if (common.kind == TypeKind::Null || type.kind == TypeKind::Float) common = type;
    if (common.kind != TypeKind::Number || type.kind != TypeKind::Number) continue;
    const int scale = std::max(common.scale, type.scale);
    common = Type::number(std::max(leading_digits(common), leading_digits(type)) + scale, scale);
  }
  return common;
}

// In Firn, NaN equals itself and is above every number. In Trino it does neither.
Sql float_comparison(plan::Function function, const Sql& a, const Sql& b) {
  constexpr const char* kBelow = "(@0<@1 OR is_nan(@1) AND NOT is_nan(@0))";
  Sql test = function == Less || function == GreaterEqual ? fill(kBelow, {a, b}) : fill(kBelow, {b, a});
  if (function == Equal || function == NotEqual) test = fill("(@0=@1 OR is_nan(@0) AND is_nan(@1))", {a, b});
  return function == Equal || function == Less || function == Greater ? test : "(NOT " + test + ")";
}

Sql comparison(const Site& call, std::string_view sign) {
  const Type type = common_type(call.args);
  if (type.kind == TypeKind::Float) return float_comparison(call.function, call[0].as(type), call[1].as(type));
  const bool orders = call.function != Equal && call.function != NotEqual;
  const auto side = [&](const Operand& operand) {
    return orders ? sortable(operand.as(type), type) : operand.as(type);
  };
  return fmt::format("({}{}{})", side(call[0]), sign, side(call[1]));
}

// This avoids IS NOT DISTINCT FROM: in a join, Trino makes of that a dynamic filter that loses rows when one key is
// NULL in every row of the build side.
Sql sameness(const Site& call) {
  return with(call[0].sql, [&](const Sql& a) {
    return with(call[1].sql, [&](const Sql& b) {
      const Sql equal = comparison({Equal, {{a, call[0].type}, {b, call[1].type}}}, "=");
      return fill("coalesce(@0,@1 IS NULL AND @2 IS NULL)", {equal, a, b});
    });
  });
}

// Trino compiles an expression to one Java method, which cannot hold a comparison of every column of a wide table.
// Each lambda is a method of its own.
Sql junction(const Site& call, std::string_view word) {
  constexpr std::size_t kMostTogether = 128;
  constexpr std::size_t kInOneLambda = 32;
  if (call.args.size() <= kMostTogether) return "(" + list(call.args, call.type, word) + ")";
  std::vector<Sql> parts;
  for (std::span rest(call.args); !rest.empty(); rest = rest.subspan(std::min(kInOneLambda, rest.size()))) {
    const Sql part = list(rest.first(std::min(kInOneLambda, rest.size())), call.type, word);
    parts.push_back(fill("transform(ARRAY[0],x#->@0)[1]", {part}));
  }
  return "(" + join_text(parts, word) + ")";
}

Sql choice(const Site& call) {
  Sql sql = "(CASE";
  for (std::size_t i = 0; i + 1 < call.args.size(); i += 2)
    sql += fmt::format(" WHEN {} THEN {}", call[i].sql, call[i + 1].as(call.type));
  return sql + " ELSE " + call.args.back().as(call.type) + " END)";
}

Sql membership(const Site& call) {
  const Type type = common_type(call.args);
  const Sql items = list(std::span(call.args).subspan(1), type);
  if (type.kind != TypeKind::Float) return fmt::format("({} IN({}))", call[0].as(type), items);
  return fill("IF(is_nan(@0),any_match(@1,x#->is_nan(x#)),contains(@1,@0))",
              {call[0].as(type), "ARRAY[" + items + "]"});
}

Sql extreme(const Site& call) {
  if (call.type.is_semi_structured()) throw Lacking("its arguments are semi-structured");
  return fill("element_at(array_sort(filter(ARRAY[@0],x#->x# IS NOT NULL)),@1)",
              {list(call.args, call.type), call.function == Least ? "1" : "-1"});
}

Sql null_if(const Site& call) {
  return with(call[0].sql, [&](const Sql& name) {
    const Operand value{name, call[0].type};
    return fill("IF(@0,NULL,@1)", {comparison({Equal, {value, call[1]}}, "="), value.as(call.type)});
  });
}

Sql variable(const Site& call) { return fmt::format("v{}", call.number(0)); }

Sql lambda(const Site& call) {
  const Sql& body = call.args.back().sql;
  if (call.function == Let) return fill("transform(ARRAY[@0],@1->@2)[1]", {call[1].sql, variable(call), body});
  const Sql values = fill("transform(@0,x#->IF(x#<>'undefined',x#))", {json_elements(call[1].sql)});
  if (call.function == Reduce) {
    return fill("reduce(@0,@1,(@2,@3)->@4,x#->x#)",
                {values, call[2].as(call.type), variable(call), fmt::format("v{}", call.number(0) + 1), body});
  }
  return json_array(
      fill("@0(@1,@2->@3)", {call.function == Transform ? "transform" : "filter", values, variable(call), body}));
}

std::optional<Sql> print_core_function(const Site& call) {
  switch (call.function) {
    case And:
      return junction(call, " AND ");
    case Or:
      return junction(call, " OR ");
    case Not:
      return "(NOT " + call[0].sql + ")";
    case IsNull:
      return "(" + call[0].sql + " IS NULL)";
    case Same:
      return sameness(call);
    case Equal:
      return comparison(call, "=");
    case NotEqual:
      return comparison(call, "<>");
    case Less:
      return comparison(call, "<");
    case LessEqual:
      return comparison(call, "<=");
    case Greater:
      return comparison(call, ">");
    case GreaterEqual:
      return comparison(call, ">=");
    case In:
      return membership(call);
    case Case:
      return choice(call);
    case Coalesce:
      return call.args.size() == 1 ? call[0].as(call.type) : "coalesce(" + list(call.args, call.type) + ")";
    case NullIf:
      return null_if(call);
    case Greatest:
    case Least:
      return extreme(call);
    case Bound:
      return variable(call);
    case Let:
    case Transform:
    case KeepWhere:
    case Reduce:
      return lambda(call);
    case Cast:
    case TryCast:
      return print_cast(call);
    case Fail:
      return fill("CAST(@0 AS @1)",
                  {failure({static_cast<int>(call.number(0)), call.text(1).c_str()}, call[2].sql, call.origin),
                   print_type(call.type)});
    case Sequence:
      return call.from_whole("(row_number() OVER ()-1)");
    case Random:
      return call.from_whole("bitwise_xor(bitwise_left_shift(random(4294967296),32),random(4294967296))");
    case Uuid:
      return "CAST(uuid() AS VARCHAR)";
    case NextValue:
      throw refusal("a sequence or an AUTOINCREMENT column in a statement that reads a table");
    default:
      return std::nullopt;
  }
}

Operand operand_of(const ExprRef& expr, const plan::Origin* origin);

Sql print_call(const plan::Call& node, const Type& type, const plan::Origin* origin) {
  Site call{node.function, {}, type, origin};
  for (const ExprRef& arg : node.args) call.args.push_back(operand_of(arg, origin));
  std::string reason;
  try {
    for (const auto family :
         {print_core_function, print_number_function, print_number_format, print_bytes_function, print_text_function,
          print_regexp_function, print_time_function, print_variant_function}) {
      if (std::optional<Sql> sql = family(call)) return *std::move(sql);
    }
  } catch (const Lacking& lacking) {
    reason = std::string(": ") + lacking.what();
  }
  throw refusal(
      fmt::format("`{}`{}", origin != nullptr ? std::string_view(origin->text) : plan::name_of(node.function), reason));
}

Operand operand_of(const ExprRef& expr, const plan::Origin* origin) {
  if (const auto* column = expr->as<plan::ColumnRef>()) return {print_column(column->id), expr->type};
  if (const auto* literal = expr->as<plan::Literal>())
    return {print_literal(literal->value, expr->type), expr->type, &literal->value};
  const auto* call = expr->as<plan::Call>();
  if (call == nullptr) throw internal_error("A subquery was left in a plan for Trino.");
  return {print_call(*call, expr->type, expr->origin ? expr->origin.get() : origin), expr->type};
}

}  // namespace

Value any_value_of(const Type& type) {
  if (type.kind == TypeKind::Boolean || type.kind == TypeKind::Null) return false;
  if (type.kind == TypeKind::Float) return 0.0;
  const bool is_string = type.kind == TypeKind::Varchar || type.kind == TypeKind::Binary || type.is_semi_structured();
  return is_string ? Value(std::string()) : Value(Int128{0});
}

Sql print_expression(const ExprRef& expr) { return operand_of(expr, nullptr).sql; }
Sql print_as(const ExprRef& expr, const Type& type) { return operand_of(expr, nullptr).as(type); }

Sql print_join_test(const std::vector<JoinKey>& keys) {
  // Trino compiles all that is not a plain equality into one method, which has room for only so many tests.
  constexpr std::size_t kMostExactTests = 16;
  std::vector<Sql> tests{"true"};
  std::array<std::vector<Sql>, 2> classes;
  for (const auto& [left, right, null_safe] : keys) {
    const Site test{null_safe ? Same : Equal, {operand_of(left, nullptr), operand_of(right, nullptr)}};
    const Type type = common_type(test.args);
    const bool floats = type.kind == TypeKind::Float;
    const auto key = [&](const Operand& side) {
      return floats ? fill("IF(is_finite(@0),@0+0e0,0e0)", {side.as(type)})
                    : fill("coalesce(@0,@1)", {side.as(type), print_literal(any_value_of(type), type)});
    };
    if (null_safe || floats) tests.push_back(key(test[0]) + '=' + key(test[1]));
    if (!null_safe || keys.size() <= kMostExactTests) {
      tests.push_back(print_core_function(test).value_or(""));
      continue;
    }
    // A letter tells apart the values that have the same key.
    for (std::size_t side = 0; side < classes.size(); ++side) {
      const char* letter =
          floats ? "CASE WHEN @0 IS NULL THEN 'n' WHEN is_finite(@0) THEN 'v' ELSE CAST(@0 AS VARCHAR) END"
                 : "IF(@0 IS NULL,'n','v')";
      classes.at(side).push_back(fill(letter, {test[side].as(type)}));
    }
  }
  for (std::size_t first = 0; first < classes[0].size(); first += kMostExactTests) {
    const auto word = [&](const std::vector<Sql>& letters) {
      return "concat(''," +
             join_text(std::span(letters).subspan(first, std::min(kMostExactTests, letters.size() - first)), ",") + ")";
    };
    tests.push_back(word(classes[0]) + '=' + word(classes[1]));
  }
  return join_text(tests, " AND ");
}

}  // namespace firn::engine::trino
