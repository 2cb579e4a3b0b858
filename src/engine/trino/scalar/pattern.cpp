#include "engine/trino/scalar/pattern.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <atomic>

#include "base/strings.h"
#include "types/decimal.h"

namespace firn::engine::trino {
namespace {

std::string fresh_number() {
  static std::atomic<std::uint64_t> last{0};
  return std::to_string(++last);
}

/// Whether the SQL is a name or a literal.
bool is_cheap(const Sql& sql) {
  static const RE2 kCheap(R"([\w\[\]]*|(\w+ )?'([^']|'')*'|CAST\((NULL|'[^']*') AS [\w(,]+\)+)");
  return RE2::FullMatch(sql, kCheap);
}

Sql bound(const Sql& value, const Sql& name, const Sql& body) {
  return fmt::format("transform(ARRAY[{}],{}->{})[1]", value, name, body);
}

template <class Kind>
const Kind& constant(const Operand& operand) {
  const Kind* value = std::get_if<Kind>(operand.value);
  if (value == nullptr) throw Lacking("its pattern, format and options must be constants");
  return *value;
}

}  // namespace

Sql fill(std::string_view pattern, const std::vector<Sql>& args) {
  const std::string own = fresh_number();
  std::vector<Sql> names(args.size());
  for (std::size_t i = 0; i < args.size(); ++i) {
    const std::string mark = fmt::format("@{}", i);
    if (pattern.find(mark) != pattern.rfind(mark) && !is_cheap(args[i])) names[i] = fmt::format("a{}_{}", own, i);
  }
  Sql sql;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '@') {
      const auto index = static_cast<std::size_t>(pattern.at(++at) - '0');
      sql += names.at(index).empty() ? args[index] : names[index];
    } else if (pattern[at] == '#') {
      sql += own;
    } else {
      sql += pattern[at];
    }
  }
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (!names[i].empty()) sql = bound(args[i], names[i], sql);
  }
  return sql;
}

Sql with(const Sql& value, const std::function<Sql(const Sql&)>& body) {
  if (is_cheap(value)) return body(value);
  const Sql name = "a" + fresh_number();
  return bound(value, name, body(name));
}

Sql unless_equal(const Sql& value, const Sql& unwanted) {
  return fmt::format("element_at(array_remove(ARRAY[{}],{}),1)", value, unwanted);
}

Sql each(const Sql& array, const std::function<Sql(const Sql&)>& body) {
  const Sql name = "a" + fresh_number();
  return fmt::format("transform({},{}->{})", array, name, body(name));
}

std::string escaped_characters(std::string_view text) {
  std::string escaped;
  for (const char32_t c : utf8::decode(text)) escaped += fmt::format("\\x{{{:X}}}", static_cast<std::uint32_t>(c));
  return escaped;
}

Sql Operand::as(const Type& like) const {
  const Sql wanted = print_type(like);
  if (print_type(type) == wanted) return sql;
  if (type.kind == TypeKind::Null || (value != nullptr && is_null(*value))) return print_literal({}, like);
  const auto* digits = std::get_if<Int128>(value);
  if (digits != nullptr && type.kind == TypeKind::Number && like.kind == type.kind && type.scale == like.scale &&
      fits_precision(*digits, like.precision))
    return print_literal(*value, like);
  // Trino's own cast loses a second from a time before 1970 that has a fraction.
  if (like.kind == TypeKind::Time) return fmt::format("CAST(substr(CAST({} AS VARCHAR),-18) AS TIME(9))", sql);
  // Trino rounds a short DECIMAL's digits to a DOUBLE, and then again when it divides.
  constexpr int kExactDigits = 15;
  const bool rounds_twice = like.kind == TypeKind::Float && type.scale > 0 && type.precision > kExactDigits &&
                            type.precision <= Type::counter().precision;
  return fmt::format("CAST({} AS {})", rounds_twice ? "CAST(" + sql + " AS VARCHAR)" : sql, wanted);
}

Sql Site::fill(std::string_view pattern) const {
  std::vector<Sql> texts;
  texts.reserve(args.size());
  for (const Operand& arg : args)
    texts.push_back(arg.type.kind == TypeKind::Number && arg.type.scale == 0 ? arg.whole() : arg.sql);
  return trino::fill(pattern, texts);
}

std::int64_t Site::number(std::size_t index) const {
  constexpr Int128 kMost = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::clamp(constant<Int128>(args.at(index)), -kMost, kMost));
}
const std::string& Site::text(std::size_t index) const { return constant<std::string>(args.at(index)); }
bool Site::flag(std::size_t index) const { return constant<bool>(args.at(index)); }

}  // namespace firn::engine::trino
