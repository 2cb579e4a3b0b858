#include "ingest/lake_loads.h"

#include <algorithm>

namespace firn::ingest {

std::optional<files::ParquetInLake> readable_in_lake(const engine::Lake& lake, const files::FileInfo& file) {
  if (!file.remote || !lake.reads_buckets_of(file.remote->endpoint())) return std::nullopt;
  return files::describe_in_lake(file);
}

std::vector<LakeLoad> lake_loads(const engine::Lake& lake, std::span<const StagedFile> files, bool one_by_one) {
  std::vector<LakeLoad> loads;
  for (const StagedFile& file : files) {
    if (file.format.type != files::FormatType::Parquet) continue;
    const std::optional<files::ParquetInLake> found = readable_in_lake(lake, file.info);
    if (!found) continue;
    const auto is_alike = [&](const LakeLoad& load) { return load.whole.in_lake.value().columns == found->columns; };
    auto load = one_by_one ? loads.end() : std::ranges::find_if(loads, is_alike);
    if (load == loads.end()) {
      load = loads.insert(load, {file});
      load->whole.in_lake = {found->columns, std::vector<plan::LakeFile>()};
    }
    std::get<std::vector<plan::LakeFile>>(load->whole.in_lake.value().source).push_back(found->file);
    load->rows[file.info.name] = found->file.rows;
  }
  return loads;
}

}  // namespace firn::ingest
