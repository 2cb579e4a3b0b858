// How SQL is put together from pieces, and what each family of functions offers the others.
#pragma once

#include <functional>
#include <vector>

#include "engine/trino/scalar/scalar.h"

namespace firn::engine::trino {

/// Puts the arguments in place of `@0` to `@9`. One that comes twice is still evaluated once, and first. `#` becomes a
/// number of this call's own, so that a lambda's variable `x#` hides nothing that an argument reads.
Sql fill(std::string_view pattern, const std::vector<Sql>& args);
/// `body` of a name for the value.
Sql with(const Sql& value, const std::function<Sql(const Sql&)>& body);
/// An array of `body` for each element.
Sql each(const Sql& array, const std::function<Sql(const Sql&)>& body);

struct Operand {
  Sql sql;
  Type type;
  /// Null unless it is a literal.
  const Value* value = nullptr;

  /// In the Trino type of `like`, which holds its value.
  [[nodiscard]] Sql as(const Type& like) const;
  [[nodiscard]] Sql whole() const { return as(Type::counter()); }
};

/// Thrown, with the reason, where Trino cannot give Firn's answer. Whoever knows the user's words makes the refusal.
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
  /// `fill` with its arguments, those of whole numbers as BIGINT.
  [[nodiscard]] Sql fill(std::string_view pattern) const;
  /// A BIGINT in the type of its result.
  [[nodiscard]] Sql from_whole(const Sql& sql) const { return Operand{sql, Type::counter()}.as(type); }
  // These throw Lacking unless the argument is a literal.
  [[nodiscard]] std::int64_t number(std::size_t index) const;
  [[nodiscard]] const std::string& text(std::size_t index) const;
  [[nodiscard]] bool flag(std::size_t index) const;
};

/// Raises an error when it is evaluated.
Sql failure(ErrorCode code, const Sql& message, const plan::Origin* origin = nullptr);
/// The same, for a value, given as text, that does not convert.
Sql cast_failure(const Sql& text, const Type& from, const Type& to, const Sql& prefix, const plan::Origin* origin);

// Each gives nothing for a function that is not its own.
std::optional<Sql> print_number_function(const Site& call);
std::optional<Sql> print_number_format(const Site& call);
std::optional<Sql> print_bytes_function(const Site& call);
std::optional<Sql> print_text_function(const Site& call);
std::optional<Sql> print_regexp_function(const Site& call);
std::optional<Sql> print_time_function(const Site& call);
std::optional<Sql> print_variant_function(const Site& call);
Sql print_cast(const Site& call);

Sql quotient(const Operand& dividend, const Operand& divisor, const Type& type);
Sql floor_quotient(const Sql& whole, std::int64_t divisor);
/// A CAST that cannot fail: to VARCHAR, or to VARIANT.
Sql text_of(const Operand& value, const Sql& zone);
Sql json_of(const Operand& value, const Sql& zone);
/// As rounded_float_text of base/number_writing.h.
Sql rounded_text_of_float(const Sql& number);
/// Without white space at its ends.
Sql stripped(const Sql& text);
/// A FLOAT, or NULL.
Sql parsed_float(const Sql& text);
Sql without_trailing_zeros(const Sql& number_text);
/// For a regular expression: these characters, each standing for itself.
std::string escaped_characters(std::string_view text);

}  // namespace firn::engine::trino
