#include "columns/column_vector.h"

#include <algorithm>
#include <bit>

#include "base/overloaded.h"

namespace firn {

bool holds_text(const Type& type) {
  return type.kind == TypeKind::Varchar || type.kind == TypeKind::Binary || type.is_semi_structured();
}

ColumnVector ColumnVector::filled(const Value& value, const Type& type, std::size_t rows) {
  if (const auto* text = std::get_if<std::string>(&value)) return {Strings(rows, StringRef::of(*text))};
  if (const auto* truth = std::get_if<bool>(&value)) return {Words(rows, *truth ? 1 : 0)};
  if (const auto* real = std::get_if<double>(&value)) return {Words(rows, std::bit_cast<std::int64_t>(*real))};
  if (const auto* count = std::get_if<Int128>(&value))
    return fits_word(*count) ? ColumnVector{Words(rows, static_cast<std::int64_t>(*count))}
                             : ColumnVector{WideWords(rows, *count)};
  ColumnVector cells = holds_text(type) ? ColumnVector{Strings(rows, StringRef{})} : ColumnVector{Words(rows, 0)};
  cells.nulls.assign(rows, 1);
  return cells;
}

std::size_t ColumnVector::size() const {
  return std::visit([](const auto& all) { return all.size(); }, values);
}

std::size_t ColumnVector::bytes() const {
  return nulls.size() + std::visit([](const auto& all) { return all.size() * sizeof all.front(); }, values);
}

bool ColumnVector::has_null() const { return std::ranges::find(nulls, 1) != nulls.end(); }

Value ColumnVector::value(std::size_t row, const Type& type) const {
  if (is_null(row)) return {};
  if (type.kind == TypeKind::Boolean) return words()[row] != 0;
  if (type.kind == TypeKind::Float) return std::bit_cast<double>(words()[row]);
  if (holds_text(type)) return std::string(text(row));
  return integer(row);
}

void ColumnVector::add_null() {
  nulls.resize(size(), 0);
  nulls.push_back(1);
  std::visit([](auto& all) { all.push_back({}); }, values);
}

void ColumnVector::add_integer(Int128 integer) {
  if (!nulls.empty()) nulls.push_back(0);
  if (!fits_word(integer)) widen();
  if (is_wide()) {
    std::get<WideWords>(values).push_back(integer);
  } else {
    std::get<Words>(values).push_back(static_cast<std::int64_t>(integer));
  }
}

void ColumnVector::add_text(std::string_view text, StringArena& arena) {
  if (!nulls.empty()) nulls.push_back(0);
  if (!std::holds_alternative<Strings>(values)) values = Strings(size(), StringRef{});
  std::get<Strings>(values).push_back(arena.keep(StringRef::of(text)));
}

void ColumnVector::add(const Value& value, StringArena& arena) {
  std::visit(Overloaded{[&](std::monostate) { add_null(); }, [&](bool truth) { add_integer(truth ? 1 : 0); },
                        [&](Int128 number) { add_integer(number); },
                        [&](double number) { add_integer(std::bit_cast<std::int64_t>(number)); },
                        [&](const std::string& text) { add_text(text, arena); }},
             value);
}

void ColumnVector::append(const ColumnVector& more, StringArena* arena) {
  const std::size_t start = size();
  if (!more.nulls.empty()) {
    nulls.resize(start, 0);
    nulls.insert(nulls.end(), more.nulls.begin(), more.nulls.end());
  } else if (!nulls.empty()) {
    nulls.resize(start + more.size(), 0);
  }
  if (std::holds_alternative<WideWords>(more.values)) widen();
  with_both(*this, more, [&]<class Values>(const Values& /*own*/, const Values& added) {
    auto& own = std::get<Values>(values);
    own.resize(start + added.size());
    std::ranges::copy(added, own.begin() + static_cast<std::ptrdiff_t>(start));
  });
  if (auto* texts = std::get_if<Strings>(&values); texts != nullptr && arena != nullptr) {
    for (std::size_t row = start; row < texts->size(); ++row) (*texts)[row] = arena->keep((*texts)[row]);
  }
}

void ColumnVector::clear() {
  nulls.clear();
  std::visit([](auto& all) { all.clear(); }, values);
  narrow_if_possible();
}

void ColumnVector::widen() {
  if (const auto* narrow = std::get_if<Words>(&values)) values = WideWords(narrow->begin(), narrow->end());
}

void ColumnVector::narrow_if_possible() {
  const auto* wide = std::get_if<WideWords>(&values);
  if (wide != nullptr && std::ranges::all_of(*wide, fits_word)) values = Words(wide->begin(), wide->end());
}

void ColumnVector::clear_nulls() {
  std::visit(
      [&](auto& all) {
        for (std::size_t row = 0; row < nulls.size(); ++row) {
          if (nulls[row] != 0) all[row] = {};
        }
      },
      values);
}

void ColumnVector::clear_negative_zeros() {
  std::ranges::replace(std::get<Words>(values), std::bit_cast<std::int64_t>(-0.0), 0);
}

}  // namespace firn
