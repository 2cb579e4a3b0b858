// A stage's directory: a row for each file. DIRECTORY(@stage) lists the files anew, while streams read a hidden table
// that a refresh brings up to date.
#pragma once

#include "execution/statement_context.h"
#include "ingest/stage_files.h"

namespace firn::ingest {

std::vector<catalog::Field> directory_fields();
/// Returns a file's row, with a value for each of those fields. `path` is its RELATIVE_PATH.
plan::Exprs directory_row(const StageFiles& stage, const files::FileInfo& file, const std::string& path);

/// Returns the id of the stage's directory table, and first creates that if there is none. Throws unless the stage has
/// DIRECTORY = (ENABLE = TRUE).
ObjectId open_directory_table(const execution::StatementContext& ctx, const catalog::Stage& stage);
/// Records in the directory table the files below `subpath` that have come, changed or gone.
void refresh_directory_table(const execution::StatementContext& ctx, const catalog::Stage& stage,
                             const std::string& subpath = "");
/// Returns the directory tables of the stages that have AUTO_REFRESH and a stream: either those in buckets, or the
/// rest.
std::vector<ObjectId> automatic_directories(const execution::Services& services, const catalog::Catalog& catalog,
                                            bool in_buckets);
/// Refreshes those tables. A bucket may be slow to answer, so the ones in buckets are refreshed apart from clean-up.
void refresh_automatic_directories(const execution::Services& services, bool in_buckets = false,
                                   const std::stop_token& stop = {});

}  // namespace firn::ingest
