// Loading and unloading, as the rest of the session sees it.
#pragma once

#include "execution/statement_context.h"

namespace firn::session {

// stage_objects.cpp
Result create_stage(const Run& run, const sql::Create& create);
Result create_file_format(const Run& run, const sql::Create& create);
Result alter_stage(const Run& run, const sql::Alter& alter);
Result alter_file_format(const Run& run, const sql::Alter& alter);
bind::Table list_stages(const bind::Names& names, ObjectId within);
bind::Table list_file_formats(const bind::Names& names, ObjectId within);
bind::Table describe_stage(const bind::Names& names, const sql::Name& name);
bind::Table describe_file_format(const bind::Names& names, const sql::Name& name);
/// A table's STAGE_FILE_FORMAT or STAGE_COPY_OPTIONS. Returns whether it is one of them.
bool apply_load_default(catalog::LoadDefaults& defaults, const sql::Option& option);

// transfer.cpp, copy_into.cpp and unload.cpp
Result execute(const Run& run, const sql::FileCommand& command);
Result execute(const Run& run, const sql::CopyIntoTable& copy);
Result execute(const Run& run, const sql::Unload& unload);

// stage_query.cpp
bind::FileRows query_stage(const State& state, storage::Statement& statement, const bind::Names& names,
                           const sql::StageTable& table);

// infer_schema.cpp and copy_history.cpp. The functions must not outlive their arguments.
bind::TableFunction infer_schema_function(const State& state, storage::Statement& statement);
bind::TableFunction copy_history_function(const State& state, storage::Statement& statement);
/// The statement with the columns that its USING TEMPLATE describes.
sql::Create with_template_columns(const Run& run, sql::Create create);

}  // namespace firn::session
