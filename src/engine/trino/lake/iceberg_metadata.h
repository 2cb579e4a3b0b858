// Writes the metadata that makes some Parquet files an Iceberg table, without reading or changing them.
#pragma once

#include <string>
#include <vector>

#include "plan/lake_rows.h"

namespace firn::engine::trino {

struct MetadataFile {
  /// The name is that within the table's folder.
  std::string name, content;
};

/// Returns the files of a table of format 3, in whose column `$row_id` the rows are numbered from 0. The last file is
/// the one to register.
std::vector<MetadataFile> metadata_of_table(const std::string& folder, const std::vector<plan::LakeColumn>& columns,
                                            const std::vector<plan::LakeFile>& files);

/// Returns the name that the table gives to a column, which is by position, since the files' own may be anything.
std::string load_column_name(std::size_t position);

}  // namespace firn::engine::trino
