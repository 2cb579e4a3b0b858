// The columns of Avro files. The reader of their records is declared in records.h.
#pragma once

#include <filesystem>
#include <vector>

#include "files/inference.h"

namespace firn::files {

/// Returns the fields of an Avro file's records, as a table would hold them. It reads the whole file if one is a
/// decimal of more than 38 digits. Throws if the file's values are not records.
std::vector<DeclaredColumn> avro_columns(const std::filesystem::path& path);

}  // namespace firn::files
