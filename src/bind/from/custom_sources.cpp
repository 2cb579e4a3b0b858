#include "bind/from/custom_sources.h"

#include "base/error.h"
#include "bind/dml/dml.h"
#include "sql/parser.h"

namespace firn::bind {

bool names_self(const sql::Name& name) { return name.parts.size() == 1 && name.last() == kSelf; }

Source bind_self(Binder& binder, const sql::NamedTable& table) {
  if (table.at || table.changes)
    throw compilation_error(errc::kMisplaced, "AT, BEFORE and CHANGES cannot be used on SELF.", table.name.location);
  return scan_table(binder, binder.place().custom->self, false);
}

Source bind_refresh_changes(Binder& binder, const catalog::Relation& relation, const sql::NamedTable& table) {
  const Location location = table.name.location;
  if (table.at) {
    throw compilation_error(
        errc::kMisplaced,
        "CHANGES in REFRESH USING reads the changes since the last refresh, and takes no time bounds.", location);
  }
  CustomSources& sources = *binder.place().custom;
  const bool append_only = table.changes.value().append_only;
  // A binder of its own tells what lies under this relation, apart from what the rest of the statement reads.
  Binder alone(binder.place().names, binder.environment());
  bind_unprotected(alone, relation, location);
  for (const Dependency& dependency : alone.dependencies()) {
    sources.consumed.insert(dependency.id);
    if (append_only) sources.append_only.insert(dependency.id);
  }
  const Source rows = visible_rows(binder, relation, location);
  Source changes = with_metadata(rows, sources.read_changes(rows.plan, relation, append_only));
  // In Snowflake, `*` has METADATA$ACTION and METADATA$ISUPDATE here, but no METADATA$ROW_ID.
  changes.columns.back().hidden = true;
  return protect(binder, relation, std::move(changes));
}

plan::PlanRef bind_refresh_statement(Binder& binder, BoundDefinition::Write& write) {
  using Write = BoundDefinition::Write;
  const catalog::Relation& self = binder.place().custom->self;
  const catalog::Definition& definition = self.definition();
  const sql::Statement::Node statement =
      sql::parse_refresh_statement(definition.query, {definition.line, definition.position}, definition.conventions);
  const Names names = binder.place().names;
  const DmlContext context{names, binder.environment(), self, &binder};
  write = Write::Apply;
  if (const auto* merge = std::get_if<sql::Merge>(&statement)) return bind_merge(context, *merge, false);
  const auto& insert = std::get<sql::Insert>(statement);
  if (insert.deleting) return bind_partial_overwrite(context, insert);
  write = insert.overwrite ? Write::Replace : Write::Append;
  return bind_insert(context, insert);
}

}  // namespace firn::bind
