// How SQL is put together from pieces, and what each family of functions offers the others.
#pragma once

#include <functional>
#include <vector>

#include "engine/trino/scalar/scalar.h"

namespace firn::engine::trino {

/// Puts the arguments in place of `@0` to `@9`. One that comes twice is still evaluated once, and first. `#` becomes a
/// number of this call's own, so that a lambda's variable `x#` hides nothing that an argument reads.
Sql fill(std::string_view pattern, const std::vector<Sql>& args);
/// Evaluates the value once, and gives `body` a name for it.
Sql with(const Sql& value, const std::function<Sql(const Sql&)>& body);
/// Stands for NULLIF, which Trino 483 cannot plan inside a lambda.
Sql unless_equal(const Sql& value, const Sql& unwanted);
/// Returns an array of `body` for each element.
Sql each(const Sql& array, const std::function<Sql(const Sql&)>& body);

struct Operand {
  Sql sql;
  Type type;
  /// This is null unless the operand is a literal.
  const Value* value = nullptr;

  /// Returns the operand in the Trino type of `like`, which must be able to hold its value.
  [[nodiscard]] Sql as(const Type& like) const;
  [[nodiscard]] Sql whole() const { return as(Type::counter()); }
};

/// Thrown, with the reason, where Trino cannot give Firn's answer. A caller that knows the user's expression turns it
/// into an error.
struct Lacking : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One call of a function.
struct Site {
  plan::Function function;
  std::vector<Operand> args;
  Type type;
  const plan::Origin* origin = nullptr;

  const Operand& operator[](std::size_t index) const { return args.at(index); }
  /// Fills the pattern with the call's arguments, those that are whole numbers as BIGINT.
  [[nodiscard]] Sql fill(std::string_view pattern) const;
  /// Converts a BIGINT to the call's result type.
  [[nodiscard]] Sql from_whole(const Sql& sql) const { return Operand{sql, Type::counter()}.as(type); }
  // These throw Lacking unless the argument is a literal.
  [[nodiscard]] std::int64_t number(std::size_t index) const;
  [[nodiscard]] const std::string& text(std::size_t index) const;
  [[nodiscard]] bool flag(std::size_t index) const;
};

/// Returns SQL that raises an error when it is evaluated.
Sql failure(ErrorCode code, const Sql& message, const plan::Origin* origin = nullptr);
/// Raises the error for a value, given as text, that does not convert.
Sql cast_failure(const Sql& text, const Type& from, const Type& to, const Sql& prefix, const plan::Origin* origin);

// Each of these returns nothing for a function of another family.
std::optional<Sql> print_number_function(const Site& call);
std::optional<Sql> print_number_format(const Site& call);
std::optional<Sql> print_bytes_function(const Site& call);
std::optional<Sql> print_text_function(const Site& call);
std::optional<Sql> print_regexp_function(const Site& call);
std::optional<Sql> print_time_function(const Site& call);
std::optional<Sql> print_variant_function(const Site& call);
Sql print_cast(const Site& call);

/// Converts a value to Trino's NUMBER type, which has room for 100 digits.
Sql as_number(const Sql& value);
/// Divides two values of that type, and rounds half away from zero. Neither may hold an aggregate.
Sql quotient_of_numbers(const Sql& dividend, const Sql& divisor, const Type& type);
Sql product(const Operand& a, const Operand& b, const Type& type);
Sql quotient(const Operand& dividend, const Operand& divisor, const Type& type);
Sql floor_quotient(const Sql& whole, std::int64_t divisor);
/// These print a CAST that cannot fail: to VARCHAR, or to VARIANT.
Sql text_of(const Operand& value, const Sql& zone);
Sql json_of(const Operand& value, const Sql& zone);
/// Does what rounded_float_text of types/number_writing.h does.
Sql rounded_text_of_float(const Sql& number);
/// Removes the white space at the text's ends.
Sql stripped(const Sql& text);
/// Reads the text as a FLOAT, or gives NULL.
Sql parsed_float(const Sql& text);
Sql without_trailing_zeros(const Sql& number_text);
/// Escapes the characters, so that each stands for itself in a regular expression.
std::string escaped_characters(std::string_view text);

}  // namespace firn::engine::trino
