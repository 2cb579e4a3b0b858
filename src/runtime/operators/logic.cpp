#include "runtime/operators/logic.h"

#include <algorithm>
#include <functional>
#include <span>

namespace firn::runtime {

using plan::Function;

namespace {

template <class Test>
Words tested(const ColumnVector& left, const ColumnVector& right, Test test) {
  return with_both(left, right, [&](const auto& first, const auto& second) {
    Words truths(first.size() == 1 ? second.size() : first.size());
    for_each_pair(first, second, [&](std::size_t row, const auto& one, const auto& other) {
      truths[row] = test(one, other) ? 1 : 0;
      return false;
    });
    return truths;
  });
}

}  // namespace

ColumnVector compared(Function comparison, const ColumnVector& left, const ColumnVector& right) {
  if (comparison == Function::Greater) return compared(Function::Less, right, left);
  if (comparison == Function::GreaterEqual) return compared(Function::LessEqual, right, left);
  Words truths = comparison == Function::Less        ? tested(left, right, std::less())
                 : comparison == Function::LessEqual ? tested(left, right, std::less_equal())
                 : comparison == Function::NotEqual  ? tested(left, right, std::not_equal_to())
                                                     : tested(left, right, std::equal_to());
  if (comparison != Function::Same) {
    ColumnVector result{std::move(truths), either_null(left, right)};
    result.clear_nulls();
    return result;
  }
  for (std::size_t row = 0; row < std::max(left.nulls.size(), right.nulls.size()); ++row) {
    if (left.is_null(row) != right.is_null(row)) truths[row] = 0;
  }
  return {std::move(truths)};
}

ColumnVector connected(const ColumnVector& left, const ColumnVector& right, bool is_or) {
  const Words& first = left.words();
  const Words& second = right.words();
  const std::int64_t decisive = is_or ? 1 : 0;
  Words truths(first.size());
  for (std::size_t row = 0; row < truths.size(); ++row)
    truths[row] = is_or ? first[row] | second[row] : first[row] & second[row];
  Buffer<std::uint8_t> nulls = either_null(left, right);
  for (const ColumnVector* side : {&left, &right}) {
    const std::int64_t* values = side->words().data();
    const std::uint8_t* own_nulls = side->nulls.empty() ? nullptr : side->nulls.data();
    const std::span unknown(nulls);
    for (std::size_t row = 0; row < unknown.size(); ++row)
      unknown[row] = values[row] == decisive && (own_nulls == nullptr || own_nulls[row] == 0) ? 0 : unknown[row];
  }
  return {std::move(truths), std::move(nulls)};
}

ColumnVector negated(const ColumnVector& truths) {
  ColumnVector result = truths;
  for (std::int64_t& truth : std::get<Words>(result.values)) truth ^= 1;
  result.clear_nulls();
  return result;
}

ColumnVector null_flags(const ColumnVector& values) {
  return {values.nulls.empty() ? Words(values.size(), 0) : Words(values.nulls.begin(), values.nulls.end())};
}

Rows rows_of(const ColumnVector& truths) {
  const Words& words = truths.words();
  Rows rows(words.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < words.size(); ++row) {
    rows[count] = row;
    count += static_cast<std::size_t>(words[row]);
  }
  rows.resize(count);
  return rows;
}

Rows take_where(const ColumnVector& truths, Rows& rows) {
  const Words& words = truths.words();
  Rows taken(rows.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    taken[count] = rows[i - count] = rows[i];
    count += static_cast<std::size_t>(words[i]);
  }
  taken.resize(count);
  rows.resize(rows.size() - count);
  return taken;
}

}  // namespace firn::runtime
