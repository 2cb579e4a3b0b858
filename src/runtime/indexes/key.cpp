#include "runtime/indexes/key.h"

#include <fmt/core.h>

#include <algorithm>

#include "plan/changes.h"
#include "plan/text.h"

namespace firn::runtime {

using namespace plan;

// The ids are not negative, since a row set holds variables under such ids.
Column key_column(FieldId field, const Type& type) { return {ColumnId{raw(field) - raw(kStampField)}, type}; }

std::optional<FieldId> field_of(const ExprRef& term) {
  const auto* column = term->as<ColumnRef>();
  if (column == nullptr) return std::nullopt;
  return static_cast<FieldId>(static_cast<std::int64_t>(column->id) + raw(kStampField));
}

std::string term_name(const ExprRef& term) {
  // A field keeps its name when it gains digits.
  std::string name = field_of(term) ? "" : TextWriter(TextWriter::Types::Shown).write(term);
  contains(term, [&](const Expr& part) {
    if (const auto* column = part.as<ColumnRef>()) name += fmt::format(" {}", static_cast<std::int64_t>(column->id));
    return false;
  });
  return name;
}

std::string IndexKey::name() const {
  std::string text;
  for (const ExprRef& term : equal) text += term_name(term) + ";";
  for (const ExprRef& test : filters) text += "where" + term_name(test) + ";";
  if (is_ordered) text += "order";
  for (const SortTerm& term : order)
    text += fmt::format("{} {:d}{:d};", term_name(term.value), term.descending, term.nulls_first);
  return interval_end ? text + "until" + term_name(interval_end) : text;
}

bool IndexKey::is_computed() const {
  const auto is_field = [](const ExprRef& term) { return field_of(term).has_value(); };
  return interval_end || !filters.empty() || !std::ranges::all_of(equal, is_field) ||
         !std::ranges::all_of(order, is_field, &SortTerm::value);
}

}  // namespace firn::runtime
