// Columns in memory. A small change takes less time to compute here than DuckDB takes to plan its statements.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "types/type.h"
#include "types/value.h"

namespace firn::engine::memory {

/// This folder cannot give the answer, or the error, that the engine would. The engine must do that part itself.
struct Declined : std::exception {};

/// Asks for large pages for a large block, which makes both filling it and reading it at random quicker.
void prefer_large_pages(void* block, std::size_t bytes);

/// Leaves new elements as they are, since each is about to be written.
template <class T>
struct Uninitialized : std::allocator<T> {
  template <class U>
  struct rebind {                    // NOLINT(readability-identifier-naming): the standard's name.
    using other = Uninitialized<U>;  // NOLINT(readability-identifier-naming)
  };
  T* allocate(std::size_t count) {
    T* block = std::allocator<T>::allocate(count);
    prefer_large_pages(block, count * sizeof(T));
    return block;
  }
  template <class U, class... Args>
  void construct(U* place, Args&&... args) {
    if constexpr (sizeof...(Args) > 0) std::construct_at(place, std::forward<Args>(args)...);
  }
};
template <class T>
using Buffer = std::vector<T, Uninitialized<T>>;

/// Positions of rows.
using Rows = Buffer<std::uint32_t>;
inline constexpr std::uint32_t kNoRow = std::numeric_limits<std::uint32_t>::max();

/// A string of up to twelve bytes, padded with zeros; or the first four of a longer one, and its address.
struct Text {
  static constexpr std::size_t kMostInline = 12;

  /// It does not own a long string's bytes.
  static Text of(std::string_view bytes);
  [[nodiscard]] bool is_inline() const { return size <= kMostInline; }
  [[nodiscard]] std::string_view view() const;
  bool operator==(const Text& other) const {
    return size == other.size && (is_inline() ? bytes == other.bytes : view() == other.view());
  }
  auto operator<=>(const Text& other) const { return view() <=> other.view(); }

  std::uint32_t size;
  std::array<char, kMostInline> bytes;
};

/// Keeps the bytes of long strings.
class Arena {
 public:
  Text keep(const Text& text);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::vector<Buffer<char>> blocks_;
  std::size_t bytes_ = 0;
};

/// Counts and digits as base/value.h has them, truths as 0 and 1, and the bits of floats.
using Words = Buffer<std::int64_t>;
/// For a column in which some count needs more.
using WideWords = Buffer<Int128>;
using Texts = Buffer<Text>;

/// The values of one column. That of a NULL is zero, or empty.
struct Cells {
  std::variant<Words, WideWords, Texts> values;
  /// May be empty if none is.
  Buffer<std::uint8_t> nulls;

  static Cells filled(const Value& value, const Type& type, std::size_t rows);
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] bool is_null(std::size_t row) const { return !nulls.empty() && nulls[row] != 0; }
  [[nodiscard]] bool has_null() const;
  [[nodiscard]] const Words& words() const { return std::get<Words>(values); }

  /// Long strings are copied into `arena` if there is one.
  void append(const Cells& more, Arena* arena = nullptr);
  void widen();
  void narrow_if_possible();
  /// Restores the value of each NULL, after a computation that took no notice of them.
  void clear_nulls();
};
using CellsRef = std::shared_ptr<const Cells>;

inline CellsRef share(Cells cells) { return std::make_shared<const Cells>(std::move(cells)); }

bool holds_text(const Type& type);

/// kNoRow gives NULL.
Cells gather(const Cells& cells, const Rows& rows);

/// Calls `action` with the values of two columns of one type, in the same width.
template <class Action>
auto with_both(const Cells& first, const Cells& second, const Action& action) {
  const auto alike = [&](const Cells& one, const Cells& other) {
    return std::visit(
        [&]<class Values>(const Values& values) { return action(values, std::get<Values>(other.values)); }, one.values);
  };
  if (first.values.index() == second.values.index()) return alike(first, second);
  const bool first_is_narrow = std::holds_alternative<Words>(first.values);
  Cells wide = first_is_narrow ? first : second;
  wide.widen();
  return first_is_narrow ? alike(wide, second) : alike(first, wide);
}

/// Cells whose equality and order are SQL's for this type. They differ from the column's own only for floats.
CellsRef comparable(const CellsRef& cells, const Type& type);

/// How far ahead of a probe of a hash table its memory is asked for.
inline constexpr std::size_t kLookAhead = 16;

using Hashes = Buffer<std::uint64_t>;
/// One for each row. Equal values hash alike in either width.
Hashes hash_rows(const std::vector<CellsRef>& columns, std::size_t rows);

}  // namespace firn::engine::memory
