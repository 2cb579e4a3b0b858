#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "bind/text_match.h"
#include "sql/expr.h"

// Looks up a built-in view by name.
namespace firn::introspection {

/// Returns the view of a built-in schema that has this name. Throws if there is none.
template <class Views>
const auto& view_named(const Views& views, std::string_view schema, const sql::Name& name) {
  std::vector<std::string> known;
  for (const auto& view : views) {
    if (view.name == name.last()) return view;
    known.emplace_back(view.name);
  }
  throw compilation_error(
      errc::kUnsupported,
      fmt::format("Unsupported feature '{}.{}'.{}", schema, name.last(), bind::did_you_mean(name.last(), known)),
      name.location);
}

}  // namespace firn::introspection
