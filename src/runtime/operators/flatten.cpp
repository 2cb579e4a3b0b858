#include "kernels/flatten.h"

#include <array>

#include "runtime/operators/operators.h"

namespace firn::runtime {

using plan::Flatten;

RowSet run_flatten(const plan::Plan& plan, const RowSet& input, std::size_t most_rows, StringArena& arena) {
  const auto& node = std::get<Flatten>(plan.node);
  if (!node.value.type.is_semi_structured()) throw Declined();
  const ColumnVector& values = *input[node.value.id];
  const auto part_column = [&](std::size_t part) {
    return plan.columns[plan.columns.size() - Flatten::PartCount + part];
  };
  std::array<ColumnVector, Flatten::PartCount> parts;
  for (std::size_t part = 0; part < parts.size(); ++part) parts.at(part) = blank(part_column(part).type, 0);
  const auto add_text = [&](Flatten::Part part, const auto& text) {
    text ? parts.at(part).add_text(*text, arena) : parts.at(part).add_null();
  };
  // Elements and containers lie in the input's strings, and are not copied.
  const auto add_view = [&](Flatten::Part part, const std::optional<std::string_view>& text) {
    add_text(part, text ? std::optional("") : std::nullopt);
    if (text) std::get<Strings>(parts.at(part).values).back() = StringRef::of(*text);
  };
  Rows owners;
  std::vector<kernels::FlattenedRow> rows;
  for (std::uint32_t owner = 0; owner < input.rows(); ++owner) {
    rows.clear();
    kernels::flatten(values.is_null(owner) ? std::nullopt : std::optional(values.text(owner)), node, rows);
    owners.resize(owners.size() + rows.size(), owner);
    if (owners.size() > most_rows) throw Declined();
    for (const kernels::FlattenedRow& row : rows) {
      add_text(Flatten::Key, row.key);
      add_text(Flatten::Path, row.path);
      row.index ? parts[Flatten::Index].add_integer(*row.index) : parts[Flatten::Index].add_null();
      add_view(Flatten::Element, row.element);
      add_view(Flatten::This, row.container);
      parts[Flatten::Ordinal].add_integer(row.ordinal);
    }
  }
  RowSet result = input.pick(std::move(owners));
  for (std::size_t part = 0; part < parts.size(); ++part)
    result.set(part_column(part).id, share(std::move(parts.at(part))));
  return result;
}

}  // namespace firn::runtime
