#include "execution/lookup.h"

#include <fmt/format.h>

#include <algorithm>

namespace firn::execution {

const catalog::Relation& relation_of_kind(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind) {
  const catalog::Relation& relation = names.relation(name, sql::noun_of(kind));
  const sql::ObjectKind found = kind_of(relation);
  if (found == kind || (kind == sql::ObjectKind::Table && found == sql::ObjectKind::DynamicTable)) return relation;
  if (kind == sql::ObjectKind::View && found == sql::ObjectKind::MaterializedView) return relation;
  std::string wanted(sql::keyword_of(kind));
  std::ranges::replace(wanted, ' ', '_');
  throw compilation_error(
      errc::kWrongKind,
      fmt::format("Object found is of type '{}', not specified type '{}'.", kind_name_of(relation), wanted),
      name.location);
}

bool is_missing(const std::function<void()>& find) {
  try {
    find();
    return false;
  } catch (const Error& error) {
    if (error.code() == errc::kNoSuchObject) return true;
    throw;
  }
}

Error no_such_container(const Error& cause) {
  if (cause.code() != errc::kNoSuchObject) return cause;
  const std::string_view message = cause.what();
  return compilation_error(
      errc::kCannotPerform,
      fmt::format("Object does not exist, or operation cannot be performed.{}", message.substr(message.find('\n'))),
      cause.location());
}

}  // namespace firn::execution
