// The folder of the lake through which loads reach the cluster, as Parquet files that are registered as a table.
#pragma once

#include <filesystem>

#include "engine/trino/client.h"
#include "files/bucket.h"
#include "plan/lake_rows.h"

namespace firn::engine::trino {

/// The names of loads begin with this.
inline constexpr std::string_view kLoadPrefix = "load";

/// It contacts the bucket only when it is used, with the keys in the environment.
class LoadArea {
 public:
  /// The address must take files, and outlive this object.
  LoadArea(const Address& address, std::string schema, std::filesystem::path working_folder, const Watch& watch);

  /// Copies a Parquet file to the load's folder, and returns its URL.
  [[nodiscard]] std::string upload(const std::string& load, const std::filesystem::path& file) const;
  /// Writes the metadata of a table of these files, and returns the statement that registers it under the load's name.
  [[nodiscard]] Sql prepare_table(const std::string& load, const std::vector<plan::LakeColumn>& columns,
                                  const std::vector<plan::LakeFile>& files) const;
  /// Unregisters the table, and deletes the load's folder. Files elsewhere are left alone.
  void remove(const Client& client, const std::string& load) const;

 private:
  [[nodiscard]] std::string folder_of(const std::string& load) const;
  [[nodiscard]] std::string key_of(const std::string& url) const;

  const Address& address_;
  std::string schema_;
  std::filesystem::path working_folder_;
  files::Bucket bucket_;
};

}  // namespace firn::engine::trino
