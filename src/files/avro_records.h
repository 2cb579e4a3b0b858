#pragma once

#include <filesystem>
#include <vector>

#include "files/inference.h"

namespace firn::files {

/// The fields of an Avro file's records, as a table would hold them. That takes reading the file if one is a decimal of
/// more than 38 digits. Throws if its values are not records.
std::vector<DeclaredColumn> avro_columns(const std::filesystem::path& path);

}  // namespace firn::files
