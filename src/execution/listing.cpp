#include "execution/listing.h"

#include <algorithm>

#include "base/strings.h"
#include "base/words.h"

namespace firn::execution {
namespace {

Type type_named(std::string_view name, int second_digits) {
  if (name == "number") return Type::number();
  if (name == "seconds") return Type::number(kMaxPrecision, second_digits);
  if (name == "ratio") return Type::number(Listing::kRatioDigits + 1, Listing::kRatioDigits);
  if (name == "float") return Type::floating();
  if (name == "date") return Type::date();
  if (name == "variant") return Type::variant();
  if (name == "boolean") return Type::boolean();
  if (name == "time") return Type::timestamp_ltz();
  return name == "object" ? Type::object() : Type::array();
}

}  // namespace

Listing::Listing(std::string_view columns, int second_digits) {
  for (const std::string_view column : split_words(columns)) {
    const std::size_t colon = column.find(':');
    std::ranges::replace(table_.names.emplace_back(column.substr(0, colon)), '+', ' ');
    table_.types.push_back(colon == std::string_view::npos ? Type::varchar()
                                                           : type_named(column.substr(colon + 1), second_digits));
  }
}

void Listing::add(Cells cells, const Cells& more) {
  cells.insert(cells.end(), more.begin(), more.end());
  Row& row = table_.rows.emplace_back(table_.names.size());
  for (Cell& cell : cells) {
    const auto index = static_cast<std::size_t>(std::ranges::find(table_.names, cell.column) - table_.names.begin());
    // An error's message may quote bytes that are not UTF-8.
    if (auto* text = std::get_if<std::string>(&cell.value); text != nullptr && !utf8::is_valid(*text))
      *text = utf8::encode(utf8::decode(*text));
    if (index < row.size()) row[index] = std::move(cell.value);
  }
}

Result result_of(bind::Table table) {
  Result result{.rows = std::move(table.rows)};
  for (std::size_t i = 0; i < table.names.size(); ++i) result.columns.push_back({table.names[i], table.types[i]});
  return result;
}

}  // namespace firn::execution
