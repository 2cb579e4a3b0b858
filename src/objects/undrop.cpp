#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "execution/statement_context.h"
#include "sql/lexer.h"

namespace firn::session {
namespace {

using sql::ObjectKind;

bool is_of_kind(const catalog::AnyObject& object, ObjectKind kind) {
  return kind_of(object) == sql::keyword_of(kind) || (kind == ObjectKind::Table && kind_of(object) == "DYNAMIC TABLE");
}

}  // namespace

Result execute(const Run& run, const sql::Undrop& undrop) {
  const ObjectKind kind = undrop.kind;
  std::string noun = ascii_lower(sql::keyword_of(kind));
  noun.front() = ascii_upper(noun.front());
  if (!is_container(kind) && kind != ObjectKind::Table && kind != ObjectKind::DynamicTable) {
    throw sql::unsupported(fmt::format("UNDROP {}", sql::keyword_of(kind)), undrop.name.location);
  }
  commit_open(run.state);
  const auto paused = run.store().pause_clean_up();
  edit_catalog(run, [&](catalog::Catalog& catalog) {
    const bind::Names names = run.state.names(catalog, "UNDROP");
    ObjectId parent{};
    if (kind == ObjectKind::Schema) parent = names.database(bind::container_of(undrop.name)).id;
    if (!is_container(kind)) parent = names.schema_for(undrop.name).id;
    const catalog::Object* latest = nullptr;
    for (const auto& [id, object] : catalog.dropped()) {
      const catalog::Object& each = base_of(*object);
      const bool meant = each.dropped_with == id && each.parent == parent && each.name == undrop.name.last() &&
                         is_of_kind(*object, kind) && names.access().owns(each);
      if (meant && (latest == nullptr || each.dropped_on >= latest->dropped_on)) latest = &each;
    }
    if (latest == nullptr) {
      throw compilation_error(errc::kNoSuchObject,
                              fmt::format("{} {} did not exist or was purged.", noun, undrop.name.last()));
    }
    catalog.restore(latest->id);
  });
  std::ranges::replace(noun, ' ', '_');
  return status(fmt::format("{} {} successfully restored.", noun, undrop.name.last()));
}

}  // namespace firn::session
