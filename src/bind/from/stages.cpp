#include "bind/from/stages.h"

#include <fmt/core.h>

#include "bind/binder.h"
#include "bind/dml/dml_target.h"

namespace firn::bind {
namespace {

Source source_of(const FileRows& rows) {
  Source source{rows.plan};
  for (std::size_t i = 0; i < rows.values.size(); ++i) {
    source.columns.push_back({rows.names.empty() ? fmt::format("${}", i + 1) : rows.names[i], rows.values[i]});
  }
  for (const auto& [name, column] : rows.metadata) {
    source.columns.push_back({.name = name, .column = column, .hidden = true});
  }
  return source;
}

}  // namespace

Source bind_stage(Binder& binder, const sql::StageTable& table) {
  return source_of(binder.environment().staged_files(binder.place().names, table));
}

plan::Exprs bind_transformation(const DmlContext& context, const sql::CopyIntoTable& copy, const FileRows& rows) {
  Binder binder(context.names, context.environment);
  Source source = source_of(rows);
  apply_aliases(source.columns, {.alias = copy.alias});
  const Scope scope{&source.columns, nullptr, "COPY"};
  plan::Exprs values;
  for (const sql::SelectItem& item : copy.items) {
    if (const auto* star = item.expr->as<sql::Star>()) {
      for (const auto& column : expand_star(binder, *star, item.expr->location, scope)) values.push_back(column.expr);
    } else {
      values.push_back(bind_expression(binder, *item.expr, scope));
    }
  }
  return values;
}

std::vector<catalog::Field> target_fields(const DmlContext& context, const sql::Identifiers& columns,
                                          std::size_t value_count) {
  std::vector<catalog::Field> fields;
  for (const std::size_t index : DmlTarget(context).fields_named(columns, value_count, {})) {
    fields.push_back(context.table.fields[index]);
  }
  return fields;
}

}  // namespace firn::bind
