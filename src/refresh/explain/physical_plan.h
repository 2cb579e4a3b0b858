#pragma once

#include <string>
#include <vector>

#include "delta/explain.h"

namespace firn::refresh {

/// Says, for a change of each input of each refresh stage, what the compiled plan looks up, what it reads whole, and
/// what it leaves to DuckDB.
std::vector<std::string> physical_plan(const delta::Stages& stages, const delta::InputNames& names);

/// Names what a scan in a change plan reads.
std::string source_name(const plan::Scan& scan, const delta::InputNames& names);

}  // namespace firn::refresh
