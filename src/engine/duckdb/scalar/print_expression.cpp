// Prints scalar expressions as DuckDB's SQL.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/join.h"
#include "base/overloaded.h"
#include "base/strings.h"
#include "engine/duckdb/scalar/lists.h"
#include "engine/duckdb/scalar/native.h"
#include "engine/duckdb/scalar/register.h"
#include "engine/duckdb/scalar/scalar.h"
#include "engine/duckdb/scalar/time_forms.h"
#include "engine/error_text.h"
#include "plan/factors.h"
#include "plan/traverse.h"
#include "types/value_text.h"

namespace firn::engine::duck {
namespace {

/// Returns the NULL of a whole number or a time is narrow, so that it widens nothing that it meets.
std::string print_null(const Type& type) {
  const bool narrow = (type.kind == TypeKind::Number && type.scale == 0) || type.counts_nanoseconds();
  return "NULL::" + print_type(narrow ? Type::counter() : type);
}

using plan::ExprRef;
using plan::Exprs;
using plan::Function;

constexpr int kNarrowDigits = 18;

bool is_plain_timestamp(const Type& type) {
  return type.kind == TypeKind::TimestampNtz || type.kind == TypeKind::TimestampLtz;
}

const Int128* number_literal(const ExprRef& expr) {
  const auto* literal = expr->as<plan::Literal>();
  return literal != nullptr && expr->type.kind == TypeKind::Number ? std::get_if<Int128>(&literal->value) : nullptr;
}

std::string print_number(Int128 digits, const Type& type) {
  const bool narrow = fits_precision(digits, kNarrowDigits) && type.scale == 0;
  const std::string text = number_text(digits, type.scale);
  if (narrow) return digits < 0 ? "(" + text + ")::BIGINT" : text + "::BIGINT";
  return fmt::format("'{}'::{}", text, print_type(type.scale == 0 ? Type::number() : type));
}

std::string print_count(Int128 count, const Type& type) {
  if (type.kind == TypeKind::Number) return print_number(count, type);
  if (type.kind == TypeKind::TimestampTz) return fmt::format("'{}'::HUGEINT", number_text(count));
  if (type.kind == TypeKind::Date) return format_time(wall_time(count, type.kind, {}), "'YYYY-MM-DD'::\"DATE\"");
  if (const FineTime time = FineTime::of(count); time.nanos == 0) return print_number(time.micros, Type::counter());
  return print_number(count, Type::number(kMaxPrecision, kNanosecondScale - kMicrosecondScale));
}

std::string print_literal(const Value& value, const Type& type) {
  return std::visit(Overloaded{[&](std::monostate) { return print_null(type); },
                               [](bool truth) { return std::string(truth ? "true" : "false"); },
                               [&](Int128 count) { return print_count(count, type); },
                               [](double number) { return fmt::format("'{}'::DOUBLE", number); },
                               [&](const std::string& text) {
                                 return type.kind == TypeKind::Binary ? fmt::format("unhex('{}')", hex_encode(text))
                                                                      : print_string(text);
                               }},
                    value);
}

/// Returns a kernel's result in its proper type: a NUMBER comes as bare digits.
std::string as_number(const std::string& call, const Type& type) {
  return type.kind == TypeKind::Number ? fmt::format("{}({})", number_function(type), call) : call;
}

/// DuckDB's REPLACE puts no limit on its result.
bool may_lengthen(const ExprRef& pattern, const ExprRef& replacement) {
  const auto size_or = [](const ExprRef& expr, std::size_t unknown) {
    const auto* literal = expr->as<plan::Literal>();
    const auto* text = literal != nullptr ? std::get_if<std::string>(&literal->value) : nullptr;
    return text != nullptr ? text->size() : unknown;
  };
  return size_or(replacement, std::string::npos) > size_or(pattern, 1);
}

/// What is printed is an operand: a name, a literal, a call, or something in parentheses.
bool is_ordering(Function comparison) {
  return comparison != Function::Equal && comparison != Function::NotEqual && comparison != Function::Same;
}

class ExpressionPrinter {
 public:
  explicit ExpressionPrinter(const SubqueryPrinter& subquery) : print_subquery_(subquery) {}

  std::string print(const ExprRef& expr) {
    const plan::Origin* outer = origin_;
    if (expr->origin) origin_ = expr->origin.get();
    std::string text =
        std::visit(Overloaded{[](const plan::ColumnRef& column) { return print_column(column.id); },
                              [&](const plan::Literal& literal) { return print_literal(literal.value, expr->type); },
                              [&](const plan::Call& call) { return print_call(call, expr->type); },
                              [&](const plan::Subquery& subquery) { return print_subquery(subquery); }},
                   expr->node);
    origin_ = outer;
    return text;
  }

 private:
  /// Prints for a place where a number's exact type does not matter. Each cast left out saves DuckDB's planner time.
  std::string loose(const ExprRef& expr) {
    const Int128* digits = number_literal(expr);
    if (digits == nullptr || *digits < 0 || !fits_precision(*digits, kNarrowDigits) ||
        expr->type.scale >= kNarrowDigits) {
      return print(expr);
    }
    return number_text(*digits, expr->type.scale);
  }

  std::string list(std::span<const ExprRef> exprs, std::string_view separator = ",") {
    return join_text(exprs, separator, [&](const ExprRef& expr) { return print(expr); });
  }
  std::string loose_list(std::span<const ExprRef> exprs) {
    return join_text(exprs, ",", [&](const ExprRef& expr) { return loose(expr); });
  }

  /// When DuckDB copies a plan, it takes a column in a kernel's call for a named argument, and refuses a name twice.
  std::string kernel_arguments(const Exprs& args) {
    std::set<std::string> names;
    return join_text(args, ",", [&](const ExprRef& arg) {
      std::string text = loose(arg);
      const bool is_name = is_ascii_letter(text.front()) && std::all_of(text.begin() + 1, text.end(), is_ascii_digit);
      return is_name && !names.insert(text).second ? fmt::format("coalesce({0},{0})", text) : text;
    });
  }

  [[nodiscard]] std::string origin_argument() const {
    return origin_ == nullptr ? "" : ',' + print_string(quoted(*origin_));
  }

  std::string print_subquery(const plan::Subquery& subquery) {
    const std::string select = print_subquery_(subquery.plan);
    if (subquery.kind == plan::Subquery::Kind::Scalar) return "(" + select + ")";
    if (subquery.kind == plan::Subquery::Kind::Exists) return "(EXISTS(" + select + "))";
    const std::string_view comparison = comparison_operator(subquery.comparison);
    const plan::Column& member = subquery.plan->columns.front();
    if (is_ordering(subquery.comparison) && member.type.is_semi_structured()) {
      return fmt::format("({}{}ANY(SELECT {} FROM ({})))", sortable(print(subquery.operands.front()), member.type),
                         comparison, sortable(print_column(member.id), member.type), select);
    }
    return fmt::format("(({}){}ANY({}))", list(subquery.operands), comparison, select);
  }

  std::string print_call(const plan::Call& call, const Type& type) {
    const Exprs& args = call.args;
    if (!comparison_operator(call.function).empty()) return print_comparison(call);
    switch (call.function) {
      case Function::And:
        return "(" + list(args, " AND ") + ")";
      case Function::Or:
        return print_alternatives(args);
      case Function::Concat:
        return print_concatenation(args);
      case Function::Replace:
        if (may_lengthen(args[1], args[2])) return print_kernel(call, type);
        break;
      case Function::In:
        return fmt::format("({} IN({}))", print(args[0]), loose_list(std::span(args).subspan(1)));
      case Function::Case:
        return print_case(args);
      case Function::Coalesce:
        return print_coalesce(args);
      case Function::Cast:
      case Function::TryCast:
        return print_cast(call, type);
      case Function::Add:
        return print_sum(args, '+', type);
      case Function::Subtract:
        return print_sum(args, '-', type);
      case Function::Multiply:
        return print_product(call, type);
      case Function::Divide:
      case Function::Modulo:
        return print_quotient(call, type);
      case Function::Negate:
        return "(-" + widened(args[0], type) + ")";
      case Function::Abs:
        return "abs(" + widened(args[0], type) + ")";
      case Function::Substring:
        return print_substring(call, type);
      case Function::Sequence:
        return kernels::kernel_name(call.function) + "()";
      case Function::NextValue:
      case Function::UserCall:
      case Function::VolatileUserCall:
        return fmt::format("{}({})", kernels::kernel_name(call.function), list(args));
      case Function::Bound:
        return "v" + loose(args[0]);
      case Function::Let:
        return print_let(call);
      case Function::Transform:
      case Function::KeepWhere:
      case Function::Reduce:
        return print_binding(call);
      case Function::Fail:
        return fmt::format("(CASE WHEN {} THEN {} END)", print_kernel(call, type), print_null(type));
      case Function::ParseTime:
        return fmt::format(
            "{}({},{},{}{})", function_for(kernels::parse_time_function(type), call, type),
            list(std::span(args).first(3)),
            kernels::conversion_code(Type::varchar(), type, plan::is_constant(args[3], true)),
            args.size() > 4 ? list(std::span(args).subspan(4)) : fmt::format("{},false", kernels::kDefaultCenturyStart),
            origin_argument());
      case Function::ReadField:
        return as_number(fmt::format("{}({},{})", function_for(kernels::read_field_function(type), call, type),
                                     loose_list(args), kernels::conversion_code(Type::varchar(), type, false)),
                         type);
      case Function::Clock:
        throw internal_error("The clock has no value here.");
      default:
        break;
    }
    const std::string_view pattern = native_pattern(call.function);
    if (pattern.empty()) return print_kernel(call, type);
    std::vector<std::string> printed;
    for (const ExprRef& arg : args) printed.push_back(print(arg));
    return fill_pattern(pattern, printed);
  }

  /// DuckDB's time to derive filters from an OR of ANDs is cubic, so a long one is hidden in a call that changes
  /// nothing.
  std::string print_alternatives(const Exprs& arms) {
    constexpr std::size_t kMostInView = 32;
    const auto is_compound = [](const ExprRef& arm) { return arm->call_of(Function::And) != nullptr; };
    const std::string any = list(arms, " OR ");
    if (arms.size() <= kMostInView || std::ranges::none_of(arms, is_compound)) return "(" + any + ")";
    std::string text = "(";
    for (const ExprRef& factor : plan::common_factors(arms)) text += print(factor) + " AND ";
    return text + "greatest(" + any + ",NULL::BOOLEAN))";
  }

  /// A long concatenation is split in halves, since DuckDB's time to plan grows with the cube of a chain's length.
  std::string print_concatenation(std::span<const ExprRef> parts) {
    constexpr std::size_t kLongestChain = 8;
    if (parts.size() <= kLongestChain) return "(" + list(parts, "||") + ")";
    const std::size_t half = parts.size() / 2;
    return fmt::format("({}||{})", print_concatenation(parts.first(half)), print_concatenation(parts.subspan(half)));
  }

  /// DuckDB allows no subquery in a lambda, so those of the body become further arguments.
  std::string print_let(const plan::Call& call) {
    std::string names = "v" + loose(call.args[0]);
    std::string values = print(call.args[1]);
    const ExprRef body = plan::substitute(call.args[2], [&](const ExprRef& part) -> ExprRef {
      if (part->as<plan::Subquery>() == nullptr) return nullptr;
      const plan::Column argument = plan::Column::fresh(part->type);
      names += "," + print_column(argument.id);
      values += "," + print(part);
      return plan::ref(argument);
    });
    return fmt::format("invoke(lambda {}:{},{})", names, print(body), values);
  }

  std::string print_binding(const plan::Call& call) {
    const std::int64_t number = as_int64(std::get<plan::Literal>(call.args[0]->node).value);
    const std::string value = print(call.args[1]);
    const std::string body = print(call.args.back());
    if (call.function == Function::Reduce) {
      return fmt::format("list_reduce({}({}),lambda v{},v{}:{},{})", kToListFunction, value, number, number + 1, body,
                         print(call.args[2]));
    }
    return fmt::format("{}(list_{}({}({}),lambda v{}:{}))", kFromListFunction,
                       call.function == Function::Transform ? "transform" : "filter", kToListFunction, value, number,
                       body);
  }

  std::string print_kernel(const plan::Call& call, const Type& type) {
    const Kernel* kernel = kernels::find_kernel(call.function);
    if (kernel == nullptr) throw internal_error(fmt::format("The engine lacks {}.", plan::name_of(call.function)));
    const bool gives_digits = kernel->result == Kernel::Result::Digits;
    const bool quotes =
        plan::behaviour_of(call.function) == plan::Behaviour::Fallible && kernel->arity != Kernel::kVariadic;
    std::string text = fmt::format("{}({}{}{})", function_for(kernel->name, call, type), kernel_arguments(call.args),
                                   gives_digits ? fmt::format(",{}", type.scale) : "", quotes ? origin_argument() : "");
    if (gives_digits) return as_number(text, type);
    // A TIME goes round at midnight.
    return call.function == Function::AddTime && type.kind == TypeKind::Time
               ? fmt::format("{}({})", kernels::kTimeOfDayFunction, text)
               : text;
  }

  std::string print_comparison(const plan::Call& call) {
    const bool orders = is_ordering(call.function);
    const auto side = [&](const ExprRef& expr) { return orders ? sortable(loose(expr), expr->type) : loose(expr); };
    return fmt::format("({}{}{})", side(call.args[0]), comparison_operator(call.function), side(call.args[1]));
  }

  std::string print_case(const Exprs& args) {
    std::string text = "(CASE";
    for (std::size_t i = 0; i + 1 < args.size(); i += 2) {
      text += fmt::format(" WHEN {} THEN {}", print(args[i]), print(args[i + 1]));
    }
    return text + " ELSE " + print(args.back()) + " END)";
  }

  /// DuckDB computes a common subexpression for all rows, even from a fallback of COALESCE, but takes none out of a
  /// CASE. So a fallback that can fail goes in one, whose condition is always true and yet not a constant.
  std::string print_coalesce(const Exprs& args) {
    const auto operand = [&](const ExprRef& arg) {
      const bool may_raise = &arg != args.data() && !plan::has_subquery(arg) && plan::can_fail(arg);
      const plan::ColumnSet read = may_raise ? plan::columns_read(arg) : plan::ColumnSet{};
      if (read.empty()) return print(arg);
      return fmt::format("CASE WHEN ({0} IS NULL) IS NOT NULL THEN {1} END", print_column(*read.begin()), print(arg));
    };
    return "coalesce(" + join_text(args, ",", operand) + ")";
  }

  /// Returns an operand in 38 digits if the result needs more than 18. DuckDB then works at that width, and checks
  /// overflow.
  std::string widened(const ExprRef& operand, const Type& result) {
    const Type& type = operand->type;
    if (result.kind != TypeKind::Number || result.precision <= kNarrowDigits) return print(operand);
    return fmt::format("{}::DECIMAL(38,{})", loose(operand), type.scale);
  }

  std::string print_sum(const Exprs& args, char sign, const Type& type) {
    const Type& left = args[0]->type;
    const Type& right = args[1]->type;
    if (type.kind != TypeKind::Number) return fmt::format("({}{}{})", print(args[0]), sign, print(args[1]));
    // Two numbers of 18 digits cannot overflow a BIGINT.
    const bool fits = type.scale == 0 && std::max(left.precision, right.precision) <= kNarrowDigits;
    std::string text = fmt::format("({}{}{})", fits ? print(args[0]) : widened(args[0], type), sign, loose(args[1]));
    const bool grows = type.precision <= kNarrowDigits && left.scale != right.scale;
    return grows || type.scale != std::max(left.scale, right.scale) ? text + "::" + print_type(type) : text;
  }

  std::string print_product(const plan::Call& call, const Type& type) {
    const Exprs& args = call.args;
    if (type.kind != TypeKind::Number) return "(" + list(args, "*") + ")";
    if (args[0]->type.scale + args[1]->type.scale != type.scale) return print_kernel(call, type);
    if (type.precision > kNarrowDigits || type.scale == 0)
      return fmt::format("({}*{})", widened(args[0], type), loose(args[1]));
    // A BIGINT operand would count as 19 digits, and take the product to 128 bits.
    const auto narrow = [&](const ExprRef& operand) {
      return operand->type.scale == 0 ? loose(operand) + "::DECIMAL(18,0)" : print(operand);
    };
    return fmt::format("({}*{})", narrow(args[0]), narrow(args[1]));
  }

  std::string print_quotient(const plan::Call& call, const Type& type) {
    const bool divides = call.function == Function::Divide;
    if (type.kind == TypeKind::Float) {
      const auto operand = [&](const ExprRef& expr) { return print(expr) + (expr->type == type ? "" : "::DOUBLE"); };
      return fmt::format("{}({}{})", divides ? kernels::kFloatDivideFunction : kernels::kFloatModuloFunction,
                         join_text(call.args, ",", operand), origin_argument());
    }
    const Int128* divisor = number_literal(call.args[1]);
    if (!divides && type.scale == 0 && divisor != nullptr && *divisor > 0) return "(" + list(call.args, "%") + ")";
    return print_kernel(call, type);
  }

  std::string print_substring(const plan::Call& call, const Type& type) {
    const bool ordinary = std::all_of(call.args.begin() + 1, call.args.end(), [](const ExprRef& arg) {
      const Int128* number = number_literal(arg);
      return number != nullptr && *number >= 1 && fits_precision(*number, 9);
    });
    return ordinary ? "substr(" + loose_list(call.args) + ")" : print_kernel(call, type);
  }

  /// Returns what follows the value in a cast that cannot fail and means the same in DuckDB.
  static std::optional<std::string> native_cast(const Type& from, const Type& to) {
    const std::string cast = "::" + print_type(to);
    if (from.kind == TypeKind::Number && to.kind == TypeKind::Number) {
      if (leading_digits(to) < leading_digits(from) + (to.scale < from.scale ? 1 : 0)) return std::nullopt;
      return from.scale == to.scale ? "" : cast;
    }
    if (from.kind == to.kind && to.length != 0) {
      return to.length >= std::min(from.length, kDefaultVarcharLength) ? std::optional("") : std::nullopt;
    }
    const bool keeps_fraction = to.scale >= from.scale;
    if (from.kind == to.kind || (is_plain_timestamp(from) && is_plain_timestamp(to))) {
      return keeps_fraction ? std::optional("") : std::nullopt;
    }
    if (from.is_semi_structured() && to.kind == TypeKind::Variant) return "";
    const bool whole_number = from.kind == TypeKind::Number && from.scale == 0;
    const bool same_meaning = (from.kind == TypeKind::Number && to.kind == TypeKind::Float) ||
                              (whole_number && to.kind == TypeKind::Varchar && to.length > from.precision);
    return same_meaning ? std::optional(cast) : std::nullopt;
  }

  std::string print_cast(const plan::Call& call, const Type& to) {
    const Exprs& args = call.args;
    const Type& from = args[0]->type;
    if (from.kind == TypeKind::Null) return print_null(to);
    const std::string value = print(args[0]);
    const std::string zone = args.size() > 1 ? print(args[1]) : "'UTC'";
    if (zone == "'UTC'" || !depends_on_time_zone(from.kind, to.kind)) {
      if (const std::optional<std::string> cast = native_cast(from, to)) return value + *cast;
      if (from.kind == TypeKind::Date && is_plain_timestamp(to)) return "epoch_us(" + value + ")";
      if (is_plain_timestamp(from) && to.kind == TypeKind::Date)
        return fmt::format("{}({})", time_function(kSameTimeFunction, TimeForm::Date), value);
    }
    std::string text = fmt::format("{}({},{},{},{}{})", function_for(kernels::cast_function(to), call, to), value,
                                   kernels::conversion_code(from, to, call.function == Function::TryCast), zone,
                                   args.size() > 2 ? print(args[2]) : "''", origin_argument());
    text = as_number(text, to);
    // Narrowing a column is common in INSERT and nearly always succeeds, so only the rows in doubt reach the kernel.
    if (args[0]->as<plan::ColumnRef>() == nullptr || from.kind != to.kind) return text;
    if (to.kind == TypeKind::Varchar) {
      return fmt::format("(CASE WHEN strlen({0})>{1} THEN {2} ELSE {0} END)", value, to.length, text);
    }
    if (to.kind != TypeKind::Number) return text;
    return fmt::format("coalesce(TRY_CAST({} AS DECIMAL({},{}))::{},{})", value, to.precision, to.scale, print_type(to),
                       text);
  }

  const SubqueryPrinter& print_subquery_;
  const plan::Origin* origin_ = nullptr;
};

}  // namespace

std::string print_type(const Type& type) {
  switch (type.kind) {
    case TypeKind::Null:
    case TypeKind::Boolean:
      return "BOOLEAN";
    case TypeKind::Number:
      if (type.precision > kNarrowDigits) return fmt::format("DECIMAL(38,{})", type.scale);
      return type.scale == 0 ? "BIGINT" : fmt::format("DECIMAL(18,{})", type.scale);
    case TypeKind::Float:
      return "DOUBLE";
    case TypeKind::Binary:
      return "BLOB";
    case TypeKind::Date:
      return "DATE";
    case TypeKind::Time:
    case TypeKind::TimestampNtz:
    case TypeKind::TimestampLtz:
      return "DECIMAL(38,3)";
    case TypeKind::TimestampTz:
      return "HUGEINT";
    case TypeKind::Varchar:
    case TypeKind::Variant:
    case TypeKind::Object:
    case TypeKind::Array:
      break;
  }
  return "VARCHAR";
}

std::string print_whole_micros(const std::string& time, std::string_view message) {
  return fmt::format("{}({},'{}')", kWholeMicrosFunction, time, message);
}

std::string print_column(plan::ColumnId id) { return "c" + std::to_string(static_cast<std::int64_t>(id)); }

std::string print_string(std::string_view text) {
  if (!utf8::is_valid(text)) return print_string(utf8::encode(utf8::decode(text)));
  if (text.find('\0') != std::string_view::npos) return fmt::format("decode(unhex('{}'))", hex_encode(text));
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

std::string print_expression(const ExprRef& expr, const SubqueryPrinter& print_subquery) {
  return ExpressionPrinter(print_subquery).print(expr);
}

}  // namespace firn::engine::duck
