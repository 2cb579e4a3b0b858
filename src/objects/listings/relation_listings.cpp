#include "objects/listings/relation_listings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/join.h"
#include "bind/query.h"
#include "bind/text_match.h"
#include "catalog/columns.h"
#include "catalog/governance.h"
#include "catalog/sources.h"
#include "execution/environment.h"
#include "objects/listings/attachment_listings.h"
#include "objects/listings/ddl_text.h"
#include "objects/numbering.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Field;
using catalog::Relation;
using catalog::RelationKind;

bind::Table describe_fields(const bind::Names& names, const catalog::Relation& relation,
                            const std::vector<catalog::Field>& fields) {
  Listing rows(
      "name type kind null? default primary+key unique+key check expression comment policy+name privacy+domain");
  for (const catalog::Field& field : fields) {
    const auto mask = std::ranges::find(relation.policies, field.name, &catalog::PolicyUse::column);
    rows.add({{"name", field.name},
              {"policy name", unless_empty(mask != relation.policies.end() ? attached_name(names, mask->policy) : "")},
              {"type", to_string(field.type)},
              {"kind", "COLUMN"},
              {"null?", y_n(field.nullable)},
              {"default", unless_empty(default_text(field))},
              {"primary key", y_n(is_in_key(relation, field.id, catalog::Key::Kind::Primary))},
              {"unique key", y_n(is_in_key(relation, field.id, catalog::Key::Kind::Unique))},
              {"comment", unless_empty(field.comment)}});
  }
  return rows.take();
}

}  // namespace

std::vector<const Relation*> relations_in_scope(const ShowRequest& request) {
  auto relations = objects_within<Relation>(request.names, request.scope());
  std::erase_if(relations, [](const Relation* relation) { return relation->kind() == RelationKind::Stream; });
  return relations;
}

Cells relation_cells(const ShowRequest& request, const Relation& relation) {
  const bool view = relation.kind() == RelationKind::View;
  Cells cells = object_cells(request.names.catalog(), relation);
  cells.insert(cells.end(), {{"kind", view ? kind_name_of(relation) : "TABLE"},
                             {"cluster_by", relation.cluster_by},
                             {"retention_time", std::to_string(relation.retention_days)},
                             {"change_tracking", relation.change_tracking ? "ON" : "OFF"},
                             {"row_timestamp", relation.row_timestamp ? "ON" : "OFF"},
                             {"is_iceberg", y_n(iceberg_source_of(request.names.catalog(), relation) != nullptr)},
                             {"is_dynamic", y_n(relation.kind() == RelationKind::DynamicTable)}});
  if (!hides_size(request.names.access(), request.names.catalog(), relation))
    cells.emplace_back("rows", request.ctx.store().rows_of(relation.id));
  // Measuring may read the table, so it is not done for a row that the listing will leave out.
  const sql::Show& show = request.show;
  const bool is_listed = !show.terse && relation.name.starts_with(show.starts_with) &&
                         (!show.like || bind::name_is_like(relation.name, *show.like));
  if (is_listed && !hides_bytes(request.names.access(), request.names.catalog(), relation))
    cells.emplace_back("bytes", request.ctx.store().sizes().of(relation, request.ctx.watch).bytes);
  for (const char* column : {"automatic_clustering", "search_optimization", "error_logging"}) {
    cells.emplace_back(column, "OFF");
  }
  for (const char* column :
       {"is_external", "enable_schema_evolution", "is_event", "is_hybrid", "is_immutable", "is_interactive"}) {
    cells.emplace_back(column, "N");
  }
  return cells;
}

bind::Table describe_columns(const DescribeRequest& request, const Relation& relation) {
  if (relation.kind() != RelationKind::View) return describe_fields(request.names, relation, relation.fields);
  StatementEnvironment environment(request.ctx.state, request.statement);
  std::vector<Field> fields = bind::bind_view(request.names, environment, relation).fields;
  for (Field& field : fields) {
    const auto stored = std::ranges::find(relation.fields, field.name, &Field::name);
    if (stored != relation.fields.end()) field.comment = stored->comment;
  }
  return describe_fields(request.names, relation, fields);
}

std::string column_list(const bind::Names& names, const Relation& relation) {
  const auto item = [&](const Field& field) {
    const std::vector<Field>& declared = relation.definition().declared;
    const auto given = std::ranges::find(declared, field.name, &Field::name);
    const bool has_type = given != declared.end() && given->type.kind != TypeKind::Null;
    return catalog::display_name(field.name) + (has_type ? " " + to_string(given->type) : "") +
           attachments_text(names, relation, field.name) + literal_clause(" COMMENT ", field.comment);
  };
  return "(\n\t" + join_text(relation.fields, ",\n\t", item) + "\n)";
}

std::string cluster_clause(const Relation& table) {
  constexpr std::string_view kPrefix = "LINEAR";
  return table.cluster_by.empty() ? "" : " cluster by " + table.cluster_by.substr(kPrefix.size());
}

}  // namespace firn::objects
