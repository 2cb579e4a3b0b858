// The options for loading that stages, file formats and tables have.
#pragma once

#include "catalog/load_defaults.h"
#include "execution/listing.h"
#include "files/format.h"
#include "sql/statement.h"

namespace firn::objects {

/// Returns the options inside the parentheses of an option such as FILE_FORMAT = (TYPE = CSV).
files::Properties nested_options(const sql::Option& option);
/// Returns the options inside COPY_OPTIONS, and throws if one is wrong.
files::Properties checked_copy_options(const sql::Option& option);
/// Applies a table's STAGE_FILE_FORMAT or STAGE_COPY_OPTIONS, and returns whether the option was one of them.
bool apply_load_default(catalog::LoadDefaults& defaults, const sql::Option& option);
/// Returns the cells with which DESCRIBE shows one option.
execution::Cells property_cells(const files::PropertyDescription& property);

}  // namespace firn::objects
