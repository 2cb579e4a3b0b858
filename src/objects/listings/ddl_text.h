#pragma once

#include "bind/names.h"

// GET_DDL, and the pieces from which descriptors build their text.
namespace firn::objects {

/// Runs GET_DDL, which gives the statements that would create an object and all in it. `kind` and `name` are as typed.
std::string ddl_text(const bind::Names& names, std::string_view kind, std::string_view name, bool qualified);

/// What a descriptor's `ddl_text` function is given.
struct DdlStyle {
  const bind::Names& names;
  bool qualified = false;

  /// Returns the name of an object in a schema, qualified if that was asked for.
  [[nodiscard]] std::string name(const catalog::Object& object) const {
    return qualified ? names.catalog().qualified_name(object) : catalog::display_name(object.name);
  }
};

/// Returns an empty string if the kind has no text, or the roles may not see it.
std::string ddl_text_of(const DdlStyle& style, const catalog::AnyObject& object);
std::string string_literal(std::string_view text);
/// Returns `before`, `text` and `after` joined, or an empty string if `text` is empty.
std::string clause(std::string_view before, std::string_view text, std::string_view after = "");
/// Returns `before` and `text` as a string literal, or an empty string if `text` is empty.
std::string literal_clause(std::string_view before, std::string_view text);

}  // namespace firn::objects
