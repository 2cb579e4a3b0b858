#pragma once

#include "cli/files/survey.h"

namespace firn::cli {

/// For a CSV file of which a sample was surveyed: whether no line looks like anything but a row of data. It reads only
/// the start of each line, and so is many times faster than a survey, which must settle any doubt.
bool has_only_data_lines(const Survey& sample, const std::stop_token& stop);

}  // namespace firn::cli
