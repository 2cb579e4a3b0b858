// What a load tells its user about the way it read a file.
#pragma once

#include <string>
#include <vector>

#include "ingest/loader/survey.h"

namespace firn::ingest::loader {

/// Returns sentences about the rows that were skipped, and about the file's quotes and names.
std::vector<std::string> notes_on(const Survey& file, const FileHints& hints);
/// Returns the question to stop with, if the reading needs a hint. Otherwise it returns why the column is text.
std::string doubt_text(const std::string& column, const files::ColumnReading& reading);

}  // namespace firn::ingest::loader
