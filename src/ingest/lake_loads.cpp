#include "ingest/lake_loads.h"

#include <algorithm>

#include "files/parquet_in_lake.h"

namespace firn::ingest {

std::vector<LakeLoad> lake_loads(const engine::Lake& lake, std::span<const StagedFile> files, bool one_by_one) {
  std::vector<LakeLoad> loads;
  for (const StagedFile& file : files) {
    const auto& remote = file.info.remote;
    if (file.format.type != files::FormatType::Parquet || !remote || !lake.reads_buckets_of(remote->endpoint()))
      continue;
    const std::optional<files::ParquetInLake> found = files::describe_in_lake(file.info);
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
