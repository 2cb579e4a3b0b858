// The rows that FLATTEN gives for one value.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"

namespace firn::kernels {

/// The views point into the value that was flattened.
struct FlattenedRow {
  std::optional<std::string> key;
  std::optional<std::string> path;
  std::optional<std::size_t> index;
  std::optional<std::string_view> element;
  std::optional<std::string_view> container;
  std::size_t ordinal = 0;
};

/// Adds the value's rows to `rows`. Of `options`, it reads neither the input nor the column.
void flatten(std::optional<std::string_view> value, const plan::Flatten& options, std::vector<FlattenedRow>& rows);

}  // namespace firn::kernels
