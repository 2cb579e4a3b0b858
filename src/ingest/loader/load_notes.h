// What a load tells its user about the way it read a file.
#pragma once

#include <string>
#include <vector>

#include "cli/files/survey.h"

namespace firn::cli {

/// Sentences about the rows that were skipped, and about the file's quotes and names.
std::vector<std::string> notes_on(const Survey& file, const FileHints& hints);
/// For a reading that needs a hint, the question to stop with. Otherwise, why the column is text.
std::string doubt_text(const std::string& column, const files::ColumnReading& reading);

}  // namespace firn::cli
