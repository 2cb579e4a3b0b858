// Finds the staged files that a cluster can load where they lie, without their passing through Firn.
#pragma once

#include <span>

#include "engine/lake.h"
#include "files/parquet_in_lake.h"
#include "ingest/staged_file.h"

namespace firn::ingest {

/// Files with the same columns, which one statement loads.
struct LakeLoad {
  /// The first of the files, which stands for all.
  StagedFile whole;
  /// The number of rows of each, by its name.
  std::map<std::string, std::int64_t> rows;
};

/// Describes the file if it is Parquet that the cluster can read where it lies.
std::optional<files::ParquetInLake> readable_in_lake(const engine::Lake& lake, const files::FileInfo& file);
/// Reads only the files' footers. With `one_by_one` each file is a load of its own, as its METADATA$ columns need.
std::vector<LakeLoad> lake_loads(const engine::Lake& lake, std::span<const StagedFile> files, bool one_by_one);

}  // namespace firn::ingest
