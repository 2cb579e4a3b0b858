// Describes a remote Parquet file from its footer alone, so that a cluster can read it where it lies.
#pragma once

#include <optional>

#include "files/file_store.h"
#include "plan/lake_rows.h"

namespace firn::files {

struct ParquetInLake {
  std::vector<plan::LakeColumn> columns;
  plan::LakeFile file;
};

/// Returns nothing if the file is not sound Parquet, or if a cluster might read a value of it otherwise than Firn does.
std::optional<ParquetInLake> describe_in_lake(const FileInfo& file);

}  // namespace firn::files
