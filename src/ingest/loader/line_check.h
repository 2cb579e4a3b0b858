// A quick check of the lines of a CSV file that its sample did not cover.
#pragma once

#include "ingest/loader/survey.h"

namespace firn::ingest::loader {

/// Whether every line of a CSV file looks like a row of data. It reads only the start of each line, and so is many
/// times faster than a survey, which must settle any doubt.
bool has_only_data_lines(const Survey& sample, const std::stop_token& stop);

}  // namespace firn::ingest::loader
