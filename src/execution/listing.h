#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "bind/environment.h"
#include "execution/result.h"
#include "types/instant_value.h"

// Builds the rows that SHOW, DESCRIBE and the built-in views return.
namespace firn::execution {

inline Value cell_value(std::string_view text) { return std::string(text); }
inline Value cell_value(std::int64_t number) { return Int128{number}; }
inline Value cell_value(Instant time) { return timestamp_value(time); }
/// Marks a cell as BOOLEAN. An overload for a bare `bool` would accept pointers and numbers too.
struct Flag {
  bool value;
};
inline Value cell_value(Flag flag) { return flag.value; }
template <class T>
Value cell_value(const std::optional<T>& value) {
  return value ? cell_value(*value) : Value{};
}

/// Returns nothing, which a cell shows as NULL, in place of an empty text.
inline std::optional<std::string> unless_empty(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

struct Cell {
  template <class T>
  Cell(std::string_view name, const T& content) : column(name), value(cell_value(content)) {}

  std::string_view column;
  Value value;
};
using Cells = std::vector<Cell>;

/// The rows of SHOW, DESCRIBE or a monitoring function, built cell by cell.
class Listing {
 public:
  /// `columns` has spaces between names, and `+` for a space in one. A name is of a VARCHAR unless it ends in
  /// `:number`, `:float`, `:boolean`, `:date`, `:time` (TIMESTAMP_LTZ), `:variant`, `:object`, `:array`, `:seconds` (a
  /// NUMBER of `second_digits` decimals) or `:ratio`.
  explicit Listing(std::string_view columns, int second_digits = 0);

  explicit Listing(bind::Table table) : table_(std::move(table)) {}

  /// Adds a row. The columns that it leaves out are NULL, and cells of columns that the listing lacks are dropped.
  void add(Cells cells, const Cells& more = {});
  bind::Table take() { return std::move(table_); }

  static constexpr int kRatioDigits = 6;

 private:
  bind::Table table_;
};

Result result_of(bind::Table table);

}  // namespace firn::execution
