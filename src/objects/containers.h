// What databases and schemas share. Warehouses use the first two functions too.
#pragma once

#include "base/join.h"
#include "objects/listings/show.h"
#include "objects/retention.h"

namespace firn::objects {

/// Adds `objects`, the first of them in place of `existing` if the statement says OR REPLACE or OR ALTER. A new object
/// is then put in use, as USE would.
execution::Result add_and_use(const execution::StatementContext& ctx, const sql::Create& create,
                              const catalog::Catalog& before, const catalog::Object* existing,
                              const std::vector<catalog::AnyObject>& objects);
/// Requires MODIFY to set properties, OPERATE to suspend or resume, and ownership for anything else.
void takes_modify(const execution::StatementContext& ctx, const bind::Names& names, const catalog::Object& object,
                  const sql::Alter& alter);
/// Returns the rows of DESCRIBE for the objects directly in a database or schema.
bind::Table describe_contents(const bind::Names& names, ObjectId container);

template <class Container>
void apply_container_option(Container& container, const sql::Option& option) {
  if (option.name == "COMMENT") {
    container.comment = option.value.value_or("");
  } else if (option.name == "ROW_TIMESTAMP_DEFAULT") {
    container.row_timestamp_default = option.value ? std::optional(execution::flag_of(option, false)) : std::nullopt;
  } else if (!apply_retention_option(container, option) &&
             !execution::apply_telemetry_level(container.telemetry, option)) {
    throw execution::invalid_property(
        option, sql::keyword_of(Container::kKind),
        "COMMENT DATA_RETENTION_TIME_IN_DAYS MAX_DATA_EXTENSION_TIME_IN_DAYS ROW_TIMESTAMP_DEFAULT");
  }
}

/// Exchanges the names of two databases or schemas.
template <class Container>
void swap_names(catalog::Catalog& catalog, Container first, Container second) {
  Container parked = first;
  parked.name.clear();
  catalog.put(parked);
  std::swap(first.name, second.name);
  std::swap(first.parent, second.parent);
  catalog.put(std::move(second));
  catalog.put(std::move(first));
}

template <class Container>
execution::Cells container_cells(const Container& container, bool is_current, bool is_managed) {
  std::vector<std::string> options;
  if (container.transient) options.emplace_back("TRANSIENT");
  if (is_managed) options.emplace_back("MANAGED ACCESS");
  execution::Cells cells = object_cells(container);
  cells.insert(cells.end(), {{"is_default", "N"},
                             {"is_current", execution::y_n(is_current)},
                             {"options", join_text(options, ", ")},
                             {"retention_time", std::to_string(container.retention_days)}});
  return cells;
}

}  // namespace firn::objects
