#include "objects/undrop.h"

#include <fmt/core.h>

#include <algorithm>

#include "execution/transactions.h"
#include "objects/lifecycle.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using sql::ObjectKind;

bool is_of_kind(const catalog::AnyObject& object, ObjectKind kind) {
  return kind_of(object) == kind || (kind == ObjectKind::Table && kind_of(object) == ObjectKind::DynamicTable);
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::Undrop& undrop) {
  const ObjectKind kind = undrop.kind;
  std::string noun = sql::noun_of(kind);
  if (!is_container(kind) && kind != ObjectKind::Table && kind != ObjectKind::DynamicTable) {
    throw sql::unsupported(fmt::format("UNDROP {}", sql::keyword_of(kind)), undrop.name.location);
  }
  commit_open(ctx.state);
  const auto paused = ctx.store().pause_clean_up();
  edit_catalog(ctx, [&](catalog::Catalog& catalog) {
    const bind::Names names = ctx.state.names(catalog, "UNDROP");
    const ObjectId parent = kind == ObjectKind::Database ? ObjectId{} : container_for(names, kind, undrop.name).id;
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

}  // namespace firn::objects
